"""Metrics of predicted amounts."""

from collections.abc import Iterator, Sequence

import numpy as np

from auditor.graph.metrics.frozen import Array, Frozen
from auditor.graph.metrics.pair import Score, over_rows, row_weights
from auditor.records.metrics import MetricOptions


def of_amounts(frozen: Frozen, options: MetricOptions, wanted: Sequence[str]) -> Iterator[Score]:
    truth, weights = frozen.truth, row_weights(frozen, options)
    error = truth - frozen.predicted
    squared, variance = over_rows(error**2, weights), _variance(truth, weights)
    shares = np.array(options.output_weights or np.ones(len(squared)))
    shares = variance if options.variance_weighted and variance.any() else shares

    def over_outputs(values: Array) -> float:
        return float(shares @ values / shares.sum())

    yield Score("mse", over_outputs(squared))
    yield Score("rmse", np.sqrt(over_outputs(squared)))
    if np.count_nonzero(shares) > 1:
        yield Score("rmse", over_outputs(np.sqrt(squared)), "macro")
    yield Score("mae", over_outputs(over_rows(np.abs(error), weights)))
    yield Score("median_ae", over_outputs(np.array([_median(column, weights) for column in np.abs(error).T])))
    relative = np.abs(error) / np.maximum(np.abs(truth), np.finfo(float).eps)
    yield Score("mape", over_outputs(over_rows(relative, weights)))
    if "smape" in wanted:
        middle = (np.abs(truth) + np.abs(frozen.predicted)) / 2
        yield Score("smape", over_outputs(over_rows(np.abs(error) / np.where(middle > 0, middle, 1), weights)))
    if "wape" in wanted:
        yield Score("wape", over_outputs(over_rows(np.abs(error), weights) / over_rows(np.abs(truth), weights)))
    if len(truth) > 1:
        yield Score("r2", r2 := over_outputs(_explained(squared, variance)))
        if "adjusted_r2" in wanted and (predictors := frozen.spec.predictors) and len(truth) > predictors + 1:
            yield Score("adjusted_r2", 1 - (1 - r2) * (len(truth) - 1) / (len(truth) - predictors - 1))
    yield Score("explained_variance", over_outputs(_explained(_variance(error, weights), variance)))
    if len(squared) == 1:
        yield Score("max_error", np.abs(error).max())
    if min(truth.min(), frozen.predicted.min()) >= 0:
        logarithmic = over_outputs(over_rows((np.log1p(truth) - np.log1p(frozen.predicted)) ** 2, weights))
        yield Score("msle", logarithmic)
        yield Score("rmsle", np.sqrt(logarithmic))


def _variance(values: Array, weights: Array) -> Array:
    # Summed as scikit-learn sums it, since rounding decides whether a constant has any.
    mean = (values * weights[:, None]).sum(axis=0) / weights.sum()
    return np.asarray(over_rows((values - mean) ** 2, weights))


def _explained(left: Array, variance: Array) -> Array:
    """Of a constant, all is explained or nothing."""
    return np.where(variance > 0, 1 - left / variance, left == 0)


def _median(values: Array, weights: Array) -> float:
    order = np.argsort(values)
    reached = weights[order].cumsum()
    ends = [np.searchsorted(reached, reached[-1] / 2, side) for side in ("left", "right")]
    return float(values[order[np.minimum(ends, len(order) - 1)]].mean())
