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
_CELLS_AT_ONCE = 2**17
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
    batches = np.array_split(drawn, -(-drawn.size // _CELLS_AT_ONCE))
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
    draws, periods = len(drawn), len(projection.shock)
    offsets = periods * np.arange(draws)[:, None]
    counts = np.bincount((drawn + offsets).ravel(), minlength=draws * periods).reshape(draws, periods).astype(float)
    controls, shock = np.nan_to_num(projection.controls), np.nan_to_num(projection.shock)
    products = (controls[:, :, None] * controls[:, None, :]).reshape(periods, -1)

    def residuals(weights: Array, *series: Array) -> list[Array]:
        """In a regression on the controls, a period that is drawn twice only has twice the weight."""
        gram = (weights @ products).reshape(draws, controls.shape[1], -1) + _RIDGE * np.eye(controls.shape[1])
        solved = np.linalg.solve(gram, np.stack([(weights * values) @ controls for values in series], axis=-1))
        return [values - solved[..., at] @ controls.T for at, values in enumerate(series)]

    partialled = residuals(counts, shock)[0] if projection.estimator == "partialled" else None
    estimates, std_errors = [], []
    for response, sample, bandwidth in zip(
        projection.responses, projection.samples, projection.bandwidths, strict=True
    ):
        weights = counts * sample
        y, x = residuals(weights, np.nan_to_num(response), shock)
        with np.errstate(all="ignore"):
            if partialled is not None:
                x = partialled - (weights * partialled).sum(axis=1, keepdims=True) / weights.sum(axis=1, keepdims=True)
            influence = sample * x / (weights * x * x).sum(axis=1, keepdims=True)
            slope = (counts * influence * y).sum(axis=1)
            scores = np.take_along_axis(influence * (y - slope[:, None] * x), drawn, axis=1)
            std_errors.append(np.sqrt(_long_run_sums(scores, bandwidth)))
        estimates.append(slope)
    return np.array(estimates), np.array(std_errors)


def _long_run_sums(scores: Array, bandwidth: int) -> Array:
    """Bartlett's kernel for each row, in linear time: it equals the squared sums over a sliding window."""
    width = bandwidth + 1
    running = np.cumsum(np.pad(scores, ((0, 0), (width, bandwidth))), axis=1)
    return np.asarray(np.square(running[:, width:] - running[:, :-width]).sum(axis=1) / width)
