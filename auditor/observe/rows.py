"""Gives every row of every observed table the identity of the row that it came from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from auditor.observe import events
from auditor.observe.network_events import StateSeen
from auditor.observe.periods import period_ids
from auditor.observe.relations import positions
from auditor.observe.rescaling import find_rescaled
from auditor.observe.trace import Array, Table, Trace
from auditor.observe.tuning_events import Period

# How many earlier tables a new one is compared with, besides those that were loaded or split.
_RECENT_TABLES = 40
_FEW_ROWS = 10
_MOST_SERIES = 40


@dataclass(frozen=True)
class Rows:
    ids: Array
    # False where several earlier rows look the same. Such a row is never evidence of overlap.
    sure: Array

    @classmethod
    def joined(cls, parts: Sequence["Rows"]) -> "Rows":
        return cls(np.concatenate([part.ids for part in parts]), np.concatenate([part.sure for part in parts]))

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, selection: Array) -> "Rows":
        return Rows(self.ids[selection], self.sure[selection])


@dataclass(frozen=True)
class SplitRows:
    event: events.SplitMade
    rows: Rows
    train: Array  # Positions in `rows`.
    test: Array


class RowTracker:
    """Follows declared edges (loaders, splits, transforms), and matches by content across other code."""

    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._rows: dict[Table, Rows] = {}
        self._count = 0
        self._has_networks = bool(trace.of(StateSeen))
        self.anchors: list[tuple[Table, Rows]] = []  # What was loaded or split: the data's own columns.
        self.distinct_loads: list[tuple[events.Load, Rows]] = []
        self.splits: list[SplitRows] = []
        self.made_from: dict[Table, Table] = {}  # The input of the split or transform that gave a table.
        self.births: list[tuple[Table, Rows, int]] = []  # Tables that hold new rows, from that id on.
        written: set[str] = set()
        for event in trace.events:
            if isinstance(event, events.Open) and event.write:
                written.add(event.path)
            elif isinstance(event, events.Load):
                self._load(event, handed_over=event.path in written)
            elif isinstance(event, events.SplitMade):
                self._split(event)
            elif isinstance(event, events.Fitted | events.Transformed):
                self._pass_through(event)
            elif isinstance(event, events.Predicted | events.CrossValidated):
                self.of(event.features)
            elif isinstance(event, Period):
                self._period(event)
            elif isinstance(event, events.Held):
                self._learn(self._tables(event.tables))

    def of(self, table_id: str | None) -> Rows | None:
        table = self._trace.table(table_id)
        if table is None:
            return None
        if table not in self._rows:
            first_new = self._count
            if table.origins:
                self._rows[table] = Rows.joined([self._dataset(source)[at] for source, at in table.origins])
                return self._rows[table]
            self._rows[table] = self._recognise(table) or self._fresh(len(table.hashes))
            if self._count > first_new:
                if table.from_loader:
                    self.anchors.append((table, self._rows[table]))
                self.births.append((table, self._rows[table], first_new))
        return self._rows[table]

    def of_table(self, table: Table) -> Rows:
        rows = self.of(table.seen.id)
        assert rows is not None
        return rows

    def is_loaded(self, rows: Rows) -> bool:
        """Whether these rows are known from a load or a split. Oversampling may have added most of them."""
        known = [held.ids for _, held in self.distinct_loads] + [split.rows.ids for split in self.splits]
        return bool(known) and bool(np.isin(rows.ids, np.concatenate(known)).mean() >= 0.3)

    def _dataset(self, table_id: str) -> Rows:
        table = self._tables([table_id])[0]
        rows = self.of_table(table)
        if all(table is not anchor for anchor, _ in self.anchors):
            self.anchors.append((table, rows))
        return rows

    def _learn(self, tables: list[Table]) -> None:
        """Keeps those that hold only known rows. One may lead to another, in any order."""
        for table in tables * 2:
            first_new = self._count
            rows = None if table in self._rows else self._recognise(table)
            if rows is not None and self._count == first_new:
                self._rows[table] = rows
            self._count = first_new

    def _period(self, event: Period) -> None:
        table, series = self._trace.table(event.table), self.of(event.series)
        if table and series and table not in self._rows:
            ids = period_ids(series.ids, event.start, table.rows, (rows.ids for _, rows in self.anchors))
            ids[ids < 0] = self._fresh(int((ids < 0).sum())).ids
            self._rows[table] = Rows(ids, np.full(len(ids), series.sure.all()))

    def _fresh(self, count: int) -> Rows:
        self._count += count
        return Rows(np.arange(self._count - count, self._count), np.ones(count, bool))

    def _tables(self, ids: list[str] | list[str | None]) -> list[Table]:
        return [table for table in map(self._trace.table, ids) if table]

    def _load(self, event: events.Load, handed_over: bool) -> None:
        tables = self._tables(event.tables)
        for position, table in enumerate(tables):
            if position and table.rows == tables[0].rows and table.width == 1:
                rows = self._rows[tables[0]]  # A loader's labels, beside its features.
            elif handed_over or table in self._rows:
                rows = self._rows.get(table) or self._recognise(table) or self._fresh(table.rows)
            else:
                rows = self._fresh(len(table.hashes))
            self._rows[table] = rows
            self.anchors.append((table, rows))
        if tables and all((e.path, e.tables) != (event.path, event.tables) for e, _ in self.distinct_loads):
            self.distinct_loads.append((event, self._rows[tables[0]]))

    def _split(self, event: events.SplitMade) -> None:
        tables = self._tables(event.inputs)
        if not tables or any(table.rows != tables[0].rows for table in tables):
            return
        # Text says more of a row than a label beside it does.
        rows = self.of_table(max(tables, key=lambda table: (table.width, len(np.unique(table.hashes[:1000])))))
        train, test = (self._trace.row_numbers(event, side, len(rows)) for side in (event.train, event.test))
        # Within one table, distinct ids are distinct rows, whichever of the look-alikes each really is.
        if len(np.unique(rows.ids)) == len(rows):
            rows = Rows(rows.ids, np.ones(len(rows), bool))
        self.anchors.extend((table, rows) for table in tables)
        self.splits.append(SplitRows(event, rows, train, test))
        for side, selection in ((event.train_tables, train), (event.test_tables, test)):
            for table, whole in zip(map(self._trace.table, side), map(self._trace.table, event.inputs), strict=False):
                if table and whole and table.rows == len(selection):
                    self._rows[table], self.made_from[table] = rows[selection], whole

    def _pass_through(self, event: events.Fitted | events.Transformed) -> None:
        source, output = self._trace.table(event.features), self._trace.table(event.output)
        # An encoder of one label column would only teach wrong identities to look-alike columns.
        if source is None or (source.width == 1 and output is not None and output.width == 1 and _is_coarse(source)):
            return
        rows = self.of(event.features)
        if rows is None or output is None or output in self._rows:
            return
        self.made_from[output] = source
        if isinstance(event, events.Fitted) and event.kept_rows:
            rows = rows[self._trace.row_numbers(event, event.kept_rows, len(rows))]
        elif event.method == "fit_resample":
            self.of(event.output)
            return
        if len(rows) == output.rows:
            self._rows[output] = rows

    def _earlier(self) -> Iterator[tuple[Table, Rows]]:
        # Rows that are predicted one at a time must not crowd out the table that they came from.
        sizeable = (pair for pair in reversed(self._rows.items()) if pair[0].rows >= _FEW_ROWS)
        recent = list(islice(sizeable, _RECENT_TABLES))
        yield from recent
        known = {table for table, _ in recent}
        yield from (anchor for anchor in reversed(self.anchors[:_RECENT_TABLES]) if anchor[0] not in known)

    def _recognise(self, table: Table) -> Rows | None:
        earlier = list(self._earlier())
        for source, rows in earlier:
            if source.rows == table.rows and np.array_equal(source.hashes, table.hashes):
                return rows
        indexed = [(*match, rows) for source, rows in earlier if (match := _by_index(table, source))]
        if indexed:
            _, found, rows = max(indexed, key=lambda match: match[0])
            return rows[found]
        shared = [(_shared_sketches(table, source), rows) for source, rows in earlier if source.rows == table.rows]
        if shared and (best := max(shared, key=lambda pair: pair[0]))[0]:
            return best[1]
        if known := self._by_content(table, earlier):
            return known
        run = next((rows[at] for source, rows in earlier if (at := _by_run(table, source)) is not None), None)
        return run or (self._by_scale(table) if self._has_networks else None)

    def _by_scale(self, table: Table) -> Rows | None:
        """Scripts for networks often slice and scale their data by hand. It may have a label at either end."""
        for source, rows in self.anchors[:_FEW_ROWS]:
            if table.cells is None or source.cells is None or not 0 <= source.width - table.width <= 2:
                continue
            for start in range(source.width - table.width + 1):
                if found := find_rescaled(table.cells, source.cells[:, start : start + table.width]):
                    return Rows(rows.ids[found[0]], rows.sure[found[0]] & found[1])
        return None

    def _by_content(self, table: Table, earlier: list[tuple[Table, Rows]]) -> Rows | None:
        """Look each row up in the tables that hold most of them. Rows that none holds are new."""
        matches = []
        for keys_of in (_row_hashes, _unchanged_columns):
            for source, rows in earlier:
                if (keys := keys_of(table, source)) is not None:
                    found, sure = _look_up(*keys)
                    if (found >= 0).all() and sure.all():
                        return rows[found]
                    matches.append((int((found >= 0).sum()), found, sure, rows))
        matches.sort(key=lambda match: -match[0])
        if not matches or not matches[0][0]:
            return None
        ids, certain = np.full(table.rows, -1), np.ones(table.rows, bool)
        # In coarse data a row can equal another by chance, so a partial match there proves nothing.
        coarse = len(np.unique(table.hashes)) < 0.9 * table.rows or not matches[0][2][matches[0][1] >= 0].all()
        complete = matches[0][0] == table.rows
        for _, found, sure, rows in matches:
            take = (ids < 0) & (found >= 0)
            ids[take] = rows.ids[found[take]]
            certain[take] = rows.sure[found[take]] & sure[take] & (complete or not coarse)
        ids[ids < 0] = self._fresh(int((ids < 0).sum())).ids
        return Rows(ids, certain)


def _is_coarse(table: Table) -> bool:
    return len(np.unique(table.hashes)) < table.rows / 4


def _shared_sketches(table: Table, source: Table) -> int:
    """None, where most differ: a weekday or a visit number can run alike in two sets of other rows."""
    shared = len(table.sketches & source.sketches)
    return shared if 3 * shared > min(len(table.sketches), len(source.sketches)) or shared >= 3 else 0


def _shared_columns(table: Table, source: Table) -> tuple[Array, Array] | None:
    names = [name for name in table.columns if name in source.columns]
    if not names or table.cells is None or source.cells is None:
        return None
    return (
        table.cells[:, [table.columns[name] for name in names]],
        source.cells[:, [source.columns[name] for name in names]],
    )


def _by_index(table: Table, source: Table) -> tuple[int, Array] | None:
    """A pandas index survives filtering and sampling, but may have been reset.

    Returns how many columns confirm it, and the positions in `source` that it gives.
    """
    if table.index is None or source.index is None or (shared := _shared_columns(table, source)) is None:
        return None
    found = positions(source.index, table.index)
    if (found < 0).any():
        return None
    ours, theirs = shared[0], shared[1][found]
    agrees = ((ours == theirs) | np.isnan(theirs)).all(axis=0) & ~np.isnan(theirs).all(axis=0)
    varies = (ours != ours[0]).any(axis=0)
    confirmed = agrees.all() or (table.rows >= 20 and (agrees & varies).any())
    return (int(agrees.sum()), found) if confirmed else None


def _by_run(table: Table, source: Table) -> Array | None:
    """Lags and sliding windows: a column that is an unbroken stretch of one of the source's."""
    if table.cells is None or source.cells is None or not 2 * _FEW_ROWS <= table.rows <= source.rows:
        return None
    columns = [column.tobytes() for column in source.cells.T[:_MOST_SERIES]]
    for values in table.cells.T[::-1][:_MOST_SERIES]:
        if len(np.unique(values)) < _FEW_ROWS:
            continue
        for start in (column.find(values.tobytes()) for column in columns):
            if start >= 0 and start % 8 == 0:
                run = np.arange(start // 8, start // 8 + table.rows)
                indexed = run if table.index is None or source.index is None else positions(source.index, table.index)
                # An index that was kept says which row a lag belongs to; one that was reset does not.
                return indexed if indexed[0] > 0 and len(np.unique(indexed - run)) == 1 else run
    return None


def _row_hashes(table: Table, source: Table) -> tuple[Array, Array] | None:
    related = table.width == source.width and np.isin(table.hashes, source.hashes).any()
    return (table.hashes, source.hashes) if related else None


def _unchanged_columns(table: Table, source: Table) -> tuple[Array, Array] | None:
    """One key a row for both tables, from the columns that came through unchanged."""
    shared = _shared_columns(table, source) or _columns_by_values(table, source)
    if shared is None:
        return None
    ours, theirs = shared
    kept = [column for column in range(ours.shape[1]) if np.isin(ours[:, column], theirs[:, column]).all()]
    if not kept:
        return None
    our_keys, their_keys = _row_keys(ours[:, kept]), _row_keys(theirs[:, kept])
    telling = len(np.unique(their_keys)) >= 0.5 * source.rows or len(kept) == table.width > 1
    return (our_keys, their_keys) if telling and np.isin(our_keys, their_keys).all() else None


def _columns_by_values(table: Table, source: Table) -> tuple[Array, Array] | None:
    """Without names: pair each column of varied values with the only one that holds them all."""
    if table.cells is None or source.cells is None or table.width * source.width > 5000 or table.rows < _FEW_ROWS:
        return None
    sample = table.cells[:: max(1, table.rows // 50)]
    holders = [
        np.flatnonzero(source.holds(values)).tolist() if len(np.unique(values)) >= _FEW_ROWS else []
        for values in sample.T
    ]
    paired = [column for column, holder in enumerate(holders) if len(holder) == 1]
    if not paired:
        return None
    return table.cells[:, paired], source.cells[:, [holders[column][0] for column in paired]]


def _row_keys(cells: Array) -> Array:
    keys = np.zeros(len(cells), "uint64")
    for column in (cells + 0.0).T:
        keys = (keys ^ np.ascontiguousarray(column).view("uint64")) * np.uint64(0x9E3779B97F4A7C15)
        keys ^= keys >> np.uint64(29)
    return keys


def _look_up(keys: Array, among: Array) -> tuple[Array, Array]:
    """Each key's position in `among` (or -1), and whether that position is the only possible one."""
    for start in np.flatnonzero(among[: max(0, len(among) - len(keys) + 1)] == keys[0])[:100]:
        if len(keys) >= _FEW_ROWS and np.array_equal(among[start : start + len(keys)], keys):
            return np.arange(start, start + len(keys)), np.ones(len(keys), bool)
    order = np.argsort(among, kind="stable")
    first = np.searchsorted(among[order], keys)
    count = np.searchsorted(among[order], keys, side="right") - first
    # The n-th copy of a row is taken for the n-th look-alike, so that a shuffle invents no repeats.
    own_order = np.argsort(keys, kind="stable")
    repeat = np.empty(len(keys), "int64")
    repeat[own_order] = np.arange(len(keys)) - np.searchsorted(keys[own_order], keys[own_order])
    found = order[np.minimum(first + repeat % np.maximum(count, 1), len(among) - 1)]
    return np.where(count > 0, found, -1), count == 1
