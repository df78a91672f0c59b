from datetime import date

import pytest

from auditor.policy.score import judge
from auditor.policy.waivers import assess
from auditor.records.base import Level
from auditor.records.verdict import Checks
from tests.policy.builders import DEFAULT, check, finding, policy, waiver

LAST_DAY, DAY_AFTER = date(2030, 1, 31), date(2030, 2, 1)
CHECKS = [check("stub"), check("leak", "data", "failed"), check("split", "data")]
LEAK = finding("leak", "critical", "data", file="legacy/train.py")


def verdict_of(chosen, checks=CHECKS, findings=(LEAK,), day=LAST_DAY):
    return judge(chosen, Checks(level=Level.STANDARD, checks=checks), list(findings), [], day=day)


def test_a_waiver_holds_to_the_end_of_its_last_day_and_shows_either_way():
    waiving = policy(waivers=[waiver("leak"), waiver("stub")])

    in_time, late = verdict_of(waiving), verdict_of(waiving, day=DAY_AFTER)

    assert (in_time.gate, [(w.status, w.findings) for w in in_time.waivers]) == (
        "PASS",
        [("applied", 1), ("unused", 0)],
    )
    assert (late.gate, [w.status for w in late.waivers]) == ("FAIL", ["expired", "expired"])


@pytest.mark.parametrize(
    ("pattern", "gate"),
    [("legacy/train.py", "PASS"), ("./legacy/", "PASS"), ("*.py", "PASS"), ("train.py", "FAIL"), ("leg", "FAIL")],
)
def test_a_waiver_with_a_file_covers_only_that_file_or_folder(pattern, gate):
    assert verdict_of(policy(waivers=[waiver("leak", file=pattern)])).gate == gate


@pytest.mark.parametrize("other", [{"file": "new.py"}, {"file": None}, {"more": 3}])
def test_a_waiver_with_a_file_leaves_what_may_lie_elsewhere(other):
    waiving = policy(waivers=[waiver("leak", file="legacy")])
    assert verdict_of(waiving, findings=[LEAK, LEAK.model_copy(update=other)]).gate == "FAIL"


def test_a_waived_check_earns_nothing():
    checks = [*CHECKS, check("rows", "data", "skipped")]
    data = verdict_of(policy(waivers=[waiver("leak")]), checks).categories[-1]
    assert (data.weight, data.earned) == (15, 7.5)


def test_a_waiver_lifts_a_failure_that_escalates_and_never_a_skip():
    waiving = policy(waivers=[waiver("rerun")])
    gates = [
        verdict_of(waiving, [check("stub"), check("rerun", status=s, escalates=True)], []).gate
        for s in ("failed", "skipped")
    ]
    assert gates == ["PASS", "ESCALATE"]


@pytest.mark.parametrize("name", ["isolation", "focus"])
def test_no_waiver_lifts_a_lack_of_isolation_or_a_focus(name):
    checks = [*(check(f"fine-{n}") for n in range(9)), check(name, status="failed", escalates=True)]
    assert verdict_of(policy(waivers=[waiver(name)]), checks, []).gate == "ESCALATE"


def test_a_waiver_meets_a_requirement_of_the_gold_standard_and_does_not_earn_its_band():
    checks = [check(name, status="failed" if name == "ci-gate" else "passed") for name in DEFAULT.gold_standard]
    golden = {"require": {"gold_standard": True}}

    waived = verdict_of(policy(**golden, waivers=[waiver("ci-gate")]), checks, [])

    assert verdict_of(policy(**golden), checks, []).reasons == [
        "The policy requires the gold standard, which lacks ci-gate."
    ]
    assert (waived.gate, waived.band, waived.gold_standard_unmet) == ("PASS", "Reproducible with receipts", ["ci-gate"])


def test_a_policy_changes_a_severity_and_keeps_the_rules_own():
    (lowered,) = assess(policy(severities={"leak": "minor"}), CHECKS, [LEAK], LAST_DAY).findings
    assert (lowered.severity, lowered.rule_severity) == ("minor", "critical")
    assert verdict_of(policy(severities={"leak": "minor"})).gate == "PASS"


def test_one_policys_leniency_does_not_carry_over_to_another():
    lenient = policy(severities={"leak": "minor"}, waivers=[waiver("leak")])
    recorded = assess(lenient, CHECKS, [LEAK], LAST_DAY).findings

    assert recorded[0].waiver.owner == "Data team"
    assert assess(DEFAULT, CHECKS, recorded, LAST_DAY).findings == [LEAK]
