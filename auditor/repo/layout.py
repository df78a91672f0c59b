"""Tells a repository's own files from those that tools left in it."""

import os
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
    found: list[str] = []
    folders = [""]
    while folders:
        level: list[str] = []
        deeper: list[str] = []
        for prefix in folders:
            for entry in _entries(tree / prefix):
                if entry.is_file(follow_symlinks=False):
                    level.append(prefix + entry.name)
                elif entry.is_dir(follow_symlinks=False) and not is_tool_folder(Path(entry.path)):
                    deeper.append(f"{prefix}{entry.name}/")
        found += sorted(level)
        folders = deeper
    return found


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError:
        return []
