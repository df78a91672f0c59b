"""Finds the data's own labels for predicted rows, so that no metric rests on labels that a script supplied."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import tee

import numpy as np

from auditor.graph.rows.identity import Rows, RowTracker
from auditor.graph.rows.label_scale import label_change
from auditor.graph.rows.relations import follows, positions, recoding, same, unique
from auditor.graph.trace import events
from auditor.graph.trace.reader import Array, Table, Trace
from auditor.records.metrics import LabelChange

_WIDEST_TABLE = 2000
_SHORTEST_RUN = 10
_MOST_LABELS = 100  # Of one row, that are each looked for in the data.


@dataclass(frozen=True)
class _LabelColumn:
    table: Table
    rows: Rows
    column: int
    coding: dict[float, float] | None  # From the column's values to the fit's labels; None if they are equal.

    def values(self, rows: Rows) -> Array | None:
        found = positions(self.rows.ids, rows.ids)
        if self.table.cells is None or (found < 0).any():
            return None
        values: Array = self.table.cells[found, self.column]
        if self.coding is None:
            return values
        known = np.isin(values, list(self.coding)).all()
        return np.array([self.coding[value] for value in values.tolist()]) if known else None


class LabelFinder:
    def __init__(self, trace: Trace, tracker: RowTracker) -> None:
        self._trace, self._tracker = trace, tracker
        self._columns: dict[tuple[str | None, str | None, int], Iterator[_LabelColumn]] = {}

    def own_labels(self, fit: events.EstimatorEvent | None, rows: Rows) -> Array | None:
        """One row of labels for each of `rows`, coded as the fit's were."""
        if fit is None or not rows.sure.all():
            return None
        fitted, labels = self._tracker.of(fit.features), self._trace.table(fit.labels)
        if fitted is None or labels is None or labels.cells is None or labels.rows != len(fitted):
            return None
        if np.array_equal(fitted.ids, rows.ids):
            return labels.cells
        found = []
        for position, given in enumerate(labels.cells.T[:_MOST_LABELS]):
            key = (fit.features, fit.labels, position)
            if key not in self._columns:
                self._columns[key] = _label_columns(self._tracker, fitted, given)
            # The first mostly serves, so the others are found only when they are asked for.
            self._columns[key], candidates = tee(self._columns[key])
            columns = (each for column in candidates for each in (column, *self._namesakes(column)))
            values = next((values for column in columns if (values := column.values(rows)) is not None), None)
            if values is None:
                break
            found.append(values)
        return np.column_stack(found) if len(found) == labels.width else self._split_alongside(labels, rows)

    def from_data(self, truth: Table, rows: Rows | None) -> bool:
        """Whether labels that the repository passed to a metric stand in the data, recoded or not."""
        values = truth.vector
        if values is None:
            return False
        for table, anchored in self._tracker.anchors:
            if table.cells is None or table.width > _WIDEST_TABLE:
                continue
            for found in _alignments(truth, rows, table, anchored):
                if any(follows(column, values) for column in _columns_and_directions(table.cells, found).T):
                    return True
            if any(_holds_run(column, values) for column in table.cells.T):
                return True
        return False

    def change_of(self, labels: Array, rows: Rows) -> LabelChange | None:
        """How they follow from a column of the first file that holds these rows, if they equal none."""
        for load, held in self._tracker.distinct_loads:
            if ((at := positions(held.ids, rows.ids[rows.sure])) >= 0).all() and len(at) >= _SHORTEST_RUN:
                tables = (table for table in map(self._trace.table, load.tables) if table and table.rows == len(held))
                columns = [c for t in tables if t.cells is not None and t.width <= _WIDEST_TABLE for c in t.cells[at].T]
                return label_change(labels[rows.sure], columns)
        return None

    def _namesakes(self, column: _LabelColumn) -> Iterator[_LabelColumn]:
        """The same column in other files, as when test rows have a file of their own."""
        names = column.table.seen.names or []
        name = names[column.column] if column.column < len(names) else None
        for table, rows in self._tracker.anchors:
            if table is not column.table and name in table.columns:
                yield _LabelColumn(table, rows, table.columns[name or ""], column.coding)

    def _split_alongside(self, labels: Table, rows: Rows) -> Array | None:
        """The other side of the split that gave the fit its labels."""
        for split in self._tracker.splits:
            for train, test in zip(split.event.train_tables, split.event.test_tables, strict=False):
                other = self._trace.table(test)
                if train == labels.seen.id and other and np.array_equal(split.rows.ids[split.test], rows.ids):
                    return other.cells if other.rows == len(rows) else None
        return None


def _label_columns(tracker: RowTracker, fitted: Rows, labels: Array) -> Iterator[_LabelColumn]:
    """Columns that equal the fit's labels on the fit's rows; then those that do after recoding."""
    unequal = []
    for table, rows in sorted(tracker.anchors, key=lambda anchor: anchor[0].width > 1):
        if table.cells is None or table.width > _WIDEST_TABLE:
            continue
        found = positions(rows.ids, fitted.ids)
        known = (found >= 0) & fitted.sure
        if known.sum() < min(_SHORTEST_RUN, len(fitted)) or len(unique(labels[known])) < 2:
            continue
        at, given = found[known], labels[known]
        for column, values in enumerate(table.cells.T):
            if same(values[at[:1]], given[:1]) and same(values[at], given):
                yield _LabelColumn(table, rows, column, None)
            else:
                unequal.append((table, rows, column, at, given))
    for table, rows, column, at, given in unequal:
        assert table.cells is not None
        if (coding := recoding(table.cells[at, column], given)) and len(set(coding.values())) == len(coding):
            yield _LabelColumn(table, rows, column, coding)


def _alignments(truth: Table, rows: Rows | None, table: Table, anchored: Rows) -> Iterator[Array]:
    candidates = [positions(anchored.ids, rows.ids)] if rows is not None and len(rows) == truth.rows else []
    if truth.index is not None and table.index is not None:
        candidates.append(positions(table.index, truth.index))
    if table.rows == truth.rows:
        candidates.append(np.arange(table.rows))
    return (found for found in candidates if (found >= 0).all())


def _columns_and_directions(cells: Array, found: Array) -> Array:
    """Each column at these rows, and whether it rises to the next row or rose from the last."""
    here, after, before = (cells[np.clip(found + step, 0, len(cells) - 1)] for step in (0, 1, -1))
    return np.hstack([here, after > here, here > before])


def _holds_run(column: Array, values: Array) -> bool:
    if len(values) < _SHORTEST_RUN or len(values) > len(column) or (values == values[0]).all():
        return False
    start = column.tobytes().find(values.tobytes())
    return start >= 0 and start % 8 == 0
