"""The store of downloaded archives."""

import threading

import pytest

from auditor.environment.cache import Cache
from auditor.environment.lock import Pin
from auditor.environment.store import Store
from auditor.support.errors import AuditError


class _OneEndlessDownload:
    def __init__(self):
        self.began, self.ended, self.test_is_over = threading.Event(), threading.Event(), threading.Event()

    def download(self, url):
        if url == "broken":
            self.began.wait(10)
            raise AuditError("cannot download")
        self.began.set()
        try:
            while not self.test_is_over.wait(0.01):
                yield b"more"
        finally:
            self.ended.set()


def test_a_download_that_is_under_way_ends_when_the_others_are_given_up(tmp_path):
    index = _OneEndlessDownload()
    store = Store(Cache(tmp_path), index)
    pins = [
        Pin(name=name, version="1", filename=f"{name}-1.tar.gz", sha256="0" * 64, url=name)
        for name in ("broken", "big")
    ]

    with pytest.raises(AuditError, match="cannot download"):
        store.fetch(pins)
    has_ended = index.ended.wait(10)
    index.test_is_over.set()

    assert has_ended
    assert not store.path(pins[1]).exists()
