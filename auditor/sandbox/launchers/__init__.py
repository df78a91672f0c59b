"""Scripts that set a job up from within. Each runs alone, on the standard library, and imports no sibling."""

from pathlib import Path


def launcher(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.py")
