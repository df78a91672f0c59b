"""The verdict on every claim, given the evidence and the findings."""

from collections.abc import Sequence
from dataclasses import replace

from auditor.claims.facts import judge_fact
from auditor.claims.headline import presented
from auditor.claims.outcome import Doubt, Outcome, untested
from auditor.claims.results import judge_result
from auditor.records.claims import Claim, ClaimVerdict, LinkName, Verdict
from auditor.records.evidence import Evidence
from auditor.records.verdict import Check, Finding

_LINKS_OF_RULES: dict[str, LinkName] = {
    "test-resampled": "whole",
    "challenge-failed": "held_out",
    "seed-sensitive": "repeated",
}


def judge_claim(claim: Claim, evidence: Evidence) -> Outcome:
    if claim.fact:
        return judge_fact(claim, claim.fact, evidence)
    if claim.claim_type == "metrics":
        return judge_result(claim, evidence)
    return Outcome(Verdict.NOT_TESTED, "nothing that was observed bears on it")


def decide(evidence: Evidence, checks: Sequence[Check], findings: Sequence[Finding]) -> list[ClaimVerdict]:
    outcomes = ((claim, _in_focus(claim, evidence)) for claim in evidence.claims)
    verdicts = [_record(claim, _undermined(outcome, checks, findings)) for claim, outcome in outcomes]
    return presented(verdicts, evidence.claims)


def _in_focus(claim: Claim, evidence: Evidence) -> Outcome:
    if evidence.repo.focus not in (None, claim.claim_type) and claim.owner != "other":
        return untested("not-run", f"the audit looked at the {evidence.repo.focus} alone")
    return _naming_stand_in(judge_claim(claim, evidence), claim, evidence)


def _naming_stand_in(outcome: Outcome, claim: Claim, evidence: Evidence) -> Outcome:
    stand_in = next((receipt.stand_in for receipt in evidence.workflows if receipt.stand_in), None)
    if not stand_in or outcome.verdict != Verdict.VERIFIED or claim.claim_type not in ("metrics", "data"):
        return outcome
    return replace(outcome, reason=f"{outcome.reason}; {stand_in} stood in for a file of another machine")


def _undermined(outcome: Outcome, checks: Sequence[Check], findings: Sequence[Finding]) -> Outcome:
    """Where several evaluations give the claimed number, a fault in any of them may be the one it is from."""
    rests_on = set(outcome.evaluations)
    doubts = [
        Doubt(_link_broken_by(finding), "undermined", f"a finding of {finding.rule} undermines it", "broken")
        for finding in findings
        if rests_on & set(finding.evaluations)
    ]
    doubts += [
        Doubt("held_out", "not-held-out", f"the check {check.name} could not look at those rows")
        for check in checks
        if rests_on & set(check.unexamined)
    ]
    return outcome.doubted(doubts)


def _link_broken_by(finding: Finding) -> LinkName:
    return _LINKS_OF_RULES.get(finding.rule, "held_out" if finding.category == "data" else "computed")


def _record(claim: Claim, outcome: Outcome) -> ClaimVerdict:
    is_result = claim.claim_type == "metrics"
    return ClaimVerdict(
        claim_id=claim.claim_id,
        claim_text=claim.claim_text,
        claim_type=claim.claim_type,
        source=claim.source,
        expected_evidence=claim.expected_evidence,
        verdict=outcome.verdict,
        reason=outcome.reason,
        evidence_refs=list(outcome.refs),
        metric=claim.statement.metric if claim.statement else None,
        claimed=claim.statement.value if claim.statement else None,
        observed=outcome.observed,
        evaluation=next(iter(outcome.evaluations), None),
        why=outcome.why if is_result else None,
        links=dict(outcome.links) if is_result else {},
    )
