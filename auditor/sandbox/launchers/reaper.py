"""Runs a job with no namespace around it, and ends its descendants when it ends or the auditor does."""

import ctypes
import glob
import json
import os
import signal
import subprocess
import sys
from contextlib import suppress

PR_SET_CHILD_SUBREAPER = 36


def children() -> list[int]:
    found = []
    for path in glob.glob("/proc/[0-9]*/stat"):
        with suppress(OSError, IndexError), open(path, "rb") as file:
            if int(file.read().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(path.split("/")[2]))
    return found


def sweep(group: int) -> None:
    with suppress(OSError):
        os.killpg(group, signal.SIGKILL)
    while orphans := children():
        for pid in orphans:
            os.kill(pid, signal.SIGKILL)
        for pid in orphans:
            os.waitpid(pid, 0)


def main() -> int:
    with open(sys.argv[1]) as file:
        plan = json.load(file)
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    job = subprocess.Popen(plan["argv"], env=plan["env"], start_new_session=True)
    try:
        while os.getppid() == plan["auditor"]:
            with suppress(subprocess.TimeoutExpired):
                code = job.wait(0.1)
                return code if code >= 0 else 128 - code
        return 1
    finally:
        sweep(job.pid)


if __name__ == "__main__":
    sys.exit(main())
