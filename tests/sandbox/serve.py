"""An auditor in a process of its own, so that tests can choose its user and variables, and kill it."""

import os
import pickle
import signal
import sys

from auditor.sandbox.choose import open_sandbox
from auditor.support.errors import AuditError

sandboxes = []
while sys.stdin.buffer.peek(1):
    method, arguments = pickle.load(sys.stdin.buffer)
    try:
        if method == "open":
            sandboxes = [open_sandbox(*arguments)]
            answer = sandboxes[0].passed_over
        elif method == "with_environment":
            derived, answer = sandboxes[0].with_environment(*arguments)
            sandboxes.append(derived)
        elif method == "keeps_change_times":
            answer = sandboxes[-1].keeps_change_times
        elif method == "run_in_a_child":
            if not (answer := os.fork()):
                signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background job ignores it.
                try:
                    sandboxes[-1].run(*arguments)
                finally:
                    os._exit(0)
        elif method == "wait_for_the_child":
            answer = os.wait()
        else:
            answer = getattr(sandboxes[-1], method)(*arguments)
    except AuditError as error:
        answer = AuditError(str(error))
    pickle.dump(answer, sys.stdout.buffer)
    sys.stdout.buffer.flush()
