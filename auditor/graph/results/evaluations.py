"""Gives each set of predictions its labels, and makes it an evaluation."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from auditor.graph.metrics.frozen import Frozen
from auditor.graph.models.fits import Fits
from auditor.graph.networks import holdouts
from auditor.graph.networks.batch_means import batch_means
from auditor.graph.networks.labels import labels_beside, scaled_labels
from auditor.graph.results import scoring
from auditor.graph.results.draft import EvaluationDraft, LabelSource
from auditor.graph.results.folds import carried_cross_validations, hand_written_cross_validations
from auditor.graph.results.freezing import freeze, task_of
from auditor.graph.results.options import with_options
from auditor.graph.results.placing import place
from auditor.graph.results.predictions import Predictions, Trial, gather
from auditor.graph.results.scoring import Tie
from auditor.graph.rows.identity import Rows, RowTracker
from auditor.graph.rows.labels import LabelFinder
from auditor.graph.rows.relations import follows, unique
from auditor.graph.trace import events
from auditor.graph.trace.reader import Array, Trace
from auditor.records.metrics import BY_HAND, CALIBRATED, Evaluation, MetricCall, Task
from auditor.support.files import sha256_bytes

MOST_EVALUATIONS = 500


@dataclass(frozen=True)
class Evaluations:
    """The evaluations have no values yet: those are recomputed from the frozen file."""

    evaluations: list[Evaluation]
    frozen: list[Frozen]
    calls: list[MetricCall]
    dropped: int  # Not counting the looks that a training takes on its way, which are no results.
    trials: dict[str, list[Trial]]
    made_by: dict[int | str, list[str]]  # By the time of a library's cross-validation, or by the id of a pair.
    texts: dict[str, list[events.ScoredText]]  # For each of a language model.


def evaluate(trace: Trace, tracker: RowTracker, fits: Fits) -> Evaluations:
    gathered = gather(trace, tracker, fits)
    ties = scoring.tie_calls(trace, fits, gathered)
    finder = LabelFinder(trace, tracker)
    drafts: list[EvaluationDraft] = []
    predicted = unique(np.concatenate([np.empty(0, "int64"), *(each.rows.ids for each in gathered)]))
    for predictions in gathered:
        own_ties = [tie for tie in ties if tie.predictions is predictions]
        draft = _labelled(predictions, [tie for tie in own_ties if not tie.derivation], finder)
        if draft.task == "clustering" and not own_ties and _is_of_its_fit(predictions):
            continue  # Clusters that are not scored serve a plot or a feature.
        place(draft, tracker, predicted)
        unscaled = _complete_network(draft, trace, tracker, finder) if predictions.batches else []
        derived = _derived(draft, [tie for tie in own_ties if tie.derivation], finder)
        drafts += [draft, *(derived or unscaled)]
    drafts += carried_cross_validations(drafts, tracker)
    drafts += hand_written_cross_validations(drafts)
    drafts = [draft for draft in drafts if not draft.absorbed]

    # Where there are too many, the likeliest results are those that the repository scored, and each line's last.
    later = _later_turns(drafts)
    ranked = sorted(enumerate(drafts), key=lambda pair: (*_promise(pair[1]), -later[pair[0]], pair[0]))
    kept = [draft for _, draft in sorted(ranked[-MOST_EVALUATIONS:], key=lambda pair: pair[0])]
    frozen = [_frozen(draft, trace, finder).named(f"E{n}") for n, draft in enumerate(kept, 1)]
    owners = {id(tie): f"E{number}" for number, draft in enumerate(kept, 1) for tie in draft.ties}
    made_by: dict[int | str, list[str]] = defaultdict(list)
    for number, draft in enumerate(kept, 1):
        unseen = draft.predictions.unseen
        made_by[unseen.pair if unseen else draft.predictions.event.time].append(f"E{number}")
    return Evaluations(
        [_record(draft, stored, fits, finder) for draft, stored in zip(kept, frozen, strict=True)],
        frozen,
        [_call(tie, owners.get(id(tie))) for tie in ties],
        sum(not draft.is_interim for _, draft in ranked[:-MOST_EVALUATIONS]),
        {f"E{number}": draft.predictions.trials for number, draft in enumerate(kept, 1)},
        made_by,
        {f"E{n}": batches.texts for n, d in enumerate(kept, 1) if (batches := d.predictions.batches) and batches.texts},
    )


def _frozen(draft: EvaluationDraft, trace: Trace, finder: LabelFinder) -> Frozen:
    frozen, rows = freeze(draft.predictions, draft.task, trace.texts), draft.predictions.rows
    if draft.task == "regression" and draft.predictions.trials:
        predictors = draft.predictions.trials[0].test_table.width
        frozen = replace(frozen, spec=frozen.spec.model_copy(update={"predictors": predictors}))
    return with_options(frozen, draft.ties or draft.ties_of_folds, trace, lambda table: finder.from_data(table, rows))


def _is_of_its_fit(predictions: Predictions) -> bool:
    return predictions.fit is not None and predictions.fit.site == predictions.event.site


def _promise(draft: EvaluationDraft) -> tuple[bool, ...]:
    return not draft.is_interim, bool(draft.ties), draft.labels != "none"


def _later_turns(drafts: list[EvaluationDraft]) -> list[int]:
    """For each, how many more its line made."""
    turns: dict[str, Iterator[int]] = defaultdict(itertools.count)
    return [next(turns[str(draft.predictions.event.site)]) for draft in reversed(drafts)][::-1]


def _labelled(predictions: Predictions, ties: list[Tie], finder: LabelFinder) -> EvaluationDraft:
    draft = EvaluationDraft(predictions, task_of(predictions), "data", ties)
    if predictions.labels is not None:
        draft.labels = "script" if predictions.unseen and not predictions.unseen.from_data else "data"
        return draft
    given = [tie.truth for tie in ties if tie.truth and tie.method == "predict"]
    given += [tie.truth for tie in ties if tie.truth and tie.truth.width == 1 and _fits_classes(tie, predictions)]
    predictions.labels = finder.own_labels(predictions.fit, predictions.rows)
    if predictions.labels is None:
        anchored = next((truth for truth in given if finder.from_data(truth, predictions.rows)), None)
        chosen = anchored or next(iter(given), None)
        predictions.labels = chosen.cells if chosen else None
        draft.labels = "data" if anchored else "script" if chosen else "none"
    if draft.task in ("other", "clustering") and any(tie.call.name in scoring.CLASSIFICATION for tie in ties):
        draft.task = "classification"
    elif draft.task == "other" and any(tie.call.name in scoring.CLUSTERING for tie in ties):
        draft.task = "clustering"
    return draft


def _complete_network(
    draft: EvaluationDraft, trace: Trace, tracker: RowTracker, finder: LabelFinder
) -> list[EvaluationDraft]:
    """Finds its labels and its doubts. For a regression on scaled labels, gives one in the data's own units too."""
    predictions, fit, rows = draft.predictions, draft.predictions.fit, draft.predictions.rows
    batches = predictions.batches
    assert batches is not None
    draft.whole &= batches.whole
    if draft.task == "language":
        draft.labels = "script"  # Its text is sought in the data's files only for a supplied model.
        draft.role = "train" if draft.role == "train" else "unknown"
        return []
    draft.doubt = holdouts.doubt(tracker, fit, rows) if fit and draft.role != "train" else None
    scaled = scaled_labels(trace, tracker, fit, rows) if fit and draft.task == "regression" else None
    if scaled:
        predictions.labels, draft.labels = scaled.slope * scaled.values + scaled.intercept, "data"
        output = (predictions.outputs["predict"] - scaled.intercept) / scaled.slope
        unscaled = replace(predictions, outputs={"predict": output}, labels=scaled.values)
        return [replace(draft, predictions=unscaled, ties=[], derivation="rescaled")]
    if draft.labels != "data" and (given := trace.table(batches.labels)):
        # Where no loading was seen, a data set's own labels are as near to the data as one gets.
        is_data = finder.from_data(given, rows) or (batches.from_loader and not _is_from_a_file(rows, tracker))
        predictions.labels, draft.labels = given.cells, "data" if is_data else "script"
    elif draft.labels == "none" and not (fit and fit.labels):
        predictions.labels = labels_beside(tracker, rows, predictions.classes)
        draft.labels = "none" if predictions.labels is None else "data"
    return []


