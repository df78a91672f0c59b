"""LightGBM."""

from __future__ import annotations

from typing import Any, Callable

PATCHES: dict[str, Callable[[Any], None]] = {}
