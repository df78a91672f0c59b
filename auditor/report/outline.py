"""Which sections each report has, and in what order."""

from collections.abc import Callable, Sequence

from auditor.records.base import Focus
from auditor.report.blocks import Section
from auditor.report.dossier import Dossier
from auditor.report.sections import code, data, findings, lineage, metrics, run, training, verdict

Outline = Sequence[Callable[[Dossier], Section]]

_CONCLUSIONS = (findings.baseline, findings.claims, findings.findings, findings.waivers)
_RESULTS = (data.data, training.training, metrics.metrics, metrics.reruns)
_NEXT_STEPS = (verdict.residual_risk, verdict.remediation)

# In the order of the audit, as an auditor's file is.
DOCUMENT: Outline = (
    *(run.scope, verdict.verdict, *_CONCLUSIONS, run.environment, run.execution, code.code_candidates),
    *(*_RESULTS, lineage.lineage, run.security, *_NEXT_STEPS, run.evidence_index),
)
# With what a manager needs first.
PAGE: Outline = (
    *(verdict.score, *_CONCLUSIONS, *_NEXT_STEPS, lineage.lineage, *_RESULTS),
    *(run.execution, code.code_candidates, run.environment, run.security, run.scope, run.evidence_index),
)
# For a pull request.
SUMMARY: Outline = (verdict.verdict, *_CONCLUSIONS, verdict.residual_risk)

# A section that is not named here is in every report.
_IN_FOCUS: dict[Callable[[Dossier], Section], Sequence[Focus]] = {
    data.data: ["data"],
    training.training: ["training"],
    metrics.metrics: ["metrics"],
    metrics.reruns: ["training", "metrics"],
    lineage.lineage: ["training", "metrics"],
    code.code_candidates: [],
    run.security: [],
}


def sections(dossier: Dossier, outline: Outline) -> list[Section]:
    focus = dossier.judgement.checks.focus
    return [section(dossier) for section in outline if focus is None or focus in _IN_FOCUS.get(section, [focus])]
