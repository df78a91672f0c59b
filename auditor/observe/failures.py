"""Why a command failed, and so whether the repository or the audit's conditions are the cause."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass

from auditor.observe import events
from auditor.observe.checkpoints import is_model_file
from auditor.observe.network_events import StateSeen
from auditor.observe.trace import Trace
from auditor.records.base import Site
from auditor.records.execution import Failure, Receipt
from auditor.repo.inputs import is_ignored
from auditor.repo.snapshot import Snapshot
from auditor.sandbox.interface import WORK, Limits
from auditor.wording import listing, shorten

_NETWORK = re.compile(
    r"name resolution|Name or service not known|Network is unreachable|Could not resolve host"
    r"|unable to resolve host|NameResolutionError|getaddrinfo failed|couldn't connect to|dns error",
    re.I,
)
_INTERACTIVE = re.compile(r"EOFError: EOF when reading|StdinNotImplementedError|no display name|connect to display")
_UNAVAILABLE = re.compile(
    r"(?:^|: )(?P<program>[\w.+-]+): (?:command )?not found$|(?P<git>not a git repository|InvalidGitRepositoryError)"
    r"|(?P<gpu>no NVIDIA driver|not compiled with CUDA|No CUDA GPUs)|No module named '(?P<colab>google\.colab)'",
    re.M,
)
_MISSING_FILE = re.compile(
    r"No such file or directory: '([^'\n]+)'|FileNotFoundError: (\S+) not found|Failed to open local file '([^'\n]+)'"
    r"|File '?(\S+?)'? does not exist|can't open file '([^'\n]+)'|: (\S+): No such file or directory"
)


@dataclass(frozen=True)
class Circumstances:
    snapshot: Snapshot
    earlier: Sequence[Receipt]  # The commands before it in the same run.
    limits: Limits


def diagnose(receipt: Receipt, trace: Trace, stderr: str, given: Circumstances) -> Failure | None:
    crash = next(reversed(trace.of(events.Crash)), None)
    tail = stderr[-8000:]
    if receipt.stopped_by or (receipt.exit_code and crash and crash.type.endswith("MemoryError")):
        return Failure(cause="limit", message=_stopped(receipt.stopped_by or "memory", given.limits))
    if receipt.exit_code and "No space left on device" in f"{tail}{crash.message if crash else ''}":
        return Failure(cause="limit", message="it ran out of disk space or shared memory")

    # A script may catch the error, complain and exit 0 with nothing done.
    worked = any(
        isinstance(event, events.Fitted | events.Predicted | events.Load | StateSeen) for event in trace.events
    )
    if receipt.exit_code == 0 and (worked or receipt.files_written):
        return None
    lines = [line for line in tail.splitlines() if line.strip() and not line.startswith("make")]
    said = f"{crash.type}: {crash.message}" if crash else lines[-1] if lines else f"exit status {receipt.exit_code}"
    failure = Failure(
        cause="error",
        message=shorten(said, 300),
        exception=crash.type if crash else None,
        path=_missing_file(receipt, trace, crash, tail),
        site=crash.site if crash else None,
    )
    explained = _explain(failure, receipt, trace, tail, given)
    return explained if explained or receipt.exit_code == 0 else failure


def _explain(failure: Failure, receipt: Receipt, trace: Trace, tail: str, given: Circumstances) -> Failure | None:
    def because(cause: str, message: str, site: Site | None = None) -> Failure:
        return failure.model_copy(update={"cause": cause, "message": message, "site": site or failure.site})

    attempts = trace.of(events.Network)
    went_on = attempts and any(
        isinstance(e, events.Fitted | events.Load) and e.time > attempts[-1].time for e in trace.events
    )
    if _NETWORK.search(tail) or (attempts and not went_on and not receipt.network):
        hosts = listing(receipt.hosts_tried) or "the network"
        return because("network", f"it could not reach {hosts}", attempts[-1].site if attempts else None)
    if failure.path and any(earlier.failure for earlier in given.earlier):
        return because("earlier-failure", f"it needs {failure.path}, and a command before it had failed")
    if failure.path and kept_out_of_git(failure.path, given):
        return because("ignored-file", f"it needs {failure.path}, which is not in the commit")
    if pointers := sorted(set(receipt.files_read) & set(given.snapshot.revision.lfs_pointers)):
        explained = because("ignored-file", f"it needs {pointers[0]}, whose content is in Git LFS")
        return explained.model_copy(update={"path": pointers[0]})
    if receipt.exit_code and _INTERACTIVE.search(f"{failure.message}\n{tail}"):
        return because("interactive", "it needs a keyboard or a display")
    if receipt.exit_code and (lack := _UNAVAILABLE.search(f"{failure.message}\n{tail}")):
        needs = {"git": "git's history", "gpu": "a GPU", "colab": "Google Colab"}.get(lack.lastgroup or "")
        return because("missing-program", f"it needs {needs or lack['program']}, which the sandbox does not have")
    return None


def _stopped(reason: str, limits: Limits) -> str:
    if reason == "timeout" and not limits.seconds:
        return f"there was no time left for it (see {limits.time_option})"
    return {
        "timeout": f"it was stopped after {round(limits.seconds, 1):g} s (see {limits.time_option})",
        "memory": f"it was stopped for using more than {limits.memory_bytes / 2**30:g} GiB of memory (see --memory)",
        "output": f"it was stopped for printing more than {limits.output_bytes / 2**20:g} MiB",
        "processes": f"it was stopped for starting more than {limits.processes} processes",
    }.get(reason, f"it was stopped for writing more than {limits.disk_bytes / 2**30:g} GiB")


def _missing_file(receipt: Receipt, trace: Trace, crash: events.Crash | None, tail: str) -> str | None:
    """Relative to the repository, where it lies in it."""
    if crash and crash.path and crash.type == "FileNotFoundError":
        return crash.path
    named = files_said_missing(tail)
    if not named and (
        crash is None or crash.type in ("FileNotFoundError", "OSError", "AssertionError", "RuntimeError")
    ):
        tried = [event.path for event in trace.of(events.Open) if event.missing and event.site]
        if tried and not crash:
            return tried[-1]
        # A script that looks before it opens says in its own words what it lacks.
        complaint = crash.message if crash else "\n".join(tail.splitlines()[-3:])
        if re.search(r"not found|missing|not exist|no such|cannot find|could not find", complaint, re.I):
            named = re.findall(r"(?<![\w/.-])[\w/.-]{1,200}\.(?!py\b)[a-z][a-z0-9]{1,7}\b", complaint)[:1]
    return from_root(named[-1], receipt.cwd) if named else None


def files_said_missing(text: str) -> list[str]:
    return [next(filter(None, groups)) for groups in _MISSING_FILE.findall(text)]


def from_root(path: str, cwd: str) -> str:
    return posixpath.normpath(posixpath.join(WORK, cwd, path)).removeprefix(f"{WORK}/")


def kept_out_of_git(path: str, given: Circumstances) -> bool:
    for local in given.snapshot.revision.uncommitted_paths:
        if path == local or path.startswith(local.rstrip("/") + "/"):
            return True
    # After a workflow has saved a model, a model file that is missing is a wrong name, not missing data.
    saved = any(is_model_file(file.path) for earlier in given.earlier for file in earlier.files_written)
    return is_ignored(given.snapshot.tree, path) and not (saved and is_model_file(path))
