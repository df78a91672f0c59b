"""Gives a reader the commit's file of the same name, for a path that only the author's machine had."""

from __future__ import annotations

import os
import re
from typing import Any

from . import recorder

_stands_for: dict[str, list[str]] = {}


def foreign_name(path: str, in_notebook: bool) -> str | None:
    """The file's name, if the path is absolute or spelt for Windows. A notebook may also have been moved."""
    is_foreign = in_notebook or re.search(r"^[/~]|(?<![A-Za-z])[A-Za-z]:/|\\", path)
    return re.split(r"[\\/]", path)[-1] if is_foreign and "://" not in path else None


def parts_of(path: str) -> list[str]:
    """Equal for two spellings of one path."""
    return re.split(r"[\\/]+", path.lower())


def substituted(args: Any) -> Any:
    """Only in a command that has already failed for want of such a path: the settings name no file otherwise."""
    files = recorder.settings.get("stand_ins")
    if not files or not args or not isinstance(args[0], (str, os.PathLike)):
        return args
    path = os.fspath(args[0])
    is_ours = "\\" not in path and os.path.isabs(path) and recorder.in_repository(path)
    file = files.get(foreign_name(path, recorder.settings["in_notebook"]))
    if is_ours or file is None or os.path.exists(os.path.expanduser(path)):
        return args
    # One file for both train/rows.csv and test/rows.csv would look like a leak.
    if _stands_for.setdefault(file, parts_of(path)) != parts_of(path):
        return args
    return (os.path.join(recorder.settings["root"], file), *args[1:])
