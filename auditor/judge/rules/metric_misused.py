import math
from collections.abc import Iterator
from dataclasses import replace

from auditor.bundle import paths
from auditor.graph.metrics.confusions import is_mistaken_for
from auditor.judge.results.candidates import in_scope
from auditor.judge.results.units import POWERS, is_a_conversion, unit_claimed
from auditor.judge.results.verdict import ResultJudge
from auditor.judge.rules.interface import Hit, Result, Rule, examined, found, not_applicable, skipped
from auditor.judge.rules.unseen import gives_no_result, unseen, why_unread
from auditor.records.base import Level, Site
from auditor.records.claims import MetricStatement, Verdict
from auditor.records.evidence import Evidence
from auditor.records.metrics import HARNESS, Evaluation, MetricCall, ReportedValue
from auditor.records.verdict import Severity
from auditor.support.wording import count
from auditor.text.agreement import agrees, is_named_by, metric_title, metrics_meant, shown_like

_ASYMMETRIC = ("precision", "recall", "balanced_accuracy", "r2", "explained_variance", "mape")
_SCORES_FIX = "pass scores, as from predict_proba or decision_function"


def check(evidence: Evidence) -> Result:
    report = evidence.metrics
    evaluations = {evaluation.id: evaluation for evaluation in report.evaluations if evaluation.values}
    if not evaluations:
        if gives_no_result(evidence):
            return not_applicable("the run computes no metric")
        return unseen(evidence, "no prediction with labels was observed")
    hits = [
        hit
        for call in report.calls
        if call.evaluation in evaluations
        for hit in _wrong_arguments(call, evaluations[call.evaluation], evidence)
    ]
    hits += [
        hit for call in report.calls for hit in _wrong_total(call, evaluations.get(call.evaluation or ""), evidence)
    ]
    hits += [hit for value in report.reported for hit in _wrong_label(value, evidence)]
    hits += [hit for value in report.reported for hit in _mean_of_batches(value, evidence)]
    explained = {claim for hit in hits for claim in hit.claims}
    hits += [hit for hit in _wrong_claims(evidence) if explained.isdisjoint(hit.claims)]
    hits += _wrong_units(evidence)
    if not hits and (why := why_unread(evidence)):
        return skipped(why)
    return found(
        _one_a_line(hits), f"{examined(len(evaluations), 'evaluation')} and {count(len(report.calls), 'metric call')}"
    )


def _one_a_line(hits: list[Hit]) -> list[Hit]:
    merged: dict[str, Hit] = {}
    for hit in hits:
        first = merged.setdefault(str(hit.site), hit)
        claims, evaluations = sorted({*first.claims, *hit.claims}), sorted({*first.evaluations, *hit.evaluations})
        merged[str(hit.site)] = replace(first, claims=claims, evaluations=evaluations)
    return list(merged.values())


def _right_value(call: MetricCall, evaluation: Evaluation) -> float | None:
    averages = (call.average,) if call.average else (None, "binary")
    return next(
        (v.value for v in evaluation.values if v.metric == call.metric and v.average in averages and not v.class_label),
        None,
    )


def _wrong_arguments(call: MetricCall, evaluation: Evaluation, evidence: Evidence) -> Iterator[Hit]:
    right = _right_value(call, evaluation)
    if call.value is not None and right is not None and math.isclose(call.value, right, rel_tol=1e-6):
        return
    if call.swapped and _swap_matters(call, evaluation):
        effect = "precision and recall trade places" if call.value is None else f"it gives {call.value:.4g}"
        effect += "" if right is None else f" where the {metric_title(call.metric or '')} is {right:.4g}"
        message = f"{call.function} is given the predictions as the labels, so {effect}"
        fix = "pass the labels first and the predictions second"
    elif call.hard_labels and call.metric and call.value is not None:
        message = f"the {metric_title(call.metric)} of {call.value:.4g} is computed from predicted classes, not scores"
        message += "" if right is None else f"; the scores give {right:.4g}"
        fix = _SCORES_FIX
    else:
        return
    hit = Hit(message, call.site, evidence_refs=[f"{paths.PREDICTIONS}#{evaluation.id}"], fix=fix)
    yield hit if call.value is None else _undermining(hit, call.metric, call.value, evidence)


