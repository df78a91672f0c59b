"""A mean, mode, quantile or range that the repository took over test rows too, and put into the features."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from auditor.graph.leaks.case import Case, FoundLeak, UncheckedLeaks
from auditor.graph.leaks.columns import LoadedColumn, column_keys
from auditor.graph.rows.relations import follows, recoding
from auditor.graph.trace import events
from auditor.graph.trace.reader import Array, Table

_WIDEST_TABLE = 500
# These are values of the data itself, which the training rows alone often give too.
_OFTEN_ALIKE = ("mode", "quantile")


def detect(case: Case) -> Iterator[FoundLeak | UncheckedLeaks]:
    lineage, trial = case.lineage, case.first
    before = lineage.trace.events[: lineage.fits.position(trial.fit)]
    statistics = [event for event in before if isinstance(event, events.Statistic)]
    wide = {rows for rows in {statistic.rows for statistic in statistics} if is_over_both_sides(rows, case)}
    taken = [statistic for statistic in statistics if statistic.rows in wide]
    outputs = {product.output for product in lineage.products}
    tables = [t for t in case.fitted_tables if t.cells is not None and t.width <= _WIDEST_TABLE and t not in outputs]
    if not taken:
        return
    if any(t not in tables and t not in outputs for t in case.fitted_tables):
        yield UncheckedLeaks(
            ["preprocessing"], "statistics were taken over test rows, and the data is too large to follow them"
        )
    reported: set[str] = set()
    for table in tables:
        columns = lineage.source_columns(lineage.tracker.of_table(table))
        for statistic, effect, labelled in _effects(table, columns, taken, case):
            if str(statistic.site) not in reported:
                reported.add(str(statistic.site))
                kind = f"a {statistic.name}{' by group' if statistic.grouped else ''}"
                detail = (
                    f"{kind} over {statistic.rows:,} rows, all {len(case.test_rows):,} test rows among them, {effect}"
                )
                yield FoundLeak(
                    "preprocessing",
                    detail,
                    statistic.site,
                    case.split_site,
                    rows=case.test_rows.ids,
                    saw_labels=labelled,
                )


def _loaded(case: Case) -> Array:
    """Which of the rows are not of a resampler's making."""
    made = [
        rows.ids[rows.ids >= first] for table, rows, first in case.lineage.tracker.births if _is_sampled(table, case)
    ]
    return ~np.isin(case.all_rows.ids, np.concatenate([np.empty(0, "int64"), *made]))


def _is_sampled(table: Table, case: Case) -> bool:
    return any(product.output is table and product.fit.method == "fit_resample" for product in case.lineage.products)


def is_over_both_sides(count: int, case: Case) -> bool:
    """Only the count of a statistic's rows is known, so it must not be that of a table without test rows."""
    # The training rows alone are fewer, however they were later resampled.
    if not count >= len(np.unique(case.all_rows.ids[_loaded(case)])) > 0:
        return False
    tracker = case.lineage.tracker
    known = [rows for _, rows in tracker.anchors] + [split.rows[split.train] for split in tracker.splits]
    alike = [rows for rows in [*known, case.first.train] if len(rows) == count]
    return not alike or any(np.isin(case.first.test.ids, rows.ids).mean() > 0.5 for rows in alike)


def _effects(
    table: Table, columns: list[LoadedColumn], taken: list[events.Statistic], case: Case
) -> Iterator[tuple[events.Statistic, str, bool]]:
    assert table.cells is not None
    given = [column.values for column in columns if case.lineage.is_given(column)]
    loaded = set(column_keys(np.column_stack(given))) if given else set()
    from_steps = {
        key
        for product in case.lineage.steps_into(table)
        if product.output.cells is not None and (pair := case.lineage.aligned(table, product.output))
        if len(pair[0]) == table.rows
        for key in column_keys(product.output.cells[pair[1]])
    }
    results = [(each, case.lineage.trace.array(each, each.values)) for each in reversed(taken) if each.values]
    names = table.seen.names or []
    for position, (values, key) in enumerate(zip(table.cells.T, column_keys(table.cells), strict=True)):
        if key in loaded or key in from_steps or np.isnan(values).all():
            continue
        name = f"“{names[position]}”" if position < len(names) else f"column {position}"
        for source, statistic in _fillers(values, columns, results):
            if _is_used(statistic, case):
                yield statistic, f"fills the gaps in “{source.name}”", False
                break
        for source, statistic in _clippers(values, columns, results):
            if _is_used(statistic, case):
                yield statistic, f"clips “{source.name}”", False
                break
        scaled_by = (
            _scaling(values) if np.isin(case.first.test.ids, case.lineage.tracker.of_table(table).ids).any() else ()
        )
        centre = _centre(values, columns)
        for statistic, result in results:
            if statistic.grouped and len(np.unique(values)) >= 3 and _among(values[~np.isnan(values)], result, True):
                yield statistic, f"is the feature {name}", is_label(statistic.column, case)
                break
            could_scale = not statistic.grouped and statistic.name in scaled_by and statistic.rows == table.rows
            is_its_centre = statistic.name == "mean" and np.isclose(result, centre, rtol=1e-11, atol=0).any()
            if is_its_centre or (could_scale and _centres(result, values, columns)):
                yield statistic, f"scales {name}", False
                break


