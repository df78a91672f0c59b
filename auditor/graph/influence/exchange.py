"""Gives test rows other labels without moving a label: their features change places instead.

A split that goes by the labels, as after sorting by them, then stays as it was. But the rows come in another order, so
a difference needs a control: an exchange among rows of one class, which changes the order and nobody's label.
"""

import math
from collections.abc import Sequence

import numpy as np

from auditor.graph.influence.intervention import TableChange
from auditor.graph.rows.relations import is_recoded, same, unique
from auditor.graph.trace.reader import Array, Table


def moving_features(beside: Sequence[Table], labels: Table, columns: Sequence[int], order: Array) -> list[TableChange]:
    """Takes each row's features to the place that `order` gives. `beside` are the tables of the labels' load."""
    assert labels.cells is not None
    label, found = labels.cells[:, columns[0]], []
    for table in beside:
        kept = set(columns) if table is labels else set()
        if table.cells is not None:  # A file may hold its label twice, as a number and as a word.
            kept |= {n for n, each in enumerate(table.cells.T) if same(each, label) or is_recoded(label, each)}
        if moving := tuple(n for n in range(table.width) if n not in kept):
            found.append(TableChange(table, moving, np.argsort(order)))
    return found


def within_classes(labels: Array, rows: Array) -> Array | None:
    """An order of the table in which each of `rows` takes the place of another of its class. None if few can."""
    order, kinds = np.arange(len(labels)), np.unique(labels[rows], axis=0, return_inverse=True)[1].ravel()
    for members in (rows[kinds == kind] for kind in np.unique(kinds)):
        order[members] = np.roll(members, 1)
    return order if 2 * (order[rows] != rows).sum() > len(rows) else None


def first_of_classes(labels: Array) -> Array:
    """The rows that must keep their labels, since code may number the classes as it meets them."""
    labels = labels.reshape(len(labels), -1)
    early = labels[: math.ceil(len(labels) / 20)]
    if any(len(unique(column)) > len(unique(start)) for column, start in zip(labels.T, early.T, strict=True)):
        return np.arange(0)
    first = np.unique(early if labels.shape[1] == 1 else labels, axis=0, return_index=True)[1]
    return np.arange(first.max() + 1) if first.max() < len(early) else first[:0]
