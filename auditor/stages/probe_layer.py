"""The folder that brings the probe into the sandbox."""

import importlib.util
import json
import marshal
import sys
from collections.abc import Mapping
from functools import cache
from importlib.machinery import SourceFileLoader
from pathlib import Path

from auditor import probe

PROBE_PACKAGE = "_mlaudit_probe"

_UNCHECKED = (1).to_bytes(4, "little")  # PEP 552: Python takes this bytecode without a look at the source.


def write_layer(layer: Path, settings: Mapping[str, object] | None, python_version: str | None) -> Path:
    """Without `settings`, the probe's scripts can be run and nothing is observed.

    The layer is read-only, so without bytecode every process would compile the probe again.
    """
    is_ours = (python_version or "").startswith(f"{sys.version_info.major}.{sys.version_info.minor}.")
    contents = _sources() | (_bytecode() if is_ours else {})
    for folder in {name.parent for name in contents}:
        (layer / PROBE_PACKAGE / folder).mkdir(parents=True, exist_ok=True)
    for name, content in contents.items():
        (layer / PROBE_PACKAGE / name).write_bytes(content)
    if settings is not None:
        (layer / "settings.json").write_text(json.dumps(settings))
        (layer / "probe.pth").write_text(f"import {PROBE_PACKAGE}; {PROBE_PACKAGE}.install()\n")
    return layer


@cache
def _sources() -> dict[Path, bytes]:
    root = Path(probe.__file__).parent
    return {path.relative_to(root): path.read_bytes() for path in root.rglob("*.py")}


@cache
def _bytecode() -> dict[Path, bytes]:
    root, compiled = Path(probe.__file__).parent, {}
    for name, source in _sources().items():
        code = SourceFileLoader(name.stem, str(root / name)).get_code(name.stem)
        header = importlib.util.MAGIC_NUMBER + _UNCHECKED + importlib.util.source_hash(source)
        cached = name.parent / "__pycache__" / f"{name.stem}.{sys.implementation.cache_tag}.pyc"
        compiled[cached] = header + marshal.dumps(code)
    return compiled
