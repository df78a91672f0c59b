"""`attest verify` on real bundles: moved, old, tampered with, and signed again with false content."""

import json
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import auditor
from tests.attest.forgery import in_json, signed_again
from tests.projects import ROOT, git, mlaudit

KEPT = ROOT / "attestations/format-1"


def test_the_kept_bundle_of_format_1_verifies():
    result = auditor.verify(KEPT / "bundle", keys=[KEPT / "signer.pub"], min_level="standard")

    assert (result.gate, result.chain.format_version) == ("PASS", 1)
    assert [claim.verdict for claim in result.claims if claim.claim_type == "metrics"] == ["VERIFIED"] * 2


def test_a_moved_bundle_verifies_for_its_commit(honest, tmp_path):
    moved = shutil.copytree(honest.bundle, tmp_path / "years later")

    done = mlaudit("attest", "verify", moved, "--commit", git(honest.repo, "rev-parse", "HEAD"), "--json")

    assert (done.returncode, json.loads(done.stdout)["verified"], json.loads(done.stdout)["gate"]) == (0, True, "PASS")


def test_an_unknown_signer_exits_4(honest, tmp_path):
    assert mlaudit("attest", "keygen", "--out", tmp_path / "other").returncode == 0

    done = mlaudit("attest", "verify", honest.bundle, "--key", tmp_path / "other.pub")

    assert (done.returncode, done.stdout) == (4, "")
    assert "--key" in done.stderr


def test_demands_that_the_audit_does_not_meet_stop_a_deployment(honest, tmp_path):
    (tmp_path / "metrics.json").write_text(json.dumps({"accuracy": 0.84, "f1": 19 / 27}))
    (tmp_path / "other.joblib").write_bytes(b"another model")
    strict = (ROOT / "policies/default.yaml").read_text().replace("tolerance_ceiling: 0.01", "tolerance_ceiling: 0")
    (tmp_path / "strict.yaml").write_text(strict)

    assert auditor.verify(honest.bundle, artifacts=[tmp_path / "metrics.json"]).exit_code == 0
    assert auditor.verify(honest.bundle, min_level="forensic").exit_code == 1
    assert auditor.verify(honest.bundle, policy=str(tmp_path / "strict.yaml")).gate == "ESCALATE"
    with pytest.raises(auditor.EvidenceError, match=r"other\.joblib"):
        auditor.verify(honest.bundle, artifacts=[tmp_path / "other.joblib"])
    with pytest.raises(auditor.EvidenceError, match="not of 1234567"):
        auditor.verify(honest.bundle, commit="1234567")


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(data=st.data())
def test_any_change_to_a_real_bundle_is_refused(data):
    with tempfile.TemporaryDirectory() as folder:
        bundle = shutil.copytree(KEPT / "bundle", Path(folder, "bundle"))
        target = data.draw(st.sampled_from(sorted(path for path in bundle.rglob("*") if path.is_file())))
        content = bytearray(target.read_bytes())
        change = data.draw(st.sampled_from(["flip", "append", "remove", "add"]))
        if change == "remove":
            target.unlink()
        elif change == "add":
            target = shutil.copy(target, target.with_name(f"copy-of-{target.name}"))
        elif change == "flip" and content:
            content[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
            target.write_bytes(content)
        else:
            target.write_bytes(content + b"\n")

        with pytest.raises(auditor.EvidenceError):
            auditor.verify(bundle, keys=[KEPT / "signer.pub"])


FALSEHOODS = {
    "repo_snapshot/sbom.json": lambda sbom: sbom["components"][0].update(version="0"),
    "training/run_manifest.json": lambda run: run["checkpoints"][0]["models"][0].update(state="0" * 64),
    "metrics/metrics_report.json": lambda report: report["evaluations"][0]["values"][0].update(value=0.99),
    "outputs/output_manifest.json": lambda manifest: manifest["outputs"][0].update(sha256="0" * 64),
    "reruns/rerun-1/results.json": lambda results: results["exit_codes"].update(train=1),
    "verdict.json": lambda verdict: verdict.update(score=verdict["score"] - 1),
}


@pytest.mark.parametrize("path", FALSEHOODS)
def test_evidence_that_contradicts_itself_is_refused_even_from_a_trusted_signer(honest, path, tmp_path):
    forged = signed_again(honest.bundle, tmp_path / "forged", {path: in_json(FALSEHOODS[path])})

    with pytest.raises(auditor.EvidenceError, match=str(Path(path).parent) if "rerun" in path else path):
        auditor.verify(forged)


def test_signing_unchanged_evidence_again_verifies(honest, tmp_path):
    assert auditor.verify(signed_again(honest.bundle, tmp_path / "same")).gate == "PASS"