def _fillers(
    values: Array, columns: list[LoadedColumn], results: list[tuple[events.Statistic, Array]]
) -> Iterator[tuple[LoadedColumn, events.Statistic]]:
    """Loaded columns that `values` is made from, each with a statistic that stands in its gaps."""
    for source, filling in _fillings(values, columns):
        for statistic, result in results:
            if statistic.column in (None, source.name) and _among(filling, result, statistic.grouped):
                yield source, statistic
    modes = [(statistic, result) for statistic, result in results if statistic.name == "mode"]
    for source in columns if modes else ():
        if (category := _category_in_gaps(values, source)) is not None:
            yield from ((source, s) for s, result in modes if s.column in (None, source.name) and category in result)


def _clippers(
    values: Array, columns: list[LoadedColumn], results: list[tuple[events.Statistic, Array]]
) -> Iterator[tuple[LoadedColumn, events.Statistic]]:
    """Loaded columns that `values` is but for their extremes, each with a quantile that may have set the bounds."""
    quantiles = [statistic for statistic, _ in results if statistic.name == "quantile"]
    inside = (values > np.nanmin(values)) & (values < np.nanmax(values))
    for source in columns if quantiles and inside.sum() >= 10 else ():
        known = ~np.isnan(source.values)
        if (inside & known).any() and (line := _line(source.values[inside & known], values[inside & known])):
            unclipped, clipped = line[0] * source.values[known] + line[1], values[known]
            is_alike = partial(np.allclose, clipped, rtol=1e-5, atol=1e-5 * np.ptp(clipped))
            if is_alike(unclipped.clip(clipped.min(), clipped.max())) and not is_alike(unclipped):
                others = {column.name for column in columns} - {source.name}
                yield from ((source, each) for each in quantiles if each.column not in others)


def _category_in_gaps(values: Array, source: LoadedColumn) -> float | None:
    """The one category that the gaps of `source` look like, in a column that codes it or is one of its dummies."""
    gaps = np.isnan(source.values)
    if not gaps.any() or len(np.unique(values[gaps])) > 1:
        return None
    coding = recoding(source.values[~gaps], values[~gaps]) or {}
    alike = [category for category, code in coding.items() if code == values[gaps][0]]
    return alike[0] if len(alike) == 1 < len(coding) else None


def _is_used(statistic: events.Statistic, case: Case) -> bool:
    if statistic.name not in _OFTEN_ALIKE or statistic.site is None:
        return True
    return bool(case.reaches(statistic.site, case.first.fit))


def _fillings(values: Array, columns: list[LoadedColumn]) -> Iterator[tuple[LoadedColumn, Array]]:
    """Loaded columns that `values` is, but for their gaps; each with what now stands there."""
    for column in columns:
        for gaps in (np.isnan(column.values), np.isnan(column.values) | (column.values == 0)):
            kept = ~gaps
            if gaps.any() and kept.sum() >= 10 and (line := _line(column.values[kept], values[kept])):
                filling = (values[gaps] - line[1]) / line[0]
                if np.isfinite(filling).all() and np.abs(filling).min() > 1e-9:
                    yield column, filling
                    break


def _line(source: Array, values: Array) -> tuple[float, float] | None:
    """The slope and offset that turn one column into the other, as scaling does."""
    low, high = source.argmin(), source.argmax()
    if not source[low] < source[high] < 1e38:
        return None
    slope = (values[high] - values[low]) / (source[high] - source[low])
    offset = values[low] - slope * source[low]
    fits = slope and np.allclose(
        slope * source + offset, values, rtol=1e-5, atol=1e-5 * abs(values[high] - values[low])
    )
    return (float(slope), float(offset)) if fits else None


def _among(values: Array, result: Array, several: bool) -> bool:
    distinct = np.unique(values)
    if len(distinct) > (len(result) if several else 1) or not len(distinct):
        return False
    return all(np.isclose(result, value, rtol=1e-5, atol=0).any() for value in distinct)


def _scaling(values: Array) -> tuple[str, ...]:
    """Which statistics would leave a column like this, over both sides together."""
    if len(np.unique(values)) < 3:
        return ()
    if abs(values.mean()) < 1e-6 * values.std():
        return ("mean",)
    return ("min", "max") if values.min() == 0 and values.max() == 1 else ()


def _centre(values: Array, columns: list[LoadedColumn]) -> float:
    """The loaded value that became 0, or NaN. Only the same rows have a mean that equals it to the last digits."""
    lines = (_line(column.values, values) for column in columns if len(np.unique(values)) >= 10)
    slope, offset = next(filter(None, lines), (1.0, 0.0))
    return -offset / slope if abs(offset) > 1e-6 * values.std() else np.nan


def _centres(result: Array, values: Array, columns: list[LoadedColumn]) -> bool:
    """Where the column can be traced to a loaded one, the statistic must be of that one, not an unrelated look."""
    for column in columns:
        if line := _line(column.values, values):
            ends = np.array([-line[1] / line[0], (1 - line[1]) / line[0]])
            return bool(np.isclose(result[:, None], ends, rtol=1e-5, atol=1e-9).any())
    return True


def is_label(name: str | None, case: Case) -> bool:
    if case.labels is None:
        return False
    labels, columns = case.labels[1], case.loaded_columns
    fitted = case.lineage.trace.table(case.first.fit.labels)
    named = fitted is not None and name in fitted.columns
    return named or any(column.name == name and follows(column.values, labels) for column in columns)
