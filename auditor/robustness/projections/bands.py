"""Simultaneous bands: the sup-t statistic under a circular block bootstrap of the regressions' rows.

Each draw is fitted and studentised as the sample was, so the critical value also absorbs the downward bias of
Newey–West errors in short samples. statsmodels fits one regression at a time, which is too slow for that.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from auditor.robustness.adapter import InvalidError
from auditor.robustness.projections.model import Bootstrap
from auditor.robustness.projections.regression import Fit, Projection
from auditor.robustness.projections.series import Array

_FEWEST_BLOCKS = 4
_CELLS_AT_ONCE = 2**21
_RIDGE = 1e-9  # A draw may miss every period in which a dummy is set.


def critical_value(
    projection: Projection, fits: Sequence[Fit], alpha: float, bootstrap: Bootstrap, check_time: Callable[[], None]
) -> float:
    """The band is each estimate, plus and minus this many of its standard errors."""
    periods = np.flatnonzero(projection.with_lags)
    length = bootstrap.block_length or math.ceil(len(periods) ** (1 / 3))
    if len(periods) < _FEWEST_BLOCKS * length:
        raise InvalidError(f"{len(periods)} periods are too few for bootstrap blocks of {length}")
    rank = math.ceil((1 - alpha) * (bootstrap.draws + 1) - 1e-9)
    if rank > bootstrap.draws:
        raise InvalidError(f"{bootstrap.draws} bootstrap draws are too few for an alpha of {alpha}")

    # Unlike Generator, RandomState gives the same numbers in every release of NumPy.
    starts = np.random.RandomState(bootstrap.seed).randint(
        len(periods), size=(bootstrap.draws, -(-len(periods) // length)), dtype=np.int64
    )
    picks = (starts[:, :, None] + np.arange(length)).reshape(bootstrap.draws, -1)[:, : len(periods)]
    drawn = periods[picks % len(periods)]
    batches = np.array_split(drawn, -(-drawn.size * projection.controls.shape[1] // _CELLS_AT_ONCE))
    largest = []
    for batch in filter(len, batches):
        check_time()
        estimates, std_errors = refit(projection, batch)
        with np.errstate(all="ignore"):
            distances = np.abs(estimates - np.array([[fit.estimate] for fit in fits])) / std_errors
        largest.append(np.where(np.isfinite(distances), distances, np.inf).max(axis=0))
    value = float(np.sort(np.concatenate(largest))[rank - 1])
    if not math.isfinite(value):
        raise InvalidError("the shock does not vary in too many bootstrap draws")
    return value


def refit(projection: Projection, drawn: NDArray[np.intp]) -> tuple[Array, Array]:
    """Estimates and standard errors, by horizon and draw. Each row of `drawn` lists the periods of one draw.

    All horizons share a draw, which keeps their correlation; each drops the periods outside its own sample.
    """
    controls, shock = projection.controls[drawn], projection.shock[drawn]
    apart = np.abs(np.subtract.outer(np.arange(drawn.shape[1]), np.arange(drawn.shape[1])))
    if projection.estimator == "partialled":
        shock = _residuals(shock[..., None], controls)[..., 0]
    estimates, std_errors = [], []
    for response, sample, bandwidth in zip(
        projection.responses, projection.samples, projection.bandwidths, strict=True
    ):
        kept = sample[drawn]
        pair = np.stack([np.where(kept, response[drawn], 0.0), shock * kept], axis=-1)
        y, x = np.moveaxis(_residuals(pair, controls * kept[..., None]), -1, 0)
        with np.errstate(all="ignore"):
            if projection.estimator == "partialled":
                x = kept * (shock - pair[..., 1].sum(axis=1, keepdims=True) / kept.sum(axis=1, keepdims=True))
            weights = x / (x * x).sum(axis=1, keepdims=True)
            slope = (weights * y).sum(axis=1)
            scores = weights * (y - slope[:, None] * x)
            bartlett = np.clip(1 - apart / (bandwidth + 1), 0, None)
            std_errors.append(np.sqrt(((scores @ bartlett) * scores).sum(axis=1)))
        estimates.append(slope)
    return np.array(estimates), np.array(std_errors)


def _residuals(values: Array, regressors: Array) -> Array:
    transposed = regressors.transpose(0, 2, 1)
    products = transposed @ regressors + _RIDGE * np.eye(regressors.shape[2])
    return np.asarray(values - regressors @ np.linalg.solve(products, transposed @ values))
