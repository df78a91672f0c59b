"""Says which disk is full. A failed write names no file, and an audit writes to three places."""

import contextlib
import errno
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from auditor.errors import AuditError, EvidenceError, message_of
from auditor.locations import cache_dir, scratch_dir

_FULL = 2**20  # Bytes. With less, a program may fail in any way at all.


class FullDiskError(AuditError):
    def __init__(self, cause: str, folder: Path, free: int) -> None:
        super().__init__(f"{cause}; the disk that holds {folder} has {free / 2**20:,.1f} MiB free: {_cure(folder)}")
        self.cause, self.free = cause, free


@contextlib.contextmanager
def naming_full_disk(folder: Path) -> Iterator[None]:
    """It must end before the folder's files are removed. Where these blocks nest, the fullest disk is named."""
    try:
        yield
    except EvidenceError:
        raise
    except Exception as error:
        free = _free_bytes(folder)
        if free is None:
            raise
        if isinstance(error, FullDiskError):
            if free < error.free:
                raise FullDiskError(error.cause, folder, free) from error
        elif free < _FULL or _is_lack_of_space(error):
            raise FullDiskError(message_of(error), folder, free) from error
        raise


def _is_lack_of_space(error: Exception) -> bool:
    """By the system's own words, which also reach us in the messages of git, uv and Arrow."""
    return os.strerror(errno.ENOSPC) in str(error)


def _free_bytes(folder: Path) -> int | None:
    try:
        return shutil.disk_usage(folder).free
    except OSError:
        return None


def _cure(folder: Path) -> str:
    if folder == scratch_dir():
        return "make room, or set MLAUDIT_SCRATCH_DIR"
    if folder.is_relative_to(cache_dir()) or folder.is_relative_to(cache_dir().resolve()):
        return "run `mlaudit cache prune`, or set MLAUDIT_CACHE_DIR"
    return "make room, or choose another --out"
