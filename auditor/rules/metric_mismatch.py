from auditor.claims.agreement import metric_title
from auditor.claims.outcome import Outcome
from auditor.claims.results import judge_result
from auditor.records.base import Level
from auditor.records.claims import Claim, Verdict
from auditor.records.evidence import Evidence
from auditor.records.metrics import METRICS
from auditor.records.verdict import Severity
from auditor.rules.interface import Hit, Result, Rule, found, not_applicable, skipped

# A saved result that differs is stale rather than claimed.


def check(evidence: Evidence) -> Result:
    claims = [claim for claim in evidence.claims if claim.claim_type == "metrics" and not claim.is_saved_output]
    judged = [(claim, judge_result(claim, evidence)) for claim in claims]
    verdicts = {outcome.verdict for _, outcome in judged} - {Verdict.NOT_APPLICABLE}
    if not verdicts:
        return not_applicable("the repository claims no result")
    if not verdicts & {Verdict.VERIFIED, Verdict.REFUTED}:
        reason = next(outcome.reason for _, outcome in judged if outcome.verdict != Verdict.NOT_APPLICABLE)
        return skipped(f"no claimed result could be decided: {reason}")
    return found(_hit(claim, outcome) for claim, outcome in judged if outcome.verdict == Verdict.REFUTED)


def _hit(claim: Claim, outcome: Outcome) -> Hit:
    said = claim.statement
    assert said is not None and outcome.observed is not None
    higher_is_better = said.metric not in METRICS or METRICS[said.metric].higher_is_better
    claimed = said.value if said.upper is None or higher_is_better else said.upper
    understates = (outcome.observed > claimed) == higher_is_better
    return Hit(
        f"the claimed {metric_title(said.metric)} is {said.written}, but {outcome.reason}",
        claim.site,
        notes=["the claim understates the result"] if understates else [],
        evidence_refs=outcome.refs[:1],
        claims=[claim.claim_id],
        severity=Severity.MAJOR if understates else None,
    )


RULES = [
    Rule(
        name="metric-mismatch",
        title="Claimed results match the recomputed ones",
        category="metrics",
        level=Level.STANDARD,
        severity=Severity.CRITICAL,
        check=check,
        yields_to=["metric-fabricated"],
        explanation="A claimed value differs from the one recomputed from the frozen predictions, beyond its "
        "rounding and the declared tolerance. It is major when the claim understates the result.",
        fix="state the number that this commit produces, or commit the code that produces the claimed one",
    )
]
