"""The metrics of one evaluation: the standard ones of its task, and those that its specification asks for."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, SupportsFloat

import numpy as np

from auditor.graph.metrics.classification import of_classes, of_label_sets
from auditor.graph.metrics.clustering import OF_PARTITIONS, of_partitions
from auditor.graph.metrics.frozen import NO_FOLD, Frozen
from auditor.graph.metrics.generation import OF_TEXTS, of_texts
from auditor.graph.metrics.language import of_likelihoods
from auditor.graph.metrics.pair import DEFAULTS, Score
from auditor.graph.metrics.ranking import of_order
from auditor.graph.metrics.regression import of_amounts
from auditor.records.metrics import METRICS, AskedMetric, MetricOptions, MetricValue, Variant

_ON_REQUEST = (
    "quadratic_kappa",
    "hamming_loss",
    "jaccard",
    "ks",
    "gini",
    "c_index",
    "mrr",
    "ndcg",
    "adjusted_r2",
    "smape",
    "wape",
    *OF_PARTITIONS,
    *OF_TEXTS,
)
_MOST_REQUESTS = 40


def recompute(frozen: Frozen) -> list[MetricValue]:
    """For a cross-validation: the mean over its folds, and beside it the value of all its predictions pooled."""
    folds, pooled = np.unique(frozen.fold), _values(frozen)
    if folds.tolist() == [NO_FOLD]:
        return [_value(variant, value) for variant, value in pooled.items()]
    found: dict[Variant, list[float]] = defaultdict(list)
    for fold in folds:
        for variant, value in _values(frozen.select(frozen.fold == fold)).items():
            found[variant].append(value)
    means = [
        _value(variant, np.mean(values), spread=float(np.std(values)), folds=values, pooled=pooled.get(variant))
        for variant, values in found.items()
        if len(values) == len(folds)
    ]
    # Scripts take the root before the mean over the folds, or after it.
    roots = [_value(("rmse", "micro", None, m.options), np.sqrt(m.value)) for m in means if m.metric == "mse"]
    # A fold of one row has no R² and no AUC, and only the pooled value is left.
    return means + roots + [_value(key, value) for key, value in pooled.items() if len(found[key]) < len(folds)]


def beyond_the_standard(metrics: Iterable[str]) -> list[AskedMetric]:
    """Those of these names that `recompute` gives only when it is asked."""
    names = (name for name in dict.fromkeys(metrics) if name in METRICS and ("@" in name or name in _ON_REQUEST))
    return [AskedMetric(metric=name) for name in islice(names, _MOST_REQUESTS)]


def baselines(frozen: Frozen) -> list[MetricValue]:
    """What always predicting the commonest class, or the mean, would score on these rows."""
    if frozen.spec.task not in ("classification", "regression") or not np.isfinite(frozen.truth).all():
        return []
    if frozen.spec.task == "classification":
        share = float(np.unique(frozen.truth, return_counts=True)[1].max() / len(frozen.truth))
        return [MetricValue(metric="accuracy", value=share)]
    mean = np.broadcast_to(frozen.truth.mean(axis=0), frozen.truth.shape)
    values = _values(replace(frozen, predicted=mean))
    return [_value(key, value) for key, value in values.items() if key[0] in ("mse", "rmse", "mae") and not key[3]]


def _value(variant: Variant, value: SupportsFloat, **rest: Any) -> MetricValue:
    metric, average, label, options = variant
    return MetricValue(metric=metric, average=average, class_label=label, options=options, value=float(value), **rest)


def _values(frozen: Frozen) -> dict[Variant, float]:
    if not len(frozen.truth) or not np.isfinite([frozen.truth, frozen.predicted]).all():
        return {}
    asked: dict[MetricOptions | None, list[str]] = {None: []}
    for each in frozen.spec.asked:
        asked.setdefault(each.options, []).append(each.metric)
    with np.errstate(all="ignore"):
        return {
            (score.metric, score.average, score.class_label, options): float(score.value)
            for options, wanted in asked.items()
            for score in _scores(frozen, options or DEFAULTS, wanted)
            if math.isfinite(score.value) and (options is None or score.metric in wanted)
        }


def _scores(frozen: Frozen, options: MetricOptions, wanted: Sequence[str]) -> Iterator[Score]:
    task = frozen.spec.task
    if task == "classification":
        yield from of_classes(frozen, options, wanted)
    elif task == "multilabel":
        yield from of_label_sets(frozen, options, wanted)
    elif task == "regression":
        yield from of_amounts(frozen, options, wanted)
    elif task == "text":
        yield from of_texts(frozen, options)
    elif task == "language":
        yield from of_likelihoods(frozen)
    if task == "clustering" or (task == "classification" and any(name in OF_PARTITIONS for name in wanted)):
        yield from of_partitions(frozen)
    if task not in ("text", "language"):
        yield from of_order(frozen, options, wanted)
