"""One file for each library that the probe understands. Each names the modules it patches in PATCHES."""

from __future__ import annotations

from ..patching import after_import
from . import estimators, ipython, loaders, metrics, persistence, selection, statistics, workers


def observe() -> None:
    for library in (estimators, ipython, loaders, metrics, persistence, selection, statistics, workers):
        after_import(library.PATCHES)
