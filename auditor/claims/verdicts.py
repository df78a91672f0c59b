"""The verdict on every claim, given the evidence and the findings."""

from collections.abc import Sequence
from dataclasses import replace

from auditor.claims.facts import judge_fact
from auditor.claims.outcome import Outcome
from auditor.claims.results import judge_result
from auditor.records.claims import Claim, ClaimVerdict, Verdict
from auditor.records.evidence import Evidence
from auditor.records.verdict import Finding


def judge_claim(claim: Claim, evidence: Evidence) -> Outcome:
    if claim.fact:
        return judge_fact(claim, claim.fact, evidence)
    if claim.claim_type == "metrics":
        return judge_result(claim, evidence)
    return Outcome(Verdict.NOT_TESTED, "nothing that was observed bears on it")


def decide(evidence: Evidence, findings: Sequence[Finding]) -> list[ClaimVerdict]:
    return [_record(claim, _undermined(_in_focus(claim, evidence), findings)) for claim in evidence.claims]


def _in_focus(claim: Claim, evidence: Evidence) -> Outcome:
    if evidence.repo.focus not in (None, claim.claim_type):
        return Outcome(Verdict.NOT_TESTED, f"the audit looked at the {evidence.repo.focus} alone")
    return _naming_stand_in(judge_claim(claim, evidence), claim, evidence)


def _naming_stand_in(outcome: Outcome, claim: Claim, evidence: Evidence) -> Outcome:
    stand_in = next((receipt.stand_in for receipt in evidence.workflows if receipt.stand_in), None)
    if not stand_in or outcome.verdict != Verdict.VERIFIED or claim.claim_type not in ("metrics", "data"):
        return outcome
    return replace(outcome, reason=f"{outcome.reason}; {stand_in} stood in for a file of another machine")


def _undermined(outcome: Outcome, findings: Sequence[Finding]) -> Outcome:
    """Where several evaluations give the claimed number, a fault in any of them may be the one it is from."""
    faults = [finding for finding in findings if set(finding.evaluations) & set(outcome.evaluations)]
    if outcome.verdict != Verdict.VERIFIED or not faults:
        return outcome
    reason = f"{outcome.reason}, but a finding of {faults[0].rule} undermines it"
    return replace(outcome, verdict=Verdict.INCONCLUSIVE, reason=reason)


def _record(claim: Claim, outcome: Outcome) -> ClaimVerdict:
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
    )
