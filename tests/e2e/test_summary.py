"""The verification summary, read by the real slsa-verifier."""

import json

from auditor.attest import envelope, keys
from auditor.bundle import paths
from tests.attest.stock import verify_summary
from tests.projects import ROOT


def model_of(bundle):
    summary = json.loads(envelope.parse((bundle / paths.STATEMENTS).read_bytes().splitlines()[1]).payload)
    return f"sha256:{summary['subject'][-1]['digest']['sha256']}"


def levels_met(bundle, key, folder, digest):
    levels = ("QUICK", "STANDARD", "FORENSIC")
    return [level for level in levels if verify_summary(bundle, key, level, folder, digest).returncode == 0]


def test_an_audit_meets_its_level_and_those_below_for_its_own_model_alone(honest, tmp_path):
    key = keys.own_key_files()[1]

    assert levels_met(honest.bundle, key, tmp_path, model_of(honest.bundle)) == ["QUICK", "STANDARD"]
    assert levels_met(honest.bundle, key, tmp_path, f"sha256:{'0' * 64}") == []
    assert levels_met(honest.bundle, keys.generate(tmp_path / "other")[1], tmp_path, model_of(honest.bundle)) == []


def test_a_summary_of_format_1_names_one_level(tmp_path):
    kept = ROOT / "attestations/format-1-forensic"

    assert levels_met(kept / "bundle", kept / "signer.pub", tmp_path, model_of(kept / "bundle")) == ["FORENSIC"]