def _is_from_a_file(rows: Rows, tracker: RowTracker) -> bool:
    return any(np.isin(rows.ids, held.ids).any() for _, held in tracker.distinct_loads)


def _fits_classes(tie: Tie, predictions: Predictions) -> bool:
    """A curve for one class is given that class's indicator, which is not the labels."""
    labels = tie.truth.vector if tie.truth else None
    classes = predictions.classes
    return labels is not None and classes is not None and np.array_equal(unique(labels), np.sort(classes))


def _derived(base: EvaluationDraft, ties: list[Tie], finder: LabelFinder) -> list[EvaluationDraft]:
    """An evaluation of its own for each way in which the repository reworked the output before scoring it."""
    drafts: dict[Any, EvaluationDraft] = {}
    calibrated = {tie.call.estimate for tie in ties if _needs_its_own_scores(base, tie)}
    for tie in ties:
        if tie.call.estimate in calibrated and tie.call.name in scoring.FROM_SCORES and tie.estimate is not None:
            drafts.setdefault(tie.call.estimate, _calibrated(base, tie.estimate)).ties.append(tie)
            continue
        if (
            tie.truth is None
            or tie.truth.vector is None
            or tie.estimate is None
            or tie.call.name in scoring.FROM_SCORES
        ):
            base.ties.append(tie)
            continue
        task: Task = "regression" if tie.call.name in scoring.REGRESSION else "classification"
        key = (tie.call.truth, tie.call.estimate, task)
        if key not in drafts:
            own = base.predictions.labels if base.labels == "data" else None
            if own is not None and own.shape[1] == 1:
                anchored = follows(own[:, 0], tie.truth.vector)
            else:
                anchored = finder.from_data(tie.truth, base.predictions.rows)
            predictions = replace(
                base.predictions, outputs={"predict": tie.estimate}, classes=None, labels=tie.truth.cells
            )
            labels: LabelSource = "data" if anchored else "script"
            drafts[key] = EvaluationDraft(
                predictions, task, labels, [], base.role, base.whole, tie.derivation, base.doubt
            )
        drafts[key].ties.append(tie)
    return list(drafts.values())


