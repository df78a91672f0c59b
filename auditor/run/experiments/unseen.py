"""Runs the experiments on the models for which row identity cannot speak. Each answer decides the next change."""

from collections.abc import Hashable, Sequence
from functools import partial

import numpy as np

from auditor.graph.influence.intervention import Intervention
from auditor.graph.influence.unseen import UnseenModel
from auditor.records.experiments import InfluenceResult, Response
from auditor.records.metrics import Evaluation
from auditor.run.experiments.log import NO_RECORDS, UNUSABLE, ExperimentLog

MOST_RUNS = 16  # A set of test rows takes four, and up to eleven.


def try_models(log: ExperimentLog, evaluations: Sequence[Evaluation]) -> None:
    seen = log.first.observation
    models = [
        UnseenModel(each, seen) for each in evaluations if each.id in seen.followed and seen.followed[each.id].place
    ]
    # Text has no chance level, by which to tell that a model has learnt.
    models = [model for model in models if seen.side.predictions[model.evaluation.id].spec.task != "text"]
    steps = {model: model.changes() for model in models}
    due: dict[UnseenModel, Intervention] = {}

    def advance(model: UnseenModel, response: Response | None) -> None:
        name = model.evaluation.id
        try:
            with np.errstate(all="ignore"):
                due[model] = steps[model].send(response) if response else next(steps[model])
        except StopIteration:
            due.pop(model, None)
            if not model.has_features:
                reason = "no numeric feature was loaded beside its labels"
                log.influences.append(
                    InfluenceResult(evaluation=name, response="unused", reason=reason, varied="features")
                )
        except UNUSABLE:
            due.pop(model, None)
            log.note(name, NO_RECORDS)

    for model in models:
        advance(model, None)
    # One set of rows after the other, so that a spent budget leaves some results decided.
    while due:
        first, change = next(iter(due.items()))
        served = [model for model in due if _kind(model, due[model]) == _kind(first, change)]
        folder, replies = log.run(change, [partial(model.reply, change) for model in served], MOST_RUNS)
        for model, reply in zip(served, replies, strict=True):
            log.note(model.evaluation.id, reply, change, folder)
            advance(model, reply.response)


def _kind(model: UnseenModel, change: Intervention) -> Hashable:
    """Equal where one run serves both: the same step on the same test rows."""
    parts = tuple((part.table, part.columns, repr(part.written)) for part in change.parts)
    is_early = change.is_series and 4 * len(change.steady) < len(model.test_rows)
    step = change.varied, change.is_control, change.is_shuffled
    return step, parts, model.test_rows.tobytes(), change.steady.tobytes() * (not change.is_series), is_early
