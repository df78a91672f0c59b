"""What any Python process does: opens files, reaches for the network, prints and dies."""

from __future__ import annotations

import os
import sys
from typing import Any, Callable

from . import recorder
from .patching import safely

PRINTED_LINES_LIMIT = 20_000
_LOOKUPS = {"socket.getaddrinfo", "socket.gethostbyname"}
_WATCHED = {"open", "socket.connect", *_LOOKUPS}
_LOCAL_HOSTS = {"", "localhost", "::", "::1", "0.0.0.0"}


def observe() -> None:
    recorder.emit("start")
    sys.addaudithook(_on_audit_event)
    for stream in (sys.stdout, sys.stderr):
        if stream is not None:
            # The stream, not `print`: this also sees logging, and compilers that look for the builtin find it.
            stream.write = noting_lines(stream.write)  # type: ignore[method-assign]
    previous = sys.excepthook

    def excepthook(kind: Any, error: BaseException, traceback: Any) -> None:
        safely(record_exception, error)
        previous(kind, error, traceback)

    sys.excepthook = excepthook


def _on_audit_event(event: str, args: tuple[Any, ...]) -> None:
    if event not in _WATCHED:
        return
    if event == "open":
        safely(_record_open, args[0], args[2])
    elif event in _LOOKUPS:
        safely(_record_network, args[0])
    elif isinstance(args[1], tuple):
        safely(_record_network, args[1][0])


def _record_open(path: Any, flags: int) -> None:
    if isinstance(path, int) or (relative := recorder.in_repository(os.fsdecode(path))) is None:
        return
    write = bool(flags & (os.O_WRONLY | os.O_RDWR))
    if "__pycache__" not in relative and (write or recorder.first_time(("read", relative))):
        missing = not write and not os.path.exists(path)
        recorder.emit("open", path=relative, write=write, missing=missing, site=recorder.site())


def _record_network(host: Any) -> None:
    if not isinstance(host, (str, bytes)):
        return
    name = os.fsdecode(host)
    local = name in _LOCAL_HOSTS or name.startswith("127.") or name == os.uname().nodename
    if not local and recorder.first_time(("network", name)):
        recorder.emit("network", host=name[:255], site=recorder.site())


def record_exception(error: BaseException) -> None:
    site, traceback = None, error.__traceback__
    while traceback is not None:
        site = recorder.site_of(traceback.tb_frame, traceback.tb_lineno) or site
        traceback = traceback.tb_next
    if isinstance(error, SyntaxError) and (file := recorder.in_repository(error.filename or "/")):
        site = {"file": file, "line": error.lineno}
    filename = getattr(error, "filename", None) if isinstance(error, OSError) else None
    recorder.emit(
        "exception",
        type=type(error).__name__,
        message=str(error)[:1000],
        path=(recorder.in_repository(filename) or filename) if isinstance(filename, str) else None,
        site=site,
    )


def noting_lines(write: Callable[[str], Any]) -> Callable[[str], Any]:
    """A stream's `write` that also records which line of code printed each line that holds a digit."""
    pending, count = "", 0

    def note(text: str) -> None:
        nonlocal pending, count
        *lines, pending = (pending[-2000:] + text).split("\n")
        lines = [line[:2000] for line in lines[:200] if any(digit in line for digit in "0123456789")]
        if lines:
            count += len(lines)
            recorder.emit("print", lines=lines, site=recorder.site())

    def noting_write(text: str) -> Any:
        if count < PRINTED_LINES_LIMIT and isinstance(text, str):
            safely(note, text)
        return write(text)

    return noting_write
