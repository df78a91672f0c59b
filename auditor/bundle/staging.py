"""The hidden folder in which a bundle grows, beside the place where it will be published."""

import contextlib
import fcntl
import os
import tempfile
from pathlib import Path

from auditor.files import remove_tree

_PREFIX = ".mlaudit-staging-"
_LOCK = "lock"
_CONTENT = "bundle"


class Staging:
    """Locked for as long as its process lives, which is how a stale one is told from a live one."""

    def __init__(self, parent: Path) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
        self.content = self.folder / _CONTENT
        try:
            # The lock takes its name only once it is held, so that no sweep finds it free.
            unnamed = self.folder / f"{_LOCK}.new"
            self._lock = unnamed.open("wb")
            with contextlib.suppress(OSError):  # Without locks, the folder is simply never swept.
                fcntl.flock(self._lock, fcntl.LOCK_EX)
                unnamed.rename(self.folder / _LOCK)
            # The folder may lie in the audited work tree, which it must not make dirty.
            (self.folder / ".gitignore").write_text("*\n")
            self.content.mkdir()
        except BaseException:
            remove_tree(self.folder)
            raise

    def remove(self) -> None:
        _remove(self.folder)
        self._lock.close()


def sweep(parent: Path) -> None:
    """Remove what this user's killed audits left in `parent`."""
    for folder in parent.glob(f"{_PREFIX}*"):
        with contextlib.suppress(OSError):
            if folder.is_symlink() or folder.stat().st_uid != os.getuid():
                continue
            with open(os.open(folder / _LOCK, os.O_WRONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "wb") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                _remove(folder)


def _remove(folder: Path) -> None:
    # The lock goes last, so that a removal that is cut short is finished by the next sweep.
    remove_tree(folder / _CONTENT)
    remove_tree(folder)
