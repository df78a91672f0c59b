"""The cover of an audit's page: docs/audit_report.html."""

from collections import Counter

from auditor.records.base import Level
from auditor.records.claims import Verdict
from auditor.records.judgement import Judgement
from auditor.records.verdict import Gate, Severity
from auditor.report import outline, parts
from auditor.report.blocks import Code, Inline, Reference, Strong, Tone, joined, prose
from auditor.report.dossier import Dossier
from auditor.report.page import Cover, Tile, render_page
from auditor.report.sections.common import SEVERITY_TONES, gate_badge
from auditor.report.sections.findings import finding_anchor
from auditor.wording import count

_MEANINGS = {
    Gate.PASS: "The repository meets the policy at this level.",
    Gate.CONDITIONAL_PASS: "The repository passes, with shortcomings that should be mended.",
    Gate.ESCALATE: "The evidence does not settle it. A person must review this audit.",
    Gate.FAIL: "The repository does not meet the policy. Do not rely on it as it stands.",
}
_WHATEVER_THE_SCORE = "A critical finding fails the audit, whatever the score."
_MOST_REASONS = 5


def render_html(dossier: Dossier) -> str:
    footer: Inline = [
        "Made by mlaudit from audit ",
        Code(dossier.chain.audit_id),
        ". This page runs no script and fetches nothing.",
    ]
    return render_page(_cover(dossier), outline.sections(dossier, outline.PAGE), footer)


def _cover(dossier: Dossier) -> Cover:
    judgement, revision = dossier.judgement, dossier.evidence.repo.revision
    verdict, focus = judgement.verdict, judgement.checks.focus
    commit = Code(revision.commit[:10]) if revision.commit else None
    origin: dict[str, Inline] = {
        "commit": ["Commit ", commit],
        "worktree": ["Work tree", [" on ", commit] if commit else None],
    }
    critical = _critical(judgement)
    reasons = critical or [prose(reason) for reason in dossier.reasons]
    more = [f"And {len(reasons) - _MOST_REASONS} more."] if len(reasons) > _MOST_REASONS else []
    return Cover(
        kind=f"{verdict.level.capitalize()} audit" + (f" of {focus} alone" if focus else ""),
        title=revision.name,
        subtitle=joined(
            [origin.get(revision.origin, "Plain folder"), dossier.chain.created[:10], f"Policy {verdict.policy}"], " · "
        ),
        outcome=gate_badge(dossier.gate),
        meaning=_WHATEVER_THE_SCORE if critical else _MEANINGS[dossier.gate],
        reasons=[*reasons[:_MOST_REASONS], *more],
        score=verdict.score,
        score_name=verdict.band,
        tiles=[_claims(judgement), _findings(judgement), _checks(judgement), _not_checked(judgement)],
        notices=_notices(dossier),
    )


def _critical(judgement: Judgement) -> list[Inline]:
    """A critical finding in its own words says more than its rule's name."""
    return [
        [Reference(finding.rule, finding_anchor(index)), ": ", prose(finding.message)]
        for index, finding in enumerate(judgement.findings)
        if finding.severity == Severity.CRITICAL and not finding.waiver
    ]


def _notices(dossier: Dossier) -> list[Inline]:
    judgement, recorded = dossier.judgement, dossier.judgement.verdict
    notices: list[Inline] = []
    if focus := parts.focus_notice(judgement):
        notices.append(Strong(focus))
    if recorded.level == Level.QUICK:
        notices.append("A quick audit runs no workflow, so it confirms no claimed result.")
    if applied := sum(waiver.status == "applied" for waiver in recorded.waivers):
        notices.append(["This gate rests on ", Reference(count(applied, "waiver"), "waivers"), "."])
    if judgement.baseline:
        notices.append([Reference("Findings", "since-the-baseline"), f": {parts.baseline_tally(judgement.baseline)}."])
    if dossier.gate != recorded.gate:
        notices.append(f"The signed gate is {recorded.gate}. The verifier's own policy is stricter.")
    if dossier.verified:
        notices.append(
            f"The bundle was verified when this page was exported. It is signed by {parts.signer(dossier.chain)}."
        )
    return notices


def _claims(judgement: Judgement) -> Tile:
    claims = [claim for claim in judgement.claims if claim.verdict != Verdict.NOT_APPLICABLE]
    verdicts = Counter(claim.verdict for claim in claims)
    if not claims:
        return Tile("Claims verified", "None", "no checkable claim was found", "claim-verdicts")
    all_verified = verdicts[Verdict.VERIFIED] == len(claims)
    tone: Tone = "bad" if verdicts[Verdict.REFUTED] else "good" if all_verified else "warn"
    detail = parts.claim_tally([claim for claim in claims if claim.verdict != Verdict.VERIFIED]) or "every one holds"
    return Tile("Claims verified", f"{verdicts[Verdict.VERIFIED]} of {len(claims)}", detail, "claim-verdicts", tone)


def _findings(judgement: Judgement) -> Tile:
    standing = parts.standing(judgement.findings)
    severities = Counter(finding.severity for finding in standing)
    tally = [f"{severities[severity]} {severity}" for severity in Severity if severities[severity]]
    if waived := len(judgement.findings) - len(standing):
        tally.append(f"{waived} more waived" if standing else f"{waived} waived")
    tone: Tone = next((SEVERITY_TONES[severity] for severity in Severity if severities[severity]), "good")
    return Tile("Findings", str(len(standing)), ", ".join(tally) or "in the checks that were made", "findings", tone)


def _checks(judgement: Judgement) -> Tile:
    statuses = Counter(check.status for check in judgement.checks.checks if check.status != "not_applicable")
    detail = ", ".join(f"{statuses[status]} {status}" for status in ("failed", "skipped") if statuses[status])
    value = f"{statuses['passed']} of {statuses.total()}"
    return Tile("Checks passed", value, detail or "all that apply", "score-by-category", "warn" if detail else "good")


def _not_checked(judgement: Judgement) -> Tile:
    skipped = sum(check.status == "skipped" for check in judgement.checks.checks)
    areas = len(judgement.checks.not_assessed)
    said = [f"{count(skipped, 'check')} skipped"] * bool(skipped) + [f"{count(areas, 'area')} not assessed"] * bool(
        areas
    )
    detail = ", ".join(said) or "nothing was left out"
    return Tile("Not checked", str(skipped + areas), detail, "residual-risk", "warn" if skipped else "muted")
