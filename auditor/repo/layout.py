"""Tells a repository's own files from those that tools left in it."""

import os
import stat
from pathlib import Path

TOOL_FOLDERS = frozenset(
    {
        ".git",
        ".hg",
        ".svn",
        ".eggs",
        ".hypothesis",
        ".ipynb_checkpoints",
        ".mypy_cache",
        ".nox",
        ".pytest_cache",
        ".ruff_cache",
        ".tox",
        ".venv",
        ".virtual_documents",
        "__MACOSX",
        "__pycache__",
        "node_modules",
        "site-packages",
    }
)


def is_tool_folder(folder: Path) -> bool:
    """A cache, version control's own folder, or a virtual environment under any name."""
    return folder.name in TOOL_FOLDERS or any(
        os.path.lexists(folder / marker) for marker in ("pyvenv.cfg", "conda-meta")
    )


def project_files(tree: Path) -> list[str]:
    """The regular files outside tool folders, as relative paths: shallow ones first, then by name."""
    found = []
    pending = [""]
    while pending:
        prefix = pending.pop()
        try:
            entries = list(os.scandir(tree / prefix))
        except OSError:
            continue
        for entry in entries:
            mode = entry.stat(follow_symlinks=False).st_mode
            if stat.S_ISREG(mode):
                found.append(prefix + entry.name)
            elif stat.S_ISDIR(mode) and not is_tool_folder(Path(entry.path)):
                pending.append(f"{prefix}{entry.name}/")
    return sorted(found, key=lambda path: (path.count("/"), path))
