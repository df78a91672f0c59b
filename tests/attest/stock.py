"""Verifiers that others wrote."""

import base64
import json
import subprocess
import sys
from pathlib import Path

from auditor.bundle import paths
from tests.programs import program

OFFLINE = ["bwrap", "--unshare-net", "--dev-bind", "/", "/"]


def in_toto_verify(bundle: Path, key: Path) -> subprocess.CompletedProcess[str]:
    options = ["--layout", paths.LAYOUT, "--link-dir", paths.ATTESTATIONS, "--verification-keys", key]
    command = [Path(sys.executable).with_name("in-toto-verify"), *options]
    return subprocess.run(command, cwd=bundle, capture_output=True, text=True)


def verify_summary(bundle: Path, key: Path, level: str, folder: Path, digest: str) -> subprocess.CompletedProcess[str]:
    """With slsa-verifier, as docs/verifying.md says."""
    line = (bundle / paths.STATEMENTS).read_text().splitlines()[1]
    (folder / "summary.dsse").write_text(line)
    signed = json.loads(line)
    options = {
        "--attestation-path": folder / "summary.dsse",
        "--public-key-path": key,
        "--public-key-id": signed["signatures"][0]["keyid"],
        "--verifier-id": "urn:mlaudit:verifier:v1",
        "--resource-uri": json.loads(base64.b64decode(signed["payload"]))["predicate"]["resourceUri"],
        "--verified-level": f"MLAUDIT_LEVEL_{level}",
        "--subject-digest": digest,
    }
    command = [
        *OFFLINE,
        program("slsa-verifier"),
        "verify-vsa",
        *(f"{name}={value}" for name, value in options.items()),
    ]
    return subprocess.run(command, capture_output=True, text=True)


def cosign_verify(*arguments: object) -> subprocess.CompletedProcess[str]:
    """In a namespace with no network, which also shows that it needs none."""
    return subprocess.run(
        [*OFFLINE, program("cosign"), "verify-blob-attestation", *map(str, arguments)], capture_output=True, text=True
    )
