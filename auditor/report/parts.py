"""What the terminal and the Markdown report both say."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from auditor.records.claims import ClaimVerdict, Verdict
from auditor.records.judgement import Judgement
from auditor.records.repo import Revision
from auditor.records.verdict import Finding
from auditor.wording import shorten

VERDICT_WORDS = {
    Verdict.REFUTED: "refuted",
    Verdict.INCONCLUSIVE: "inconclusive",
    Verdict.VERIFIED: "verified",
    Verdict.NOT_TESTED: "not tested",
    Verdict.NOT_APPLICABLE: "not applicable",
}


def subject(revision: Revision) -> str:
    commit = (revision.commit or "")[:10]
    state = {"commit": f"at {commit}", "worktree": f"(work tree{f' on {commit}' if commit else ''})"}
    return f"{revision.name} {state.get(revision.origin, '(plain folder)')}"


def place(finding: Finding) -> str | None:
    if finding.file is None:
        return None
    if finding.cell:
        return f"{finding.file}, cell {finding.cell}" + (f", line {finding.line}" if finding.line else "")
    return f"{finding.file}:{finding.line}" if finding.line else finding.file


def claim_tally(claims: Sequence[ClaimVerdict]) -> str:
    counts = Counter(claim.verdict for claim in claims)
    return ", ".join(f"{counts[verdict]} {word}" for verdict, word in VERDICT_WORDS.items() if counts[verdict])


def notes(finding: Finding, claims: Sequence[ClaimVerdict]) -> list[str]:
    """The lines under a finding: its details, the claims that it bears on, the evidence and the fix."""
    affected = [
        claim
        for claim in claims
        if (claim.claim_id in finding.claims or claim.evaluation in finding.evaluations)
        and claim.source != place(finding)
    ]
    lines = list(finding.notes)
    lines += [f'undermines {c.claim_id} "{shorten(c.claim_text, 50)}" ({c.source})' for c in affected[:2]]
    if finding.evidence_refs:
        lines.append(f"evidence: {', '.join(finding.evidence_refs)}")
    return [*lines, f"fix: {finding.fix}"]


def skipped_by_reason(judgement: Judgement) -> dict[str, list[str]]:
    """One cause often skips several checks."""
    skipped = defaultdict(list)
    for check in judgement.checks.checks:
        if check.status == "skipped":
            skipped[check.reason].append(check.name)
    return skipped