def _wrong_total(call: MetricCall, evaluation: Evaluation | None, evidence: Evidence) -> Iterator[Hit]:
    """A harness's task can name any function to add up its samples."""
    if call.function != HARNESS or call.value is None or evaluation is None:
        return
    # Of the exact matches, the last is the strict one.
    right = [value for value in evaluation.values if value.metric in ("accuracy", "exact_match")][-1:]
    for value in (each for each in right if not math.isclose(each.value, call.value, rel_tol=1e-6)):
        message = (
            f"{HARNESS} gives a total of {call.value:.4g}, "
            f"but the {metric_title(value.metric)} of its {evaluation.rows:,} samples is {value.value:.4g}"
        )
        refs, fix = [f"{paths.PREDICTIONS}#{evaluation.id}"], "give the task's metric `aggregation: mean`"
        yield _undermining(Hit(message, call.site, evidence_refs=refs, fix=fix), value.metric, call.value, evidence)


def _swap_matters(call: MetricCall, evaluation: Evaluation) -> bool:
    values = {(value.metric, value.average, value.class_label): value.value for value in evaluation.values}
    # The predictions of a perfect model are the labels, so nothing shows which of the two was passed.
    if evaluation.labels != "data" or values.get(("accuracy", None, None)) == 1:
        return False
    if call.is_report:
        precisions = ((key[1:], value) for key, value in values.items() if key[0] == "precision")
        return any(not math.isclose(value, values.get(("recall", *variant), value)) for variant, value in precisions)
    return call.metric in _ASYMMETRIC or (call.metric, call.average) == ("f1", "weighted")


def _wrong_label(value: ReportedValue, evidence: Evidence) -> Iterator[Hit]:
    said, metric = value.statement, value.equals_metric or ""
    if value.explained_by != "another-metric" or said.aside:
        return
    if not is_mistaken_for(said, metric, by_a_call=value.call is not None):
        return
    from_classes = (said.metric, metric) == ("roc_auc", "balanced_accuracy") and value.call is None
    curves = [c for c in evidence.metrics.calls if from_classes and c.hard_labels and c.evaluation == value.equals_in]
    what = "computed from predicted classes, not scores" if from_classes else f"the {metric_title(metric)}"
    hit = Hit(
        f"the reported {metric_title(said.metric)} of {said.written} is {what}",
        curves[-1].site if curves else value.site,
        _notes(said, value.recomputed, value.call, value.site),
        [paths.METRICS_REPORT],
        fix=_SCORES_FIX if from_classes else None,
    )
    yield _undermining(hit, said.metric, said.value, evidence, said)


def _mean_of_batches(value: ReportedValue, evidence: Evidence) -> Iterator[Hit]:
    said = value.statement
    is_unexplained = value.explained_by in ("nothing", "metric-call", "other-definition")
    if not is_unexplained or said.aside or said.split == "train" or said.iteration:
        return
    if value.origin or value.response in ("unchanged", "kept-offset"):
        return
    for evaluation in reversed(evidence.metrics.evaluations):
        means = evaluation.batch_means
        if means is None or evaluation.split == "train" or evaluation.workflow != value.workflow:
            continue
        if mean := next((each for each in means.values if is_named_by(said, each) and agrees(said, each.value)), None):
            title = metric_title(mean.metric)
            right = [each.value for each in evaluation.values if each.metric == mean.metric and not each.class_label]
            if evaluation.is_of_language and any(agrees(said, each) for each in right):
                return
            unit = "tokens" if evaluation.is_of_language else "rows"
            hit = Hit(
                f"the reported {title} of {said.written} is "
                f"{'from a' if evaluation.is_of_language else 'the plain'} mean of {means.batches:,} batches "
                f"of {means.smallest:,} to {means.largest:,} {unit}",
                value.site,
                [f"over all {evaluation.rows:,} rows it is {shown_like(said, each)}" for each in right],
                [f"{paths.PREDICTIONS}#{evaluation.id}"],
                fix=f"weight each batch by its number of {unit}",
            )
            yield _undermining(hit, said.metric, said.value, evidence, said)
            return


