from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from auditor.bundle import paths
from auditor.judge.borne_out import claims_borne_out
from auditor.judge.headline import headline_claims
from auditor.judge.presented import is_untraced
from auditor.judge.results.reported import fabricated_values
from auditor.judge.rules.interface import Hit, Result, Rule, examined, found, not_applicable, passed, skipped
from auditor.judge.rules.unseen import gives_no_result, unseen, why_unread
from auditor.records.base import Level
from auditor.records.evidence import Evidence
from auditor.records.metrics import ReportedValue
from auditor.records.verdict import Severity
from auditor.support.wording import count
from auditor.text.agreement import agrees, metric_title, shown_like

_HOW = {
    "literal": "is a constant in the code",
    "random": "is a random draw",
    "padded": "is padded",
    "labels": "scores “predictions” that were made from the labels",
}


def check(evidence: Evidence) -> Result:
    if made_up := fabricated_values(evidence):
        return _failed(made_up, evidence)
    reported = [value for value in evidence.metrics.reported if not value.statement.aside]
    if why := why_unread(evidence):
        return skipped(why)
    if gives_no_result(evidence):
        return not_applicable("the run reports no metric, and none is claimed")
    if not reported and evidence.metrics.evaluations and evidence.ran_to_the_end:
        return not_applicable("the run's output was read, and it reports no metric")
    if not reported:
        return unseen(evidence, "no metric was found in the run's output")
    if untraced := list(filter(is_untraced, reported)):
        return skipped(
            f"{count(len(untraced), 'reported number')} could not be traced to observed predictions, "
            f"such as “{untraced[-1].text[:60]}”"
        )
    return passed(examined(len(reported), "reported number"))


def _failed(made_up: Iterable[ReportedValue], evidence: Evidence) -> Result:
    with_models = {each.workflow for each in evidence.training.fits}
    with_models |= {each.workflow for each in evidence.metrics.evaluations}
    borne_out = {claim.claim_id for claim, _ in claims_borne_out(evidence)}
    headlines = {claim.claim_id for claim in headline_claims(evidence.claims)}
    headlines_hold = bool(headlines) and headlines <= borne_out
    causes: dict[tuple[str, str], list[ReportedValue]] = defaultdict(list)
    apart: dict[str, list[ReportedValue]] = defaultdict(list)
    for value in made_up:
        # With no model beside it and no document that rests on it, nothing shows that it is passed off as a result.
        if headlines_hold and value.workflow not in with_models and borne_out.issuperset(_repeats([value], evidence)):
            apart[value.workflow].append(value)
        else:
            causes[str(value.origin.site if value.origin else value.site), value.statement.metric].append(value)
    hits = [_hit(values, evidence) for values in causes.values()]
    return replace(found([*hits, *map(_hit_apart, apart.values())]), escalates=bool(apart))


def _hit_apart(values: list[ReportedValue]) -> Hit:
    value = values[0]
    return Hit(
        _message(value),
        value.origin.site if value.origin else value.site,
        [f"its workflow has no model and makes up {count(len(values), 'number')}; no claimed result rests on it"],
        [paths.METRICS_REPORT],
        fix="compute it from predictions or, if it is sample data, leave its workflow out in mlaudit.yaml",
        basis="inferred",
    )


def _message(value: ReportedValue) -> str:
    said, origin = value.statement, value.origin
    how = _HOW[origin.kind] if origin else "is padded" if value.offset else "does not come from the predictions"
    return f"the reported {metric_title(said.metric)} of {said.written} {how}"


def _repeats(values: list[ReportedValue], evidence: Evidence) -> list[str]:
    return [
        claim.claim_id
        for claim in evidence.claims
        if claim.statement
        and claim.statement.metric == values[0].statement.metric
        and any(agrees(claim.statement, other.statement.value) for other in values)
    ]


def _hit(values: list[ReportedValue], evidence: Evidence) -> Hit:
    value = values[0]
    said, origin = value.statement, value.origin
    notes = []
    if value.recomputed is not None:
        notes.append(f"the predictions give {shown_like(said, value.recomputed)}")
    if value.response == "unchanged":
        notes.append("it stayed the same when the predictions were shuffled")
    elif value.offset:
        notes.append(f"it kept its offset of {value.offset:+.3g} when the predictions were shuffled")
    if origin and value.site and str(value.site) != str(origin.site):
        notes.append(f"reported at {value.site}")
    return Hit(
        _message(value),
        origin.site if origin else value.site,
        ["; ".join(notes)] if notes else [],
        [paths.METRICS_REPORT],
        evaluations=[name for other in values for name in filter(None, [*other.evaluations, other.equals_in])],
        claims=_repeats(values, evidence),
        basis="experiment" if value.response in ("unchanged", "kept-offset") else "observed",
    )


RULES = [
    Rule(
        name="metric-fabricated",
        title="Reported metrics come from predictions",
        category="metrics",
        level=Level.STANDARD,
        severity=Severity.CRITICAL,
        check=check,
        explanation="A metric that the run printed or saved is a constant, a random draw or a padded value. "
        "Each number is followed back through the code that ran. When one does not come from predictions alone, the "
        "workflows run once more with half of the predictions shuffled. A custom metric moves and is no finding; an "
        "invented one stays, or keeps its offset. Targets, baselines and quoted figures are exempt. A workflow "
        "with no model may only write sample data: if other workflows bear out every headline result, and no document "
        "repeats its numbers, it gets one major finding and the gate escalates.",
        fix="compute the metric from the model's predictions and report it unchanged",
    )
]
