"""Where mlaudit keeps its own files."""

import os
import sys
import tempfile
from pathlib import Path

from auditor.errors import AuditError

# In the home folder, these show a container engine that runs in a virtual machine.
_VIRTUAL_ENGINES = (".docker/desktop", ".colima", ".config/colima")


def cache_dir() -> Path:
    return _user_dir("MLAUDIT_CACHE_DIR", "XDG_CACHE_HOME", ".cache")


def config_dir() -> Path:
    """Holds the user's signing key."""
    return _user_dir("MLAUDIT_CONFIG_DIR", "XDG_CONFIG_HOME", ".config")


def scratch_dir() -> Path:
    """Holds the temporary folders. Docker Desktop and Colima may see nothing outside the home folder."""
    if chosen := os.environ.get("MLAUDIT_SCRATCH_DIR"):
        folder = Path(chosen)
    elif sys.platform == "darwin" or any(os.path.isdir(os.path.expanduser(f"~/{name}")) for name in _VIRTUAL_ENGINES):
        folder = cache_dir() / "scratch"
    else:
        folder = Path(tempfile.gettempdir())
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise AuditError(f"cannot make the folder {folder}: {error.strerror}; set MLAUDIT_SCRATCH_DIR") from error
    return folder.resolve()


def shipped(relative: str) -> Path:
    """A file of `policies/`, `containers/` or `attestations/`, in a wheel or in a checkout."""
    package = Path(__file__).resolve().parent
    return (package / "_data" if (package / "_data").is_dir() else package.parent) / relative


def _user_dir(own_variable: str, xdg_variable: str, default: str) -> Path:
    if chosen := os.environ.get(own_variable):
        return Path(chosen).absolute()
    return Path(os.environ.get(xdg_variable) or Path.home() / default).absolute() / "mlaudit"
