"""Verifiers that others wrote."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from auditor.bundle import paths

OFFLINE = ["bwrap", "--unshare-net", "--dev-bind", "/", "/"]


def in_toto_verify(bundle: Path, key: Path) -> subprocess.CompletedProcess[str]:
    options = ["--layout", paths.LAYOUT, "--link-dir", paths.ATTESTATIONS, "--verification-keys", key]
    command = [Path(sys.executable).with_name("in-toto-verify"), *options]
    return subprocess.run(command, cwd=bundle, capture_output=True, text=True)


def cosign_verify(*arguments: object) -> subprocess.CompletedProcess[str]:
    """In a namespace with no network, which also shows that it needs none."""
    if not shutil.which("cosign") and not os.environ.get("CI"):
        pytest.skip("cosign is not installed; conda-forge has it")
    return subprocess.run(
        [*OFFLINE, "cosign", "verify-blob-attestation", *map(str, arguments)], capture_output=True, text=True
    )
