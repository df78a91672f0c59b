"""A scratch copy of the commit, and what each command did to it, as seen from outside the sandbox."""

import contextlib
import io
import os
import posixpath
import shutil
import stat
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from auditor.records.execution import WrittenFile
from auditor.repo.treewriter import escaped_name
from auditor.sandbox.interface import HOME, WORK
from auditor.support import files
from auditor.support.errors import AuditError

_LONG_AGO = 10**9  # One second after the epoch, in nanoseconds.
_CACHES = {"__pycache__", ".pytest_cache", ".ipynb_checkpoints"}
# What a sandbox provides, or may keep its Python in. A repair covers none of it.
_SYSTEM = {"bin", "dev", "etc", "lib", "lib32", "lib64", "mlaudit", "nix", "proc", "run", "sbin", "sys", "usr", "var"}

_Stamp = tuple[int, int, int]


@dataclass(frozen=True)
class Changes:
    read: list[str]
    written: list[WrittenFile]
    deleted: list[str]
    listed: list[str]  # Folders, with "" for the root. One that was removed counts too.
    folders_made: list[str]
    folders_removed: list[str]


@dataclass(frozen=True)
class WorkspaceState:
    """A workspace as it was at some time."""

    folder: Path
    history: tuple[str, ...]
    untouched: Sequence[str] = ()  # Files that are not in `folder`, since they were as in the template.


class Workspace:
    """Reads show in access times: set far back before a command, they move when it reads, even from C."""

    def __init__(self, template: Path, folder: Path, *, keeps_change_times: bool = True) -> None:
        # The commands of one run share a home and a /tmp, as they would on the author's machine.
        self.root, self.home, self.tmp = folder / "tree", folder / "home", folder / "tmp"
        shutil.copytree(template, self.root, symlinks=True, copy_function=_copy_unread)
        self.home.mkdir()
        self.tmp.mkdir()
        # Folders of the author's machine that repairs have made, such as /content.
        self._foreign, self._template = folder / "foreign", template
        self._foreign.mkdir()
        self.sees_reads = _keeps_access_times(folder)
        self._keeps_change_times = keeps_change_times
        self._before: dict[str, _Stamp] = {}
        self._folders: set[str] = set()
        self.history: tuple[str, ...] = ()  # All that was done to the template, so that equal ones hold the same.

    def holds(self, path: str) -> bool:
        try:
            files.open_inside(self.root, path).close()
        except OSError:
            return False
        return True

    def has(self, path: str) -> bool:
        """`path` is relative to the repository, or absolute in the sandbox; so it is in the next two."""
        root, relative = self._place(path)
        return os.path.lexists(root / relative)

    def change(self, path: str, change: Callable[[bytes], bytes]) -> None:
        """A file of the commit, before any command has run. Any other stays as it is."""
        if data := files.read_bytes(self.root, path, (self.root / path).lstat().st_size if self.holds(path) else 0):
            (self.root / path).unlink()
            (self.root / path).write_bytes(changed := change(data))
            self.history += (f"changed {path} to {files.sha256_bytes(changed)}",)

    def make_folder(self, path: str) -> None:
        self.history += (f"made {path}",)
        make_room(*self._place(path), folder=True)

    def link(self, path: str, target: str) -> None:
        """To `target` in the repository. Whatever is already at `path` stays."""
        root, relative = self._place(path)
        self.history += (f"linked {path} to {target}",)
        if is_mount_point(path):  # The sandbox would follow a link there on the host.
            with contextlib.suppress(OSError), files.open_inside(self.root, target) as original:
                (root / relative).parent.mkdir(exist_ok=True)
                with (root / relative).open("xb") as copy:
                    shutil.copyfileobj(original, copy)
        elif make_room(root, posixpath.dirname(relative), folder=True):
            start = posixpath.dirname(f"/{relative}")
            with contextlib.suppress(OSError):
                link = posixpath.relpath(f"/{target}", start) if root == self.root else f"{WORK}/{target}"
                (root / relative).symlink_to(link)

    def foreign_folders(self) -> list[tuple[str, Path]]:
        """Where the sandbox must mount each."""
        tops = [path for path in self._foreign.iterdir() if path.name != "home"]
        return [(f"/{path.relative_to(self._foreign)}", path) for path in (*tops, *self._foreign.glob("home/*"))]

    def _place(self, path: str) -> tuple[Path, str]:
        absolute, point = _in_sandbox(path), mount_point(path)
        if point is None:
            raise AuditError(f"a repair cannot make {path} in the sandbox")
        own = {WORK: self.root, HOME: self.home, "/tmp": self.tmp}
        return (own[point], absolute[len(point) + 1 :]) if point in own else (self._foreign, absolute[1:])

    @property
    def _parts(self) -> tuple[Path, ...]:
        return self.root, self.home, self.tmp, self._foreign

    def save(self, folder: Path) -> WorkspaceState:
        """Only what differs from the template is copied."""
        untouched = []

        def copy_if_changed(source: str, target: str) -> None:
            relative = os.path.relpath(source, self.root)
            with contextlib.suppress(OSError):
                if _content_stamp(os.lstat(source)) == _content_stamp((self._template / relative).lstat()):
                    return untouched.append(relative)
            return _copy_unread(source, target)

        for part in self._parts:
            files.make_accessible(part)
            copy = copy_if_changed if part == self.root else _copy_unread
            shutil.copytree(part, folder / part.name, symlinks=True, copy_function=copy)
        return WorkspaceState(folder, self.history, untouched)

    def set_aside(self, folder: Path) -> WorkspaceState:
        """Moves it away, for `restore` or `take_back` to fill its place."""
        for part in self._parts:
            files.make_accessible(part)
            part.rename(folder / part.name)
        return WorkspaceState(folder, self.history)

    def restore(self, saved: WorkspaceState) -> None:
        self.history = saved.history
        for part in self._parts:
            shutil.copytree(saved.folder / part.name, part, symlinks=True, copy_function=_copy_unread)
        for path in saved.untouched:
            _copy_unread(str(self._template / path), str(self.root / path))

    def take_back(self, aside: WorkspaceState) -> None:
        self.history = aside.history
        for part in self._parts:
            files.remove_tree(part)
            (aside.folder / part.name).rename(part)

    def start_tracking(self) -> None:
        found, folders = self._contents()
        self._before, self._folders = {}, set(folders)
        for path, status in folders.items():
            with contextlib.suppress(OSError):
                os.utime(self.root / path, ns=(_LONG_AGO, status.st_mtime_ns), follow_symlinks=False)
        for path, status in found.items():
            if status.st_atime_ns == _LONG_AGO:
                self._before[path] = self._stamp(status)
                continue
            with contextlib.suppress(OSError):
                os.utime(self.root / path, ns=(_LONG_AGO, status.st_mtime_ns), follow_symlinks=False)
                self._before[path] = self._stamp((self.root / path).lstat())

    def changes(self) -> Changes:
        files.make_accessible(self.root)
        now, folders = self._contents()
        changed = [path for path, status in now.items() if self._before.get(path) != self._stamp(status)]
        read = [
            path
            for path, status in now.items()
            if self.sees_reads
            and self._before.get(path) == self._stamp(status)
            and status.st_atime_ns != _LONG_AGO
            and stat.S_ISREG(status.st_mode)
        ]
        written = describe(self.root, {path: now[path] for path in sorted(changed)})
        unlisted = {path for path, status in folders.items() if self.sees_reads and status.st_atime_ns == _LONG_AGO}
        return Changes(
            read=_names(read),
            written=written,
            deleted=_names(self._before.keys() - now.keys()),
            listed=_names(self._folders - unlisted),
            folders_made=_names(folders.keys() - self._folders),
            folders_removed=_names(self._folders - folders.keys()),
        )

    def _stamp(self, status: os.stat_result) -> _Stamp:
        # Audited code can set a modification time, but not the time of the inode's last change.
        changed = status.st_ctime_ns if self._keeps_change_times else status.st_mtime_ns
        return status.st_ino, status.st_size, changed

    def _contents(self) -> tuple[dict[str, os.stat_result], dict[str, os.stat_result]]:
        """Its files, and its folders."""
        found, folders = dict[str, os.stat_result](), {"": self.root.stat()}
        for path, status in files.walk(self.root, folders=True):
            if is_tracked(path):
                (folders if stat.S_ISDIR(status.st_mode) else found)[path] = status
        return found, folders


