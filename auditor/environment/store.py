"""Wheels and source archives, kept by their digest. Only bytes that were hashed here get in."""

import hashlib
import re
import threading
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import takewhile
from pathlib import Path

from auditor.environment.cache import Cache
from auditor.environment.index import Index
from auditor.environment.lock import Pin
from auditor.records.environment import Archive
from auditor.support.errors import AuditError
from auditor.support.files import sha256_file
from auditor.support.storage.usage import note_use

_FILENAME = re.compile(r"\w[\w.+!-]{0,240}")
_DIGEST = re.compile(r"[0-9a-f]{64}")
_PARALLEL_DOWNLOADS = 8


class Store:
    def __init__(self, cache: Cache, index: Index) -> None:
        self._cache = cache
        self._index = index

    def path(self, archive: Archive) -> Path:
        path = self._path(archive.filename, archive.sha256)
        note_use(path.parent)
        return path

    def holds(self, archive: Archive) -> bool:
        """Hashes it again, since it may have decayed."""
        path = self.path(archive)
        return path.is_file() and sha256_file(path.parent, path.name) == archive.sha256

    def add(self, filename: str, content: Iterable[bytes], expected: str | None = None) -> str:
        """Keeps `content` and returns its digest."""
        digest = hashlib.sha256()
        with self._cache.staging() as staging:
            with (staging / "archive").open("wb") as file:
                for chunk in content:
                    digest.update(chunk)
                    file.write(chunk)
            found = digest.hexdigest()
            if expected and found != expected:
                raise AuditError(f"{filename} arrived with sha256 {found}, not {expected}")
            (staging / "archive").chmod(0o444)
            self._cache.publish(staging / "archive", self._path(filename, found))
        return found

    def fetch(self, pins: Sequence[Pin]) -> None:
        self.replace([pin for pin in pins if not self.path(pin).is_file()])

    def replace(self, pins: Sequence[Pin]) -> None:
        if not pins:
            return
        pool, abandoned = ThreadPoolExecutor(_PARALLEL_DOWNLOADS), threading.Event()
        try:
            list(pool.map(partial(self._download, abandoned=abandoned), pins))
        finally:
            abandoned.set()  # Python does not exit before these threads do, and a wheel can take minutes.
            pool.shutdown(wait=False, cancel_futures=True)

    def checked(self, pin: Pin) -> Path:
        if not self.holds(pin):
            self._download(pin)
        return self.path(pin)

    def _download(self, pin: Pin, abandoned: threading.Event | None = None) -> None:
        if not pin.url:
            raise AuditError(f"{pin.filename} is damaged or missing in the cache; run `mlaudit cache prune --to 0`")
        chunks = takewhile(lambda _: not (abandoned and abandoned.is_set()), self._index.download(pin.url))
        self.add(pin.filename, chunks, pin.sha256)  # A part has another digest, and is not kept.

    def _path(self, filename: str, sha256: str) -> Path:
        if not (_FILENAME.fullmatch(filename) and _DIGEST.fullmatch(sha256)):
            raise AuditError(f"{filename!r} with digest {sha256!r} cannot name a package archive")
        return self._cache.entry("archives", sha256) / filename