def _wrong_claims(evidence: Evidence) -> Iterator[Hit]:
    """The run may name a number rightly, or not at all, and the documents then give it another name."""
    judge = ResultJudge(evidence)
    for claim in evidence.claims:
        said = claim.statement
        if said is None or claim.owner != "ours" or claim.is_saved_output:
            continue
        calls = [
            call
            for call in evidence.metrics.calls
            if call.metric and call.value is not None
            if is_mistaken_for(said, call.metric, by_a_call=True) and agrees(said, call.value)
            if call.evaluation in judge.evaluations_as(claim, call.metric)
        ]
        # Code that did not run may give the number under its right name.
        if calls and (outcome := judge.outcome(claim)).verdict == Verdict.NOT_TESTED and outcome.why != "not-run":
            actual = metric_title(calls[0].metric or "")
            message = f"the claimed {metric_title(said.metric)} of {said.written} is the {actual}"
            yield Hit(message, claim.site, _notes(said, None, calls[0], claim.site), claims=[claim.claim_id])


def _wrong_units(evidence: Evidence) -> Iterator[Hit]:
    for claim in evidence.claims:
        said = claim.statement
        if said is None or said.metric not in POWERS or claim.owner != "ours" or not (unit := unit_claimed(claim)):
            continue
        giving = [
            (evaluation, value)
            for evaluation in in_scope(claim, evidence)
            for value in evaluation.values
            if is_named_by(said, value) and agrees(said, value.value)
        ]
        if not giving or not all(evaluation.rescaled_labels for evaluation, _ in giving):
            continue
        evaluation, value = giving[-1]
        factor = evaluation.label_change.unit if evaluation.label_change else None
        if evaluation.label_change and is_a_conversion(evaluation.label_change):
            continue
        yield Hit(
            f"the claimed {metric_title(said.metric)} of {said.written} is of rescaled labels, and not in {unit}",
            claim.site,
            [f"in the data's unit it is {value.value * factor ** POWERS[said.metric]:,.6g}"] if factor else [],
            [f"{paths.PREDICTIONS}#{evaluation.id}"],
            claims=[claim.claim_id],
            fix="take the labels and the predictions back to the data's scale before scoring them",
        )


def _notes(said: MetricStatement, right: float | None, call: MetricCall | None, site: Site | None) -> list[str]:
    notes = [] if right is None else [f"the {metric_title(said.metric)} is {shown_like(said, right)}"]
    if call and call.site and str(call.site) != str(site):
        notes.append(f"computed by {call.function} at {call.site}")
    return ["; ".join(notes)] if notes else []


def _undermining(
    hit: Hit, metric: str | None, number: float, evidence: Evidence, printed: MetricStatement | None = None
) -> Hit:
    """Only claims that repeat the wrong number are affected; the evaluation's other metrics stand."""
    claims = [
        claim
        for claim in evidence.claims
        if claim.statement and not claim.statement.aside and metric in metrics_meant(claim.statement)
        if agrees(claim.statement, number) or (printed and agrees(printed, claim.statement.value))
    ]
    outcomes = map(ResultJudge(evidence).outcome, claims)
    lucky = [name for outcome in outcomes if outcome.verdict == Verdict.VERIFIED for name in outcome.evaluations]
    return replace(hit, claims=[claim.claim_id for claim in claims], evaluations=lucky)


RULES = [
    Rule(
        name="metric-misused",
        title="Each metric is the one on its label",
        category="metrics",
        level=Level.STANDARD,
        severity=Severity.MAJOR,
        check=check,
        explanation="A number is another metric than its label says, as an MSE given as an RMSE, or the plain mean of "
        "unequal batches' scores; or an error on rescaled labels is claimed in the data's unit; or a metric was "
        "given its arguments the wrong way round, or predicted classes where it takes scores. A claim that repeats "
        "the number is not verified. A swap that does not change the value is no finding, nor is a match of so few "
        "digits that it may be chance.",
        fix="compute the metric that the label names, or name the one that is computed",
    )
]
