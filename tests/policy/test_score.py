import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from auditor.policy.model import CATEGORIES
from auditor.policy.score import judge
from auditor.records.base import Level
from auditor.records.claims import ClaimVerdict, ClaimVerdicts, Verdict
from auditor.records.verdict import Checks, Findings, Gate, Severity
from tests.policy.builders import DEFAULT, check, finding


def claim(verdict, claim_type="metrics", headline=True):
    return ClaimVerdict(
        claim_id="C001",
        claim_text="",
        claim_type=claim_type,
        source="README.md:3",
        verdict=verdict,
        reason="",
        headline=headline and claim_type == "metrics",
    )


def verdict_of(checks, findings=(), claims=(), level=Level.STANDARD, tolerance=0.0, policy=DEFAULT):
    made = Checks(level=level, checks=checks, tolerance=tolerance)
    return judge(policy, made, Findings(findings=findings), ClaimVerdicts(claims=claims))


def scoring(passed, out_of=100, rest="failed"):
    return [check(f"check-{n}", status="passed" if n < passed else rest) for n in range(out_of)]


EVERY_CATEGORY = [check(category, category) for category in CATEGORIES]
GOLD = [check(name) for name in DEFAULT.gold_standard]


def test_a_clean_audit_passes_without_reasons():
    verdict = verdict_of(EVERY_CATEGORY)
    assert (verdict.gate, verdict.score, verdict.reasons) == (Gate.PASS, 100, [])
    assert [category.earned for category in verdict.categories] == [10, 15, 10, 15, 15, 10, 10, 5, 5, 5]


def test_the_score_is_the_share_of_what_applies():
    checks = [check("a"), check("b", status="not_applicable"), check("c", "security", "skipped")]
    verdict = verdict_of([*checks, check("d", "data", "not_applicable")])
    assert verdict.score == 75
    assert [category.category for category in verdict.categories] == ["code", "security"]


@pytest.mark.parametrize(("status", "words"), [("skipped", "could not be made"), ("failed", "failed")])
def test_a_check_that_is_skipped_or_fails_without_a_finding_earns_nothing(status, words):
    (code,) = verdict_of([check("a"), check("b"), check("c", status=status, reason="no data")]).categories
    assert (code.earned, code.losses) == (10, [f'5 points lost: the check "c" {words} (no data).'])


@pytest.mark.parametrize(("severity", "earned"), [("critical", 0), ("major", 7.5), ("minor", 13.5)])
def test_a_rule_with_findings_pays_its_penalty_once_and_keeps_its_share(severity, earned):
    checks = [check("a"), check("rule", status="failed")]
    (code,) = verdict_of(checks, [finding("rule", severity)] * 3).categories
    assert code.earned == earned
    assert code.losses == [f"{15 - earned:g} points lost: 3 {severity} findings of rule."]


def test_a_rule_pays_only_for_its_gravest_finding():
    assert verdict_of([check("a")], [finding("rule", "minor"), finding("rule", "major")]).score == 50


def test_a_category_cannot_lose_more_than_its_weight():
    assert verdict_of(EVERY_CATEGORY, [finding(rule, "major") for rule in "abc"]).score == 85


def test_a_finding_counts_even_where_its_category_has_no_check():
    assert verdict_of([check("a")], [finding("rule", "major", "data")]).score == 75


def test_tenths_add_up_exactly():
    verdict = verdict_of([check("a", "security")], [finding(rule, "minor", "security") for rule in "abc"])
    assert (verdict.score, verdict.gate) == (70, Gate.CONDITIONAL_PASS)


def test_a_score_is_never_rounded_up_to_a_threshold():
    verdict = verdict_of(scoring(699, out_of=1000))
    assert (verdict.score, verdict.gate) == (69, Gate.FAIL)


