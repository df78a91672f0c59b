import shutil
from pathlib import Path

import pytest

from auditor.attest import keys
from tests.attest.audits import Audit, Signer, seal_audit


@pytest.fixture(autouse=True)
def own_config(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    monkeypatch.setenv("MLAUDIT_CONFIG_DIR", str(tmp_path / "config"))
    return tmp_path / "config"


@pytest.fixture(scope="session")
def signer(tmp_path_factory: pytest.TempPathFactory) -> Signer:
    return Signer(*keys.generate(tmp_path_factory.mktemp("keys") / "auditor"))


@pytest.fixture(scope="session")
def original(tmp_path_factory: pytest.TempPathFactory, signer: Signer) -> Audit:
    return seal_audit(tmp_path_factory.mktemp("original") / "bundle", signer)


@pytest.fixture(scope="session")
def other(tmp_path_factory: pytest.TempPathFactory, signer: Signer) -> Audit:
    """Another audit by the same signer, with other evidence."""
    return seal_audit(tmp_path_factory.mktemp("other") / "bundle", signer, salt="other")


@pytest.fixture
def audit(original: Audit, tmp_path: Path) -> Audit:
    """A copy to tamper with."""
    return Audit(shutil.copytree(original.root, tmp_path / "moved"), original.signer)
