"""Counts what is odd in a table. Counts say nothing of the values, which appear only when they are asked for."""

from collections.abc import Mapping, Sequence

import numpy as np

from auditor.graph.data.sheet import Sheet, is_text, kind_of, shown_value
from auditor.graph.rows.relations import unique
from auditor.graph.trace import events
from auditor.graph.trace.reader import Array, Trace
from auditor.guest.tables import text_code
from auditor.records.data import ClassBalance, ColumnProfile, TableProfile, ValueSummary

FEWEST_ROWS = 10  # In a smaller table, a count says too much of one row.
_FENCE = 3  # Tukey's "far out", in interquartile ranges.
_NUMBER_MARKS = np.array([-1, -9, -99, -999, -9999, -99999, 99, 999, 9999, 99999, 999999], float)
_TEXT_MARKS = np.array([text_code(mark) for mark in ("?", " ?", "-", "--", ".", " ", "missing", "Missing", "MISSING")])
_MOST_CLASSES = 1000
_MOST_BALANCES = 20


def profile(source: str, sheet: Sheet, names: Sequence[str], hashes: Array | None, with_values: bool) -> TableProfile:
    """`hashes` are those of all rows, where the probe took them."""
    cells = sheet.cells
    if cells is not None and len(cells) < FEWEST_ROWS and not with_values:
        return TableProfile(source=source, rows=sheet.rows, note=f"it has fewer than {FEWEST_ROWS} rows")
    duplicates = None if hashes is None else len(hashes) - len(unique(hashes))
    if cells is None or not cells.size:
        return TableProfile(source=source, rows=sheet.rows, duplicate_rows=duplicates, note="its cells were not read")
    if hashes is None and cells.shape == (sheet.rows, sheet.width):
        duplicates = len(cells) - len({row.tobytes() for row in cells})
    texts = sheet.texts if with_values else None
    columns = [_column(name, column, texts) for name, column in zip(names, cells.T, strict=False)]
    return TableProfile(
        source=source,
        rows=sheet.rows,
        profiled_rows=len(cells),
        duplicate_rows=duplicates,
        constant_columns=[column.name for column in columns if column.distinct == 1 and not column.missing],
        columns=columns,
    )


def _column(name: str, column: Array, texts: Mapping[float, str] | None) -> ColumnProfile:
    column = np.ascontiguousarray(column)
    present = np.sort(column[~np.isnan(column)])
    starts = np.flatnonzero(np.concatenate([present[:1] == present[:1], present[1:] != present[:-1]]))
    values, counts = present[starts], np.diff(starts, append=len(present))
    numbers = present[np.isfinite(present) & ~is_text(present)]
    marked = _marks_missing(numbers)
    text_marks = int(counts[np.isin(values, _TEXT_MARKS)].sum()) if len(values) > 2 else 0
    return ColumnProfile.model_validate(
        {
            "name": name,
            "kind": kind_of(column),
            "missing": len(column) - len(present),
            "distinct": len(values),
            "infinite": int(np.isinf(present).sum()),
            "outliers": _outliers(numbers[~marked]),
            "sentinels": int(marked.sum()) + text_marks,
            "values": None if texts is None else _summary(numbers, values, counts, texts),
        }
    )


def _quartiles(ordered: Array) -> list[float]:
    return [float(ordered[round(share * (len(ordered) - 1))]) for share in (0.25, 0.5, 0.75)]


def _outliers(ordered: Array) -> int:
    if len(ordered) < FEWEST_ROWS:
        return 0
    low, _, high = _quartiles(ordered)
    reach = _FENCE * (high - low)
    return int(((ordered < low - reach) | (ordered > high + reach)).sum()) if reach else 0


def _marks_missing(ordered: Array) -> Array:
    """A customary code that lies far outside the other values, or is the only negative one."""
    marks = _NUMBER_MARKS[np.searchsorted(ordered, _NUMBER_MARKS) < np.searchsorted(ordered, _NUMBER_MARKS, "right")]
    if not len(marks):
        return np.zeros(len(ordered), bool)
    customary = np.isin(ordered, marks)
    rest = ordered[~customary]
    if np.count_nonzero(rest[1:] != rest[:-1]) < 2:
        return np.zeros(len(ordered), bool)
    span = rest[-1] - rest[0]
    far = (ordered < rest[0] - span) | (ordered > rest[-1] + span)
    return np.asarray(customary & (far | ((ordered < 0) & (rest[0] >= 0))))


def _summary(numbers: Array, values: Array, counts: Array, texts: Mapping[float, str]) -> ValueSummary:
    top = ((shown_value(values[at], texts), int(counts[at])) for at in np.argsort(-counts, kind="stable")[:5])
    commonest = {value[:200]: times for value, times in top if value is not None and times > 1}
    if not len(numbers):
        return ValueSummary(commonest=commonest)
    return ValueSummary(
        minimum=numbers[0],
        quartiles=_quartiles(numbers),
        maximum=numbers[-1],
        mean=numbers.mean(),
        deviation=numbers.std(),
        commonest=commonest,
    )


def class_balances(trace: Trace, with_values: bool) -> list[ClassBalance]:
    """One for each set of labels."""
    given: dict[str | None, events.EstimatorEvent] = {}
    for event in trace.of(events.EstimatorEvent):
        if event.task == "classifier":
            given.setdefault(event.labels, event)
    balances = []
    for labels, event in list(given.items())[:_MOST_BALANCES]:
        table = trace.table(labels)
        if table is None or table.vector is None or table.rows < FEWEST_ROWS:
            continue
        values, counts = np.unique(table.vector, return_counts=True)
        order = np.argsort(-counts, kind="stable")[:_MOST_CLASSES]
        names = [shown_value(value, trace.texts) or "" for value in values[order]] if with_values else None
        sizes = counts[order].tolist()
        balances.append(ClassBalance(estimator=event.estimator, sizes=sizes, names=names, site=event.site))
    return balances