def _needs_its_own_scores(base: EvaluationDraft, tie: Tie) -> bool:
    """Whether a metric of scores was given probabilities for which the model's own give another value."""
    classes, output = base.predictions.classes, base.predictions.outputs.get(tie.method)
    if tie.derivation != "rescaled" or tie.call.name not in scoring.FROM_SCORES or tie.estimate is None:
        return False
    if classes is None or len(classes) != 2 or output is None or not 0 <= tie.estimate.min() <= tie.estimate.max() <= 1:
        return False
    own, given = output[:, -1], tie.estimate[:, 0]
    is_rising = given[own.argmax()] > given[own.argmin()]
    joins_ranks = len(unique(given)) < len(unique(own))
    return bool(is_rising and (joins_ranks or tie.call.name in ("log_loss", "brier_score_loss")))


def _calibrated(base: EvaluationDraft, positive: Array) -> EvaluationDraft:
    predictions = replace(base.predictions, outputs={"predict_proba": np.hstack([1 - positive, positive])})
    return replace(base, predictions=predictions, ties=[], derivation=CALIBRATED)


def _record(draft: EvaluationDraft, frozen: Frozen, fits: Fits, finder: LabelFinder) -> Evaluation:
    predictions, event = draft.predictions, draft.predictions.event
    batches = event.batches if isinstance(event, events.Predicted) else None
    is_final = predictions.batches and not draft.is_interim and draft.labels != "none"
    change = finder.change_of(frozen.truth[:, 0], predictions.rows) if draft.task == "regression" else None
    sizes = batches.sizes if batches and is_final else predictions.unseen.sizes if predictions.unseen else []
    return Evaluation(
        id=frozen.spec.evaluation,
        estimator=predictions.estimator,
        model_seen=predictions.unseen is None,
        fit=fits.id_of(predictions.fit) if predictions.fit else None,
        state=event.state if isinstance(event, events.Predicted) and predictions.fold is None else None,
        step=predictions.batches.step if predictions.batches else None,
        interim=draft.is_interim,
        training_layers=batches.training_layers if batches else [],
        carried=draft.carried,
        batch_means=batch_means(frozen, sizes) if sizes and predictions.fold is None else None,
        doubt=draft.doubt,
        split=draft.role,
        rows=len(predictions.rows),
        rows_digest=sha256_bytes(np.sort(predictions.rows.ids).tobytes())[:16],
        fitted_rows=predictions.fitted_rows,
        whole=draft.whole,
        folds=0 if predictions.fold is None else len(unique(predictions.fold)),
        classes=len(frozen.spec.classes) or None,
        labels=draft.labels,
        rescaled_labels=change is not None and change.kind != "clipped",
        label_change=change,
        derivation=draft.derivation,
        predictions_sha256=frozen.digest(),
        workflow=event.workflow,
        repeated_in=[name for name in dict.fromkeys(predictions.workflows) if name != event.workflow],
        site=predictions.event.site,
    )


def _call(tie: Tie, evaluation: str | None) -> MetricCall:
    call, average = tie.call, tie.call.options.get("average")
    if call.pair:
        made = {"value": call.value, "evaluation": evaluation, "site": call.site, "text": (call.text or "")[:400]}
        return MetricCall(function=call.scorer or BY_HAND, by_hand=True, **made)
    classes_given = tie.predictions is not None and tie.predictions.task == "classifier" and tie.method == "predict"
    return MetricCall(
        function=call.name,
        metric=scoring.metric_of(call),
        average=average if isinstance(average, str) else None,
        value=call.value if call.value is not None and np.isfinite(call.value) else None,
        evaluation=evaluation,
        swapped=tie.swapped,
        hard_labels=call.name in scoring.FROM_SCORES and (classes_given or tie.derivation == "thresholded"),
        site=call.site,
    )