@pytest.mark.parametrize(
    ("score", "gate"),
    [(69, Gate.FAIL), (70, Gate.CONDITIONAL_PASS), (79, Gate.CONDITIONAL_PASS), (80, Gate.PASS)],
)
def test_the_thresholds_decide_when_nothing_else_does(score, gate):
    assert verdict_of(scoring(score)).gate == gate


def test_an_audit_that_assessed_nothing_does_not_pass():
    assert verdict_of([]).gate == Gate.FAIL


def test_a_critical_finding_fails_whatever_the_score_and_the_escalations():
    checks = [*EVERY_CATEGORY, check("isolation", escalates=True)]
    verdict = verdict_of(checks, [finding("secret-committed", "critical", "security")])
    assert (verdict.gate, verdict.score) == (Gate.FAIL, 95)
    assert verdict.reasons == ["A critical finding of secret-committed."]


def test_an_escalating_check_comes_before_a_low_score_and_gives_the_reason():
    offline = check("network-required", status="failed", escalates=True, reason="Training needs the network.")
    verdict = verdict_of([*scoring(10), offline])
    assert (verdict.gate, verdict.reasons) == (Gate.ESCALATE, ["Training needs the network."])


def test_a_low_score_escalates_only_when_skips_alone_explain_it():
    checks = scoring(60, rest="skipped")
    assert verdict_of(checks).gate == Gate.ESCALATE
    assert verdict_of(checks, [finding("rule", "major")]).gate == Gate.FAIL


@pytest.mark.parametrize(
    ("level", "claims", "gate", "in_format_1"),
    [
        (Level.STANDARD, [claim(Verdict.VERIFIED), claim(Verdict.VERIFIED)], Gate.PASS, Gate.PASS),
        (Level.STANDARD, [claim(Verdict.INCONCLUSIVE), claim(Verdict.NOT_TESTED)], Gate.ESCALATE, Gate.ESCALATE),
        (Level.FORENSIC, [claim(Verdict.NOT_TESTED), claim(Verdict.VERIFIED, "data")], Gate.ESCALATE, Gate.ESCALATE),
        (Level.QUICK, [claim(Verdict.NOT_TESTED)], Gate.PASS, Gate.PASS),
        (Level.STANDARD, [claim(Verdict.NOT_TESTED), claim(Verdict.VERIFIED)], Gate.ESCALATE, Gate.PASS),
        (Level.STANDARD, [claim(Verdict.NOT_TESTED, headline=False), claim(Verdict.VERIFIED)], Gate.PASS, Gate.PASS),
        (Level.STANDARD, [claim(Verdict.NOT_TESTED, "code")], Gate.PASS, Gate.PASS),
        (Level.STANDARD, [claim(Verdict.REFUTED)], Gate.ESCALATE, Gate.CONDITIONAL_PASS),
        (Level.STANDARD, [claim(Verdict.REFUTED, headline=False)], Gate.ESCALATE, Gate.CONDITIONAL_PASS),
        (Level.STANDARD, [claim(Verdict.REFUTED, "data")], Gate.CONDITIONAL_PASS, Gate.CONDITIONAL_PASS),
    ],
)
def test_every_headline_must_be_verified_from_standard_up_and_no_result_refuted(level, claims, gate, in_format_1):
    checks = Checks(level=level, checks=EVERY_CATEGORY)
    assert [judge(DEFAULT, checks, [], claims, format_version=version).gate for version in (2, 1)] == [
        gate,
        in_format_1,
    ]


@pytest.mark.parametrize("level", Level)
def test_failing_tests_never_pass(level):
    checks = [*EVERY_CATEGORY, check("tests-failed", status="failed")]
    verdict = verdict_of(checks, [finding("tests-failed", "major")], level=level)
    assert (verdict.gate, verdict.reasons) == (Gate.ESCALATE, ["The repository's tests fail."])


