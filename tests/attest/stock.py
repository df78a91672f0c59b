"""Verifiers that others wrote."""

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


def cosign_verify(*arguments: object) -> subprocess.CompletedProcess[str]:
    """In a namespace with no network, which also shows that it needs none."""
    return subprocess.run(
        [*OFFLINE, program("cosign"), "verify-blob-attestation", *map(str, arguments)], capture_output=True, text=True
    )
