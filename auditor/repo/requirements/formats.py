"""Which reader a file's name calls for."""

import posixpath
import re
from collections.abc import Callable
from pathlib import Path

from auditor.repo.requirements import (
    conda,
    pdm_lock,
    pip_file,
    pipfile,
    poetry,
    pylock,
    pyproject,
    setup_cfg,
    setup_py,
    uv_lock,
)
from auditor.repo.requirements.interface import Declarations

Reader = Callable[[Path, str], Declarations]

CONDA_FILE = re.compile(r"(environment|conda[_-]?(env\w*)?|env)\.ya?ml", re.I)
PROJECT_FILES = ("pyproject.toml", "setup.cfg", "setup.py")
PYLOCK = re.compile(r"pylock(\.[^./]+)?\.toml")
LOCK_FILES = {
    "pyproject.toml": ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml"),
    "Pipfile": ("Pipfile.lock",),
    "requirements.txt": ("pylock.toml",),
}

_READERS: dict[str, Reader] = {
    r"pyproject\.toml": pyproject.read,
    r"setup\.cfg": setup_cfg.read,
    r"setup\.py": setup_py.read,
    r"uv\.lock": uv_lock.read,
    r"poetry\.lock": poetry.read_lock,
    r"pdm\.lock": pdm_lock.read,
    PYLOCK.pattern: pylock.read,
    r"Pipfile": pipfile.read,
    r"Pipfile\.lock": pipfile.read_lock,
    r".*\.ya?ml": conda.read,
}


def read_file(tree: Path, path: str) -> Declarations:
    name = posixpath.basename(path)
    reader = next((reader for pattern, reader in _READERS.items() if re.fullmatch(pattern, name)), None)
    return (reader or pip_file.read)(tree, path)
