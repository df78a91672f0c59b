"""The twelve ways in which generated or hurried ML code misleads, each with what this audit found of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from auditor.records.verdict import Check, Finding

State = Literal["found", "clear", "partly checked", "not checked", "not applicable", "not assessed"]

LINES = {
    "Nonexistent packages or methods": "unknown-package unknown-symbol undeclared-import",
    "Fake paths and phantom outputs": "phantom-path undocumented-input",
    "Dead training loops": "dead-training",
    "Pseudo-implementations": "stub-in-critical-path vacuous-test synthetic-data metric-fabricated",
    "Comments that over-claim": "overclaim",
    "Broken evaluation": "eval-on-train metric-misused test-resampled preprocessing-skew no-better-than-baseline "
    "challenge-failed fixed-formula",
    "Silent leakage": "leak-overlap leak-preprocessing leak-selection leak-group leak-temporal leak-target",
    "Notebook state illusions": "stale-notebook",
    "Inconsistent experiment records": "metric-mismatch config-mismatch data-mismatch rerun-mismatch unseeded "
    "seed-sensitive",
    "Stale artifacts": "stale-artifact checkpoint-mismatch untested-fit",
    "Suspect dependencies": "suspicious-package vulnerable-dependency unpinned-dependency install-failed unsafe-pickle",
    "Missing human receipts": "documented-commands no-tests notebook-only-path data-manifest run-manifest "
    "frozen-predictions output-digests",
}


@dataclass(frozen=True)
class Line:
    title: str
    state: State
    rules: list[str]  # Those that the state rests on.


def checklist(checks: Sequence[Check], findings: Sequence[Finding]) -> list[Line]:
    """A rule that does not exist, or is above the audit's level, made no check."""
    statuses = {check.name: check.status for check in checks} | {finding.rule: "failed" for finding in findings}
    lines = []
    for title, names in LINES.items():
        failed, passed, skipped, idle = (
            [name for name in names.split() if statuses.get(name) == status]
            for status in ("failed", "passed", "skipped", "not_applicable")
        )
        if failed:
            lines.append(Line(title, "found", failed))
        elif skipped:
            lines.append(Line(title, "partly checked" if passed else "not checked", skipped))
        elif passed:
            lines.append(Line(title, "clear", passed))
        else:
            lines.append(Line(title, "not applicable" if idle else "not assessed", idle))
    return lines
