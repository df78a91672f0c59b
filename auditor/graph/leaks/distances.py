"""Distances between test rows and training rows. The tables may be large, so each is copied once."""

import numpy as np

from auditor.graph.trace.reader import Array


def standardised(train: Array, test: Array, columns: Array) -> tuple[Array, Array]:
    """Those of the marked columns that vary, on the scale of the training rows. A gap stands at the mean."""
    with np.errstate(invalid="ignore"):
        columns = columns & np.isfinite(span := np.fmax.reduce(train) - np.fmin.reduce(train)) & (span > 0)
    train, test = train.compress(columns, axis=1), test.compress(columns, axis=1)
    gaps = np.isnan(train)
    train[gaps], count = 0, len(train) - gaps.sum(axis=0)
    centre = train.sum(axis=0) / count
    train -= centre
    train[gaps] = 0
    spread = np.sqrt(np.einsum("ij,ij->j", train, train) / count)
    train /= spread
    return train, np.nan_to_num((test - centre) / spread)


def squared_distances(test: Array, train: Array) -> Array:
    """One row for each test row."""
    squares: Array = (-2 * test) @ train.T
    squares += np.einsum("ij,ij->i", test, test)[:, None]
    squares += np.einsum("ij,ij->i", train, train)
    return squares
