"""Where mlaudit keeps its own files."""

import os
from pathlib import Path


def cache_dir() -> Path:
    return _user_dir("MLAUDIT_CACHE_DIR", "XDG_CACHE_HOME", ".cache")


def config_dir() -> Path:
    """Holds the user's signing key."""
    return _user_dir("MLAUDIT_CONFIG_DIR", "XDG_CONFIG_HOME", ".config")


def shipped(relative: str) -> Path:
    """A file of `policies/`, `containers/` or `attestations/`, in a wheel or in a checkout."""
    package = Path(__file__).resolve().parent
    return (package / "_data" if (package / "_data").is_dir() else package.parent) / relative


def _user_dir(own_variable: str, xdg_variable: str, default: str) -> Path:
    if chosen := os.environ.get(own_variable):
        return Path(chosen).absolute()
    return Path(os.environ.get(xdg_variable) or Path.home() / default).absolute() / "mlaudit"
