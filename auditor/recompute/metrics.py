"""Every standard metric of one evaluation."""

import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from auditor.recompute.frozen import NO_FOLD, Array, Frozen
from auditor.records.metrics import Averaging, MetricValue

# With more classes than this, only their averages are kept.
MOST_CLASSES_LISTED = 30


def recompute(frozen: Frozen) -> list[MetricValue]:
    """For a cross-validation: the mean over its folds, and beside it the value of all its predictions pooled."""
    folds = np.unique(frozen.fold)
    if folds.tolist() == [NO_FOLD]:
        return _values(frozen)
    found: dict[tuple[str, Averaging | None, str | None], list[float]] = defaultdict(list)
    for fold in folds:
        for value in _values(frozen.select(frozen.fold == fold)):
            found[value.metric, value.average, value.class_label].append(value.value)
    pooled = {(value.metric, value.average, value.class_label): value for value in _values(frozen)}
    means = [
        MetricValue(
            metric=metric,
            average=average,
            class_label=label,
            value=float(np.mean(values)),
            spread=float(np.std(values)),
            folds=values,
            pooled=pooled[metric, average, label].value if (metric, average, label) in pooled else None,
        )
        for (metric, average, label), values in found.items()
        if len(values) == len(folds)
    ]
    # Scripts take the root before the mean over the folds, or after it.
    roots = [_value("rmse", np.sqrt(mean.value), "micro") for mean in means if mean.metric == "mse"]
    # A fold of one row has no R² and no AUC, and only the pooled value is left.
    return means + roots + [value for key, value in pooled.items() if len(found.get(key, ())) < len(folds)]


def baselines(frozen: Frozen) -> list[MetricValue]:
    """What always predicting the commonest class, or the mean, would score on these rows."""
    if frozen.spec.task == "other" or not np.isfinite(frozen.truth).all():
        return []
    if frozen.spec.task == "classification":
        share = float(np.unique(frozen.truth, return_counts=True)[1].max() / len(frozen.truth))
        return [MetricValue(metric="accuracy", value=share)]
    mean = np.broadcast_to(frozen.truth.mean(axis=0), frozen.truth.shape)
    return [value for value in _values(replace(frozen, predicted=mean)) if value.metric in ("mse", "rmse", "mae")]


def _values(frozen: Frozen) -> list[MetricValue]:
    if frozen.spec.task == "other" or not np.isfinite([frozen.truth, frozen.predicted]).all():
        return []
    from sklearn import config_context, metrics

    compute = _classification if frozen.spec.task == "classification" else _regression
    with warnings.catch_warnings(), np.errstate(all="ignore"), config_context(skip_parameter_validation=True):
        warnings.simplefilter("ignore")
        return [value for value in compute(frozen, metrics) if np.isfinite(value.value)]


def _value(metric: str, value: Any, average: Averaging | None = None, label: str | None = None) -> MetricValue:
    return MetricValue(metric=metric, value=float(value), average=average, class_label=label)


def _regression(frozen: Frozen, metrics: Any) -> Iterator[MetricValue]:
    pair = frozen.truth, frozen.predicted
    errors = metrics.mean_squared_error(*pair, multioutput="raw_values")
    yield _value("mse", errors.mean())
    yield _value("rmse", np.sqrt(errors.mean()))
    if len(errors) > 1:
        yield _value("rmse", np.sqrt(errors).mean(), "macro")
    yield _value("mae", metrics.mean_absolute_error(*pair))
    yield _value("median_ae", metrics.median_absolute_error(*pair))
    yield _value("mape", metrics.mean_absolute_percentage_error(*pair))
    yield _value("r2", metrics.r2_score(*pair))
    yield _value("explained_variance", metrics.explained_variance_score(*pair))
    if len(errors) == 1:
        yield _value("max_error", metrics.max_error(*pair))
    if min(frozen.truth.min(), frozen.predicted.min()) >= 0:
        logarithmic = metrics.mean_squared_log_error(*pair)
        yield _value("msle", logarithmic)
        yield _value("rmsle", np.sqrt(logarithmic))


def _classification(frozen: Frozen, metrics: Any) -> Iterator[MetricValue]:
    classes = frozen.spec.classes
    truth, predicted = frozen.truth[:, 0].astype(int), frozen.predicted[:, 0].astype(int)
    accuracy = metrics.accuracy_score(truth, predicted)
    yield _value("accuracy", accuracy)
    yield _value("error_rate", 1 - accuracy)
    yield _value("mcc", metrics.matthews_corrcoef(truth, predicted))
    yield _value("kappa", metrics.cohen_kappa_score(truth, predicted))

    present = np.union1d(truth, predicted)
    precision, recall, f1, support = metrics.precision_recall_fscore_support(
        truth, predicted, labels=np.arange(len(classes)), zero_division=0
    )
    yield _value("balanced_accuracy", recall[support > 0].mean())
    for name, per_class in (("precision", precision), ("recall", recall), ("f1", f1)):
        if len(classes) == 2:
            yield _value(name, per_class[1], "binary")
        yield _value(name, per_class[present].mean(), "macro")
        yield _value(name, np.average(per_class, weights=support), "weighted")
        yield _value(name, accuracy, "micro")
        if len(classes) <= MOST_CLASSES_LISTED:
            yield from (_value(name, per_class[position], label=classes[position]) for position in present)
    if len(classes) == 2:
        yield _value("specificity", recall[0])
    if frozen.scores is not None and np.isfinite(frozen.scores).all():
        yield from _from_scores(truth, frozen.scores, frozen, metrics)


def _from_scores(truth: Array, scores: Array, frozen: Frozen, metrics: Any) -> Iterator[MetricValue]:
    count = len(frozen.spec.classes)
    complete = len(np.unique(truth)) == count
    if count == 2 and complete:
        yield _value("roc_auc", metrics.roc_auc_score(truth, scores[:, -1]))
        yield _value("average_precision", metrics.average_precision_score(truth, scores[:, -1]))
    elif complete and scores.shape[1] == count and 2 < count <= MOST_CLASSES_LISTED:
        for name in ("roc_auc", "average_precision"):
            against_rest = partial(getattr(metrics, f"{name}_score"), np.eye(count)[truth], scores)
            per_class = against_rest(average=None)
            yield _value(name, per_class.mean(), "macro")
            yield _value(name, np.average(per_class, weights=np.bincount(truth)), "weighted")
            yield _value(name, against_rest(average="micro"), "micro")
        yield _value("roc_auc", _one_against_one(truth, scores), "one-vs-one")
    if frozen.spec.probabilities and count > 1 and scores.shape[1] == count and 0 <= scores.min() <= scores.max() <= 1:
        yield _value("log_loss", metrics.log_loss(truth, scores, labels=np.arange(count)))
        if count == 2:
            yield _value("brier", metrics.brier_score_loss(truth, scores[:, 1], pos_label=1))
        else:
            yield _value("brier", ((scores - (truth[:, None] == np.arange(count))) ** 2).sum(axis=1).mean())


def _one_against_one(truth: Array, scores: Array) -> float:
    """The mean AUC over all pairs of classes. scikit-learn's takes a call for each pair, which is slow."""
    sizes, pairs = np.bincount(truth), []
    for position, column in enumerate(scores.T):
        own = np.sort(column[truth == position])
        outranked = 1 - (np.searchsorted(own, column) + np.searchsorted(own, column, side="right")) / (2 * len(own))
        pairs.append(np.delete(np.bincount(truth, outranked) / sizes, position))
    return float(np.mean(pairs))
