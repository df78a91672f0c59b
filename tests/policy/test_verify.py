"""Whole audits under one policy, verified under another, and signed again by others."""

import json
import shutil
from datetime import UTC, datetime

import pytest

import auditor
from auditor.attest import keys
from auditor.bundle import paths
from auditor.records.base import Level
from tests.attest.audits import command
from tests.attest.forgery import in_json, signed_again
from tests.lab import lab_audit, script
from tests.projects import ROOT

TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
LEAKY = {"src/client.py": f'token = "{TOKEN}"\n', "train.py": "print('trained')\n"}
WAIVING = """\
extends: default
severities: {secret-committed: critical}
waivers:
  - {rule: secret-committed, file: src, owner: Platform team, reason: Revoked in March, expires: %s}
"""


def quick_audit(folder, files=LEAKY, **options):
    return lab_audit(folder, files, level=Level.QUICK, **options)


def policy_file(folder, text):
    (folder / "team.yaml").write_text(text)
    return str(folder / "team.yaml")


@pytest.fixture(scope="module")
def failed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("failed")
    audited = quick_audit(folder, policy=policy_file(folder, WAIVING % "2020-01-01"))
    assert audited.gate == "FAIL"
    return audited


@pytest.fixture(scope="module")
def waived(tmp_path_factory):
    folder = tmp_path_factory.mktemp("waived")
    return quick_audit(folder, policy=policy_file(folder, WAIVING % "2999-01-01"))


@pytest.fixture(scope="module")
def printing(tmp_path_factory):
    files = {"train.py": "print('Accuracy: 0.991')\n"}
    return quick_audit(tmp_path_factory.mktemp("printing"), files, says="The accuracy is 0.991.")


def test_a_waived_finding_stays_in_the_bundle_and_the_report(waived):
    assert waived.gate == "CONDITIONAL_PASS"
    assert waived.finding("secret-committed")["waiver"]["owner"] == "Platform team"
    assert all("Revoked in March" in waived.text(path) for path in (paths.REPORT, paths.HTML_REPORT))


def test_a_verifier_honours_a_waiver_only_while_its_own_policy_does(waived, tmp_path):
    gates = [
        auditor.verify(waived.bundle, policy=policy_file(tmp_path, text), min_level="quick").gate
        for text in (WAIVING % "2999-01-01", WAIVING % "2020-01-01", WAIVING.partition("waivers")[0])
    ]
    assert gates == ["CONDITIONAL_PASS", "FAIL", "FAIL"]


def test_a_verifiers_lenient_policy_is_shown_and_does_not_lift_the_signed_gate(failed, tmp_path):
    done = command("attest", "verify", failed.bundle, "--policy", policy_file(tmp_path, WAIVING % "2999-01-01"))
    assert done.exit_code == 1
    assert "Signed: FAIL" in done.stdout
    assert "Today: CONDITIONAL_PASS" in done.stdout


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ({}, 1),
        ({"policy": "extends: default"}, 1),
        ({"min_level": "quick"}, 0),
        ({"policy": "extends: pull-request"}, 0),
        ({"policy": "extends: default\nrequire: {level: quick}"}, 0),
        ({"policy": "extends: pull-request", "min_level": "standard"}, 1),
    ],
)
def test_a_quick_audit_verifies_only_for_one_who_names_that_level(printing, tmp_path, options, status):
    policy = {"policy": policy_file(tmp_path, options["policy"])} if "policy" in options else {}
    assert auditor.verify(printing.bundle, **options | policy).exit_code == status


def test_a_quick_audit_says_in_its_first_line_that_it_checked_no_result(printing):
    for options in (["show"], ["verify"], ["verify", "--policy", "pull-request"]):
        assert "no result was checked" in command("attest", *options, printing.bundle).stdout.splitlines()[0]


def test_the_oldest_bundle_is_judged_by_requirements_that_it_never_knew(tmp_path):
    kept = ROOT / "attestations/format-1"
    text = "extends: production\nrequire: {max_age_days: 0, signers: [releases], licences: {allowed: [MIT]}}"

    result = auditor.verify(kept / "bundle", keys=[kept / "signer.pub"], policy=policy_file(tmp_path, text))

    assert (result.verdict.gate, result.gate) == ("PASS", "FAIL")
    for cause in ("forensic", "gold standard", "hermetic", "scikit-learn (BSD-3-Clause)", "to sign", "age"):
        assert any(cause in reason for reason in result.reasons), cause


