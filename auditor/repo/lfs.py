"""Recognises Git LFS pointers."""

import re

LFS_POINTER_LIMIT = 1024
_POINTER = re.compile(rb"version https://\S+/spec/v1\r?\noid sha256:([0-9a-f]{64})\r?\nsize \d+\s*")


def lfs_object_id(content: bytes) -> str | None:
    """The SHA-256 of the file that a Git LFS pointer stands for."""
    pointer = _POINTER.fullmatch(content)
    return pointer[1].decode() if pointer else None
