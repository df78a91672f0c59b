"""The CycloneDX description of an installed environment."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from auditor.environment.metadata import Distribution
from auditor.errors import AuditError
from auditor.records.environment import InstalledPackage, SystemPackage
from auditor.redact import without_credentials

# No links: a bundle names no host, and the package URL identifies each component.
_DESCRIPTIVE = ("Summary", "License", "License-Expression", "Classifier")
_ROOT = "root-component"


def describe(distributions: Sequence[Distribution], folder: Path) -> bytes:
    """cyclonedx-bom's account of the packages. `folder` is empty and ours.

    The tool asks a Python for its path and reads the metadata there. It is given our own Python and a copy
    of the metadata alone, so nothing of the environment can be imported.
    """
    for number, distribution in enumerate(distributions):
        lines = ["Metadata-Version: 2.4", f"Name: {distribution.name}", f"Version: {distribution.version}"]
        lines += [f"Requires-Dist: {requirement}" for requirement in distribution.requires]
        for header in _DESCRIPTIVE:
            values = (" ".join(str(value).split()) for value in distribution.headers.get_all(header, []))
            lines += [f"{header}: {without_credentials(value[:300])}" for value in values if "file:" not in value]
        (info := folder / f"package{number}-0.dist-info").mkdir()
        (info / "METADATA").write_text("\n".join(lines) + "\n", encoding="utf-8", errors="replace")
    # The variable is set after start-up, so that it reaches only the Python that the tool starts.
    program = (
        "import os, runpy, sys; os.environ['PYTHONPATH'] = sys.argv.pop();"
        "runpy.run_module('cyclonedx_py', run_name='__main__')"
    )
    options = ["environment", "-S", "--spec-version", "1.6", "--output-reproducible", "--no-validate"]
    done = subprocess.run(
        [sys.executable, "-P", "-c", program, *options, str(folder)],
        cwd=folder,
        env=os.environ | {"PYTHONUTF8": "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    if done.returncode:
        raise AuditError(f"cyclonedx-bom failed: {' '.join(done.stderr.decode(errors='replace').split())[-300:]}")
    return done.stdout


def complete(
    described: bytes,
    project_name: str,
    python_version: str,
    packages: Sequence[InstalledPackage],
    system: Sequence[SystemPackage],
) -> bytes:
    """Adds what metadata lacks: the project, its Python, the archives' digests and system packages."""
    bom = json.loads(described)
    digests = {f"{package.name}=={package.version}": package.sha256 for package in packages}
    # The tool also lists what some distributions keep beside the standard library.
    libraries = [component for component in bom.get("components", []) if component["bom-ref"] in digests]
    others = [{"bom-ref": "python-runtime", "type": "platform", "name": "python", "version": python_version}]
    others += [_system_component(number, package) for number, package in enumerate(system)]
    bom["components"] = [library | _hashes(digests[library["bom-ref"]]) for library in libraries] + others
    bom.setdefault("metadata", {})["component"] = {
        "bom-ref": _ROOT,
        "type": "application",
        "name": project_name,
    }

    for tool in bom["metadata"].get("tools", {}).get("components", []):
        tool.pop("externalReferences", None)

    edges = [edge for edge in bom.get("dependencies", []) if edge["ref"] in digests]
    for edge in edges:
        edge["dependsOn"] = [reference for reference in edge.get("dependsOn", []) if reference in digests]
    needed = {reference for edge in edges for reference in edge["dependsOn"]}
    outermost = [component["bom-ref"] for component in bom["components"] if component["bom-ref"] not in needed]
    bom["dependencies"] = [{"ref": _ROOT, "dependsOn": outermost}, *edges]
    return json.dumps(bom, indent=2, sort_keys=True).encode() + b"\n"


def _system_component(number: int, package: SystemPackage) -> dict[str, Any]:
    return {
        "bom-ref": f"system-{number}",
        "type": "library",
        "name": package.name,
        **({"version": package.version} if package.version else {}),
        "properties": [{"name": "mlaudit:reference", "value": package.reference}],
        **_hashes(package.sha256),
    }


def _hashes(sha256: str | None) -> dict[str, Any]:
    return {"hashes": [{"alg": "SHA-256", "content": sha256}]} if sha256 else {}