@pytest.mark.parametrize(
    ("name", "severity", "level", "gate"),
    [
        ("leak", "critical", Level.STANDARD, Gate.ESCALATE),
        ("leak", "critical", Level.QUICK, Gate.PASS),
        ("leak", "major", Level.STANDARD, Gate.PASS),
        ("tests-failed", "major", Level.STANDARD, Gate.ESCALATE),
    ],
)
def test_a_skipped_check_bars_a_pass_where_its_failure_would(name, severity, level, gate):
    skipped = check(name, "security", "skipped", severity=severity)
    assert verdict_of([*EVERY_CATEGORY, skipped], level=level).gate == gate


@pytest.mark.parametrize("severity", Severity)
def test_a_skipped_check_costs_no_less_than_its_finding(severity):
    failed, skipped = (check("rule", status=status, severity=severity) for status in ("failed", "skipped"))
    others = scoring(20, out_of=20)
    assert verdict_of([*others, skipped]).score == verdict_of([*others, failed], [finding("rule", severity)]).score


def test_a_tolerance_above_the_policys_ceiling_escalates():
    assert verdict_of(EVERY_CATEGORY, tolerance=0.01).gate == Gate.PASS
    verdict = verdict_of(EVERY_CATEGORY, tolerance=0.05)
    assert verdict.gate == Gate.ESCALATE
    assert verdict.reasons == ["The audit allowed a tolerance of 5%, and this policy allows at most 1%."]


@pytest.mark.parametrize(
    ("status", "unmet"), [("failed", ["no-tests"]), ("skipped", ["no-tests"]), ("not_applicable", [])]
)
def test_the_minimal_standard_holds_as_far_as_it_was_assessed(status, unmet):
    verdict = verdict_of([*EVERY_CATEGORY, check("no-tests", status=status)])
    assert verdict.minimal_standard_unmet == unmet
    assert verdict.gate == (Gate.CONDITIONAL_PASS if unmet else Gate.PASS)


@pytest.mark.parametrize(
    ("score", "band"),
    [
        (24, "Narrative-only"),
        (25, "Runnable-by-author"),
        (50, "Partially auditable"),
        (70, "Reproducible with receipts"),
        (100, "Reproducible with receipts"),
    ],
)
def test_the_band_follows_the_score(score, band):
    assert verdict_of(scoring(score)).band == band


def test_a_quick_audit_reaches_at_most_the_third_band():
    assert verdict_of(GOLD, level=Level.QUICK).band == "Partially auditable"


def test_the_top_band_needs_every_part_of_the_gold_standard():
    assert verdict_of(GOLD, level=Level.FORENSIC).band == "Forensic-ready"
    verdict = verdict_of([*GOLD[1:], check("no-tests", status="failed")], level=Level.FORENSIC)
    assert (verdict.score, verdict.band) == (88, "Reproducible with receipts")
    assert verdict.gold_standard_unmet == ["no-tests", GOLD[0].name]


def test_another_policy_judges_the_same_evidence_by_its_own_weights():
    policy = DEFAULT.model_copy(update={"name": "safe", "weights": DEFAULT.weights | {"security": 105}})
    verdict = verdict_of(EVERY_CATEGORY, [finding("rule", "major", "security")], policy=policy)
    assert (verdict.policy, verdict.score) == ("safe", 73)


NAMES = st.sampled_from("abcdef")
FINDINGS = st.builds(finding, NAMES, st.sampled_from(Severity), st.sampled_from(CATEGORIES))
STATUSES = st.sampled_from(["passed", "failed", "skipped", "not_applicable"])
CHECKS = st.builds(check, NAMES, st.sampled_from(CATEGORIES), STATUSES)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.lists(CHECKS, max_size=12), st.lists(FINDINGS, max_size=8))
def test_every_lost_point_is_explained_whatever_the_order_of_findings(checks, findings):
    verdict = verdict_of(checks, findings)
    assert verdict == verdict_of(checks, findings[::-1])
    assert bool(verdict.reasons) == (verdict.gate != Gate.PASS)
    for category in verdict.categories:
        explained = sum(float(loss.split()[0]) for loss in category.losses)
        assert category.earned + explained == pytest.approx(category.weight, abs=0.05)
