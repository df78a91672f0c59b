"""A scratch copy of the commit, and what each command did to it, as seen from outside the sandbox."""

import contextlib
import os
import shutil
import stat
from dataclasses import dataclass
from pathlib import Path

from auditor import files
from auditor.records.execution import WrittenFile

_LONG_AGO = 10**9  # One second after the epoch, in nanoseconds.
_CACHES = {"__pycache__", ".pytest_cache", ".ipynb_checkpoints"}

_Stamp = tuple[int, int, int]


@dataclass(frozen=True)
class Changes:
    read: list[str]
    written: list[WrittenFile]
    deleted: list[str]


class Workspace:
    """Reads show in access times: set far back before a command, they move when it reads, even from C."""

    def __init__(self, template: Path, root: Path) -> None:
        self.root = root
        shutil.copytree(template, root, symlinks=True)
        self.sees_reads = _keeps_access_times(root.parent)
        self._before: dict[str, _Stamp] = {}

    def holds(self, path: str) -> bool:
        try:
            files.open_inside(self.root, path).close()
        except OSError:
            return False
        return True

    def make_mount_point(self, target: str, *, folder: bool) -> bool:
        """False where an earlier command put a link or the wrong kind of file in the way."""
        path, parts = self.root, target.split("/")
        try:
            for part in parts if folder else parts[:-1]:
                path = path / part
                if path.is_symlink():
                    return False
                path.mkdir(exist_ok=True)
            if not folder:
                os.close(os.open(path / parts[-1], os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK, 0o644))
        except OSError:
            return False
        return True

    def arm(self) -> None:
        self._before = {}
        for path, status in self._files():
            with contextlib.suppress(OSError):
                os.utime(self.root / path, ns=(_LONG_AGO, status.st_mtime_ns), follow_symlinks=False)
                self._before[path] = _stamp((self.root / path).lstat())

    def changes(self) -> Changes:
        files.make_accessible(self.root)
        now = dict(self._files())
        changed = [path for path, status in now.items() if self._before.get(path) != _stamp(status)]
        read = [
            path
            for path, status in now.items()
            if self.sees_reads
            and self._before.get(path) == _stamp(status)
            and status.st_atime_ns != _LONG_AGO
            and stat.S_ISREG(status.st_mode)
        ]
        written = [self._describe(path, now[path]) for path in sorted(changed)]
        return Changes(
            [_storable(path) for path in sorted(read)],
            [file for file in written if file],
            [_storable(path) for path in sorted(self._before.keys() - now.keys())],
        )

    def _files(self) -> list[tuple[str, os.stat_result]]:
        return [(path, status) for path, status in files.walk(self.root) if _CACHES.isdisjoint(path.split("/"))]

    def _describe(self, path: str, status: os.stat_result) -> WrittenFile | None:
        try:
            if stat.S_ISLNK(status.st_mode):
                target = os.fsencode(os.readlink(self.root / path))
                return WrittenFile(path=_storable(path), kind="symlink", sha256=files.sha256_bytes(target), size=0)
            return WrittenFile(path=_storable(path), sha256=files.sha256_file(self.root, path), size=status.st_size)
        except OSError:
            return None  # A socket or a FIFO.


def _stamp(status: os.stat_result) -> _Stamp:
    # Audited code can set a modification time, but not the time of the inode's last change.
    return status.st_ino, status.st_size, status.st_ctime_ns


def _storable(path: str) -> str:
    return os.fsencode(path).decode("utf-8", "backslashreplace")


def _keeps_access_times(folder: Path) -> bool:
    trial = folder / "access-time"
    trial.write_bytes(b"x")
    os.utime(trial, ns=(_LONG_AGO, trial.stat().st_mtime_ns))
    trial.read_bytes()
    return trial.stat().st_atime_ns != _LONG_AGO
