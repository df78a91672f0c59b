"""Test rows that lie far closer to a training row than the data's own spacing allows: copies with noise."""

import math
from collections.abc import Iterator

import numpy as np

from auditor.graph.leaks.case import Case, FoundLeak
from auditor.graph.leaks.distances import squared_distances, standardised
from auditor.graph.leaks.sides import Sides
from auditor.graph.rows.relations import unique
from auditor.graph.trace.reader import Array

NEAR = 0.25  # The distance to a row's original, as a share of that to the next nearest.
MOST_DISTANCE_TERMS = 4e9
_ONCE_SUSPECTED = 50
_LARGEST_FAMILY = 16  # An original and its copies.
_CHANCE_OF_A_GAP = 1e-4
# With fewer, or with columns of a few values, honest rows lie close together too.
_FEWEST_COLUMNS = 16
_FEWEST_VALUES = 10


def detect(case: Case) -> Iterator[FoundLeak]:
    terms = len(case.test_rows) * len(case.first.train) * case.first.train_table.width

    def found(most_terms: float) -> Array:
        step = math.ceil(terms / most_terms) or 1
        return np.concatenate(
            [t.test.ids[_near_copies(Sides(t, case.lineage, case.frozen), step)] for t in case.trials]
        )

    # In large data, a sample of the test rows says whether the search is worth its time.
    ids = found(MOST_DISTANCE_TERMS)
    if len(ids) and terms > MOST_DISTANCE_TERMS:
        ids = found(_ONCE_SUSPECTED * MOST_DISTANCE_TERMS)
    if len(ids) > 1:
        detail = f"{case.share(ids)} are near-copies of training rows"
        yield FoundLeak("near-copies", detail, case.split_site, rows=ids, only_if_it_matters=True)


def _near_copies(sides: Sides, step: int) -> Array:
    """Positions among the test rows, of which one in `step` is tried."""
    none = np.empty(0, "int64")
    if sides.root.width < _FEWEST_COLUMNS or sides.features is None or sides.labels is None:
        return none
    train, test = sides.features[0], sides.features[1][::step]
    usable = np.array([_is_measured(column) for column in train.T]) & _are_numbers(train) & _are_numbers(test)
    if usable.sum() < _FEWEST_COLUMNS or len(train) <= 2 * _LARGEST_FAMILY:
        return none
    train, test = standardised(train, test, usable)
    chunks = np.array_split(test, min(len(test), max(1, len(test) * len(train) // 2**22)))
    nearest, family = (np.concatenate(each) for each in zip(*(_families(c, train) for c in chunks), strict=True))
    if sides.frozen.spec.task == "classification":
        # A class that is one tight cluster is an easy class.
        _, kinds, sizes = np.unique(sides.labels[0], return_inverse=True, return_counts=True)
        family[2 * family > sizes[kinds[nearest]]] = 0
    near = np.flatnonzero(family)
    return near * step if len(near) and sides.labels_agree(nearest[near], near * step) else none


def _is_measured(column: Array) -> bool:
    return any(len(unique(values)) >= _FEWEST_VALUES for values in (column[: _FEWEST_VALUES**2], column))


def _are_numbers(cells: Array) -> Array:
    """By column: no text and no gap."""
    return np.asarray((cells.min(axis=0) > -1e38) & (cells.max(axis=0) < 1e38))


def _families(rows: Array, train: Array) -> tuple[Array, Array]:
    """For each row its nearest training row, and how many lie before a gap in the distances: 0 without a gap."""
    squares = squared_distances(rows, train)
    reach = 2 * _LARGEST_FAMILY
    distances = np.sqrt(np.sort(np.partition(squares, reach, axis=1)[:, : reach + 1], axis=1).clip(1e-12))
    ratios = distances[:, :_LARGEST_FAMILY] / distances[:, 1 : _LARGEST_FAMILY + 1]
    family, gap = ratios.argmin(axis=1) + 1, ratios.min(axis=1)
    # In d dimensions the count of rows within a distance grows as its d-th power, and so does the chance of a gap.
    dimension = np.log(2) / np.log(distances[:, -1] / distances[:, _LARGEST_FAMILY]).clip(1e-9)
    is_gap = (gap < NEAR) & (gap**dimension < _CHANCE_OF_A_GAP)
    return squares.argmin(axis=1), np.where(is_gap, family, 0)