@pytest.mark.parametrize(("year", "own_gate"), [(2020, "PASS"), (2027, "FAIL"), (2120, "FAIL")])
def test_the_kept_forensic_bundle_verifies_on_any_day_and_its_waiver_lapses_only_for_verifiers(
    monkeypatch, year, own_gate
):
    class Then(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime(year, 1, 1, tzinfo=UTC)

    monkeypatch.setattr("auditor.policy.verify.datetime", Then)
    kept = ROOT / "attestations/format-1-forensic"
    bundle, trusted = kept / "bundle", [kept / "signer.pub"]

    result = auditor.verify(bundle, keys=trusted, min_level="forensic")

    assert (result.verdict.gate, result.gate) == ("PASS", "CONDITIONAL_PASS")  # The default policy waives nothing.
    assert [(waiver.rule, waiver.status) for waiver in result.verdict.waivers] == [("no-tests", "applied")]
    assert auditor.verify(bundle, keys=trusted, policy=bundle / paths.POLICY).gate == own_gate


IMPROVEMENTS = {
    "verdict": {paths.VERDICT: in_json(lambda verdict: verdict.update(gate="PASS", reasons=[]))},
    "policy": {paths.POLICY: lambda policy: policy.replace(b"2020-01-01", b"2999-01-01")},
    "findings": {paths.FINDINGS: in_json(lambda found: found["findings"][0].update(severity="minor"))},
}


@pytest.mark.parametrize("what", IMPROVEMENTS)
def test_a_bundle_that_an_untrusted_key_improved_and_signed_again_is_refused(failed, tmp_path, what):
    forger, _ = keys.generate(tmp_path / "forger")
    with pytest.raises(auditor.EvidenceError, match="which is not trusted"):
        auditor.verify(signed_again(failed.bundle, tmp_path / "forged", IMPROVEMENTS[what], forger))


@pytest.mark.parametrize("what", IMPROVEMENTS)
def test_the_same_from_a_trusted_key_is_refused_for_contradicting_itself(failed, tmp_path, what):
    with pytest.raises(auditor.EvidenceError, match=r"verdict\.json says|findings\.json has other"):
        auditor.verify(signed_again(failed.bundle, tmp_path / "forged", IMPROVEMENTS[what]))


def test_a_trusted_key_cannot_hide_a_waiver(waived, tmp_path):
    hidden = {paths.VERDICT: in_json(lambda verdict: verdict.update(waivers=[]))}
    with pytest.raises(auditor.EvidenceError, match="waivers"):
        auditor.verify(signed_again(waived.bundle, tmp_path / "forged", hidden))


def test_old_findings_pass_with_fail_on_new_and_the_signed_gate_stays(failed, tmp_path):
    moved = LEAKY | {"src/client.py": f"import os\n\n\n{LEAKY['src/client.py']}"}
    now = quick_audit(tmp_path, moved, baseline=failed.bundle, policy=policy_file(tmp_path, WAIVING % "2020-01-01"))
    options = ["attest", "verify", now.bundle, "--baseline", failed.bundle]

    assert (now.gate, now.json(paths.BASELINE)["new"]) == ("FAIL", [])
    assert command(*options).exit_code == 1
    assert command(*options, "--fail-on", "new", "--min-level", "quick").exit_code == 0
    assert command(*options, "--fail-on", "new").exit_code == 1


def test_a_new_finding_is_named_and_sets_the_exit_status(failed, tmp_path):
    now = quick_audit(tmp_path, LEAKY | {"src/upload.py": f'secret = "{TOKEN[:-1]}x"\n'})

    options = ["--baseline", failed.bundle, "--fail-on", "new", "--min-level", "quick", "--json"]
    done = command("attest", "verify", now.bundle, *options)

    assert done.exit_code == 1
    assert [finding["file"] for finding in json.loads(done.stdout)["baseline"]["new"]] == ["src/upload.py"]


def test_names_that_are_not_utf8_or_not_plain_survive_in_the_statements(tmp_path):
    train = script("joblib.dump(GaussianNB().fit([[0], [1]], [0, 1]), 'caf\\udce9 \\u2028\\n.joblib')")
    audited = lab_audit(tmp_path / "r\udce9po", {"train.py": train})

    assert auditor.verify(audited.bundle).gate == audited.gate
    assert audited.check("signed-provenance")["reason"].startswith("The audit is of a folder")


def test_a_baseline_that_does_not_verify_stops_the_audit_before_it_begins(failed, tmp_path):
    padded = shutil.copytree(failed.bundle, tmp_path / "padded")
    (padded / paths.FINDINGS).write_text('{"findings": []}')

    with pytest.raises(auditor.EvidenceError, match=r"--baseline .*padded: findings\.json was changed"):
        quick_audit(tmp_path, baseline=padded)
    with pytest.raises(auditor.AuditError, match="needs --baseline"):
        quick_audit(tmp_path, fail_on="new")
    assert not (tmp_path / "bundle").exists()
