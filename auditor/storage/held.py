"""Temporary folders that are locked while their process lives, so that what a killed one left can be swept."""

import contextlib
import fcntl
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from auditor.files import remove_tree

_SCRATCH = "mlaudit-scratch-"


@contextlib.contextmanager
def held_folder(parent: Path, prefix: str) -> Iterator[Path]:
    sweep(parent, prefix)
    while True:
        folder = Path(tempfile.mkdtemp(prefix=prefix, dir=parent))
        try:
            descriptor = _open(folder)
        except FileNotFoundError:  # Another audit swept it before it was locked.
            continue
        try:
            with contextlib.suppress(OSError):  # Without locks, the folder is simply never swept.
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            if folder.exists():
                yield folder
                return
        finally:
            remove_tree(folder)
            os.close(descriptor)


def scratch_folder() -> contextlib.AbstractContextManager[Path]:
    return held_folder(Path(tempfile.gettempdir()).resolve(), _SCRATCH)


@contextlib.contextmanager
def taken(folder: Path) -> Iterator[None]:
    """Raises OSError while a live process holds the folder."""
    descriptor = _open(folder)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)


def sweep(parent: Path, prefix: str) -> None:
    """Remove what this user's killed processes left in `parent`."""
    for folder in parent.glob(f"{prefix}*"):
        with contextlib.suppress(OSError):
            if folder.lstat().st_uid == os.getuid():
                with taken(folder):
                    remove_tree(folder)


def _open(folder: Path) -> int:
    return os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