def is_tracked(path: str) -> bool:
    return _CACHES.isdisjoint(path.split("/"))


def _names(paths: Iterable[str]) -> list[str]:
    return [escaped_name(path) for path in sorted(paths)]


def _content_stamp(status: os.stat_result) -> _Stamp:
    return status.st_mode, status.st_size, status.st_mtime_ns


def _in_sandbox(path: str) -> str:
    return "/" + posixpath.normpath(posixpath.join(WORK, path)).lstrip("/")


def mount_point(path: str) -> str | None:
    """The folder that the sandbox mounts to hold `path`. None where a repair may make nothing."""
    parts = _in_sandbox(path).split("/")[1:]
    if "\0" in path or parts[0] in _SYSTEM or parts in ([""], ["home"]):
        return None
    return "/" + "/".join(parts[: 2 if parts[0] == "home" else 1])


def is_mount_point(path: str) -> bool:
    return mount_point(path) == _in_sandbox(path)


def make_room(root: Path, target: str, *, folder: bool) -> bool:
    """Make `target` exist. False where an earlier command put a link or the wrong kind of file in the way."""
    path, parts = root, target.split("/")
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


def describe(root: Path, found: Mapping[str, os.stat_result]) -> list[WrittenFile]:
    """Sockets and FIFOs are left out."""
    digests = files.sha256_files(root, [path for path, status in found.items() if stat.S_ISREG(status.st_mode)])
    described = []
    for path, status in found.items():
        if path in digests:
            described.append(WrittenFile(path=escaped_name(path), sha256=digests[path], size=status.st_size))
        elif stat.S_ISLNK(status.st_mode):
            digest = files.sha256_bytes(os.fsencode(os.readlink(root / path)))
            described.append(WrittenFile(path=escaped_name(path), kind="symlink", sha256=digest, size=0))
    return described


def _copy_unread(source: str, target: str) -> None:
    """With its mode and modification time, and its access time set far back. Sockets and FIFOs are left out."""
    status = os.lstat(source)
    if not stat.S_ISREG(status.st_mode):
        return
    with io.FileIO(source) as original, io.BufferedWriter(io.FileIO(target, "x")) as copy:
        shutil.copyfileobj(original, copy, 2**20)
        copy.flush()
        os.fchmod(copy.fileno(), stat.S_IMODE(status.st_mode))
        os.utime(copy.fileno(), ns=(_LONG_AGO, status.st_mtime_ns))


def _keeps_access_times(folder: Path) -> bool:
    trial = folder / "access-time"
    trial.write_bytes(b"x")
    os.utime(trial, ns=(_LONG_AGO, trial.stat().st_mtime_ns))
    trial.read_bytes()
    return trial.stat().st_atime_ns != _LONG_AGO
