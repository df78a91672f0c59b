"""Gives findings a policy's severities, and sets aside what it waives."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from fnmatch import fnmatchcase

from auditor.policy.model import UNWAIVABLE, Policy
from auditor.records.verdict import Check, Finding, Severity, Waiver, WaiverUse


@dataclass(frozen=True)
class Assessment:
    findings: list[Finding]  # All of them, the worst first and the waived last.
    checks: list[Check]  # One whose failure is waived earns nothing and costs nothing.
    waivers: list[WaiverUse]

    @property
    def counted(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.waiver is None]


def assess(policy: Policy, checks: Sequence[Check], findings: Sequence[Finding], day: date) -> Assessment:
    """Whatever another policy made of `findings` is undone first."""
    waivers = [Waiver(**waiver.model_dump()) for waiver in policy.waivers]
    live = [waiver for waiver in waivers if day <= waiver.expires and waiver.rule not in UNWAIVABLE]
    assessed = sorted(
        (_assessed(finding, policy, live) for finding in findings),
        key=lambda finding: (finding.waiver is not None, list(Severity).index(finding.severity)),
    )
    lifted = {check.name: waiver for check in checks if (waiver := _lifting(check, assessed, live))}
    uses = []
    for waiver in waivers:
        covered = sum(1 + finding.more for finding in assessed if finding.waiver is waiver)
        is_used = covered or lifted.get(waiver.rule) is waiver
        uses.append(
            WaiverUse(
                **waiver.model_dump(),
                status="expired" if day > waiver.expires else "applied" if is_used else "unused",
                findings=covered,
            )
        )
    set_aside = {"status": "not_applicable", "escalates": False}
    return Assessment(assessed, [c.model_copy(update=set_aside) if c.name in lifted else c for c in checks], uses)


def _assessed(finding: Finding, policy: Policy, waivers: Sequence[Waiver]) -> Finding:
    own = finding.rule_severity or finding.severity
    severity = policy.severities.get(finding.rule, own)
    return finding.model_copy(
        update={
            "severity": severity,
            "rule_severity": None if severity == own else own,
            "waiver": next((waiver for waiver in waivers if _covers(waiver, finding)), None),
        }
    )


def _covers(waiver: Waiver, finding: Finding) -> bool:
    if waiver.rule != finding.rule or waiver.file is None:
        return waiver.rule == finding.rule
    # The findings that this one stands for may be in any file.
    if finding.file is None or finding.more:
        return False
    pattern = waiver.file.removeprefix("./").rstrip("/")
    return finding.file == pattern or fnmatchcase(finding.file, pattern) or fnmatchcase(finding.file, f"{pattern}/*")


def _lifting(check: Check, findings: Sequence[Finding], waivers: Sequence[Waiver]) -> Waiver | None:
    """Only a failure can be waived: a check that was skipped stays so."""
    if check.status != "failed":
        return None
    if own := [finding for finding in findings if finding.rule == check.name]:
        return own[0].waiver if all(finding.waiver for finding in own) else None
    return next((waiver for waiver in waivers if waiver.rule == check.name and waiver.file is None), None)
