"""Finds the loaded column and the rows that a truth was taken from.

What the code had at hand suggests rows, and the labels there must be the truth. The experiment then tests it.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from auditor.graph.networks.outputs import plain_labels
from auditor.graph.rows.identity import Rows, RowTracker
from auditor.graph.rows.matching import look_up, row_hashes
from auditor.graph.rows.relations import follows, is_recoded, positions, same
from auditor.graph.rows.rescaling import find_rescaled
from auditor.graph.trace import events
from auditor.graph.trace.reader import Array, Table, Trace
from auditor.graph.trace.tap_events import Paired

FEWEST_ROWS = 10
_WIDEST_TABLE = 2000
_WIDEST_WITH_KEYS = 50
_MOST_TABLES = 30
_MOST_FOLDS = 12


@dataclass(frozen=True, eq=False)
class RowLocation:
    load: events.Load
    table: Table
    columns: tuple[int, ...]  # Several for one-hot labels, or where the file holds its labels twice.
    at: Array  # For each row of the truth, its position in `table`.
    sure: Array
    is_derived: bool = False  # The truth is cut or rescaled from that column.

    @property
    def levels(self) -> int:
        """How many values its column has."""
        return len(np.unique(labels_in(self.table, self.columns)))

    def rows(self, tracker: RowTracker) -> Rows:
        return Rows(tracker.of_table(self.table).ids[self.at], self.sure)


def loaded_tables(trace: Trace) -> list[tuple[events.Load, Table]]:
    """The first loaded first, since a later one may be of a file that the run wrote."""
    found: dict[Table, events.Load] = {}
    for load in trace.of(events.Load):
        for table in filter(None, map(trace.table, load.tables)):
            found.setdefault(table, load)
    return [(load, table) for table, load in found.items() if table.cells is not None][:_MOST_TABLES]


def loaded_beside(load: events.Load, table: Table, trace: Trace) -> list[Table]:
    """The tables of that load with as many rows, itself included."""
    return [each for each in map(trace.table, load.tables) if each and each.rows == table.rows]


def labels_in(table: Table, columns: Sequence[int]) -> Array:
    assert table.cells is not None
    plain = plain_labels(table.cells[:, list(columns)])
    assert plain is not None
    return plain[:, 0]


def others_like(place: RowLocation, trace: Trace) -> list[tuple[Table, tuple[int, ...]]]:
    """The same labels in other loaded tables, as when the training rows have a file of their own."""
    ours, found = labels_in(place.table, place.columns), []
    names = [name for name, column in place.table.columns.items() if column in place.columns]
    for _, table in loaded_tables(trace):
        if table is place.table or table.rows < FEWEST_ROWS:
            continue
        if names and all(name in table.columns for name in names):
            found.append((table, tuple(table.columns[name] for name in names)))
        elif table.width == place.table.width and not (names and table.columns):
            theirs = labels_in(table, place.columns)
            is_measured = len(np.unique(ours)) > len(ours) / 2
            if is_measured or np.isin(ours, theirs).mean() > 0.9:
                found.append((table, place.columns))
    return found


def locate(
    truth: Array, sizes: list[int], given: Table, at_hand: list[Table], trace: Trace, tracker: RowTracker
) -> RowLocation | None:
    """`sizes` are those of the folds or batches that it was joined from."""
    whole = _locate(truth, given.index, at_hand, trace, tracker) or _as_keys(truth, trace)
    if whole or not 1 < len(sizes) <= _MOST_FOLDS or sum(sizes) != len(truth):
        return whole or as_a_whole_table(truth, trace)
    places: list[RowLocation] = []
    for part in np.split(truth, np.cumsum(sizes)[:-1]):
        place = _locate(part, None, at_hand, trace, tracker)
        if place is None or (places and (place.table, place.columns) != (places[0].table, places[0].columns)):
            return None
        places.append(place)
    at, sure = (np.concatenate([getattr(place, name) for place in places]) for name in ("at", "sure"))
    return replace(places[0], at=at, sure=sure)


def as_items(truth: Array, pair: Paired, trace: Trace) -> RowLocation | None:
    """Where a harness says which rows they are."""
    for load, table in loaded_tables(trace):
        if pair.items and pair.items.positions and table.seen.id == pair.items.table:
            at = trace.row_numbers(pair, pair.items.positions, table.rows)
            if len(at) == len(truth) and (columns := _label_columns(table, at, truth)):
                return RowLocation(load, table, columns, at, np.ones(len(at), bool))
    return None


def as_a_whole_table(truth: Array, trace: Trace) -> RowLocation | None:
    return next(filter(None, (_in_another_order(*each, truth) for each in loaded_tables(trace))), None)


def _locate(
    truth: Array, index: Array | None, at_hand: list[Table], trace: Trace, tracker: RowTracker
) -> RowLocation | None:
    if len(truth) < FEWEST_ROWS or len(np.unique(truth)) < 2:
        return None
    loaded = [pair for pair in loaded_tables(trace) if pair[1].rows >= len(truth) and pair[1].width <= _WIDEST_TABLE]
    clues = _Clues(truth, index, at_hand, trace, tracker)
    for suggest in (clues.declared, clues.indices, clues.matched, clues.stretches, clues.values, clues.rescaled):
        for load, table in loaded:
            if place := next(_places(load, table, suggest(load, table), truth), None):
                # In easy data the classes also follow from a feature, which has more values than a label has.
                beside = (each for each in loaded_beside(load, table, trace) if place.is_derived)
                known = (each for each in beside if each.cells is not None and each.width <= _WIDEST_TABLE)
                others = (other for each in known for other in _places(load, each, [(place.at, place.sure)], truth))
                return min([place, *others], key=lambda each: each.levels)
    return None


def _places(
    load: events.Load, table: Table, suggestions: Iterable[tuple[Array, Array]], truth: Array
) -> Iterator[RowLocation]:
    for at, sure in suggestions:
        is_usable = (at >= 0).all() and 2 * sure.sum() >= len(at)
        if is_usable and (columns := _label_columns(table, at[sure], truth[sure])):
            labels = labels_in(table, columns)[at[sure]]
            is_derived = not (same(labels, truth[sure]) or is_recoded(labels, truth[sure]))
            yield RowLocation(load, table, columns, at, sure, is_derived)


def _as_keys(truth: Array, trace: Trace) -> RowLocation | None:
    """In retrieval a label is the id of a document, and the truth is that document's place in the corpus."""
    if len(truth) < FEWEST_ROWS or not 0 <= truth.min() < truth.max() or (truth % 1).any():
        return None
    loaded = [(load, table) for load, table in loaded_tables(trace) if table.width <= _WIDEST_WITH_KEYS]
    for (load, queries), (_, corpus) in product(loaded, loaded):
        if queries is not corpus and queries.rows == len(truth) and truth.max() < corpus.rows:
            assert queries.cells is not None and corpus.cells is not None
            ids = [column[truth.astype("int64")] for column in corpus.cells.T if len(np.unique(column)) == corpus.rows]
            if own := tuple(n for n, column in enumerate(queries.cells.T) if any(same(column, each) for each in ids)):
                return RowLocation(load, queries, own[:1], np.arange(len(truth)), np.ones(len(truth), bool))
    return None


def _label_columns(table: Table, at: Array, truth: Array) -> tuple[int, ...]:
    """Those that are the truth under any code; or else, of those that it follows from, the one with fewest values."""
    assert table.cells is not None
    cells, everything = table.cells[at], tuple(range(table.width))
    if len(np.unique(truth)) < 2:
        return ()
    if table.width > 1 and (plain := plain_labels(cells)) is not None and plain.shape[1] == 1:
        return everything if follows(plain[:, 0], truth) else ()
    giving = [n for n in everything if follows(cells[:, n], truth)]
    coded = [n for n in giving if same(cells[:, n], truth) or is_recoded(cells[:, n], truth)]
    levels = {n: len(np.unique(cells[:, n])) for n in giving}
    coarsest = [n for n in giving if levels[n] == min(levels.values())]
    # Sorted labels also follow from a row's number.
    return tuple(coded or (coarsest if len(coarsest) == 1 and (np.diff(truth) < 0).any() else ()))


def _in_another_order(load: events.Load, table: Table, truth: Array) -> RowLocation | None:
    """All of a table of labels, where the code has shuffled it."""
    plain = plain_labels(table.cells) if table.rows == len(truth) >= FEWEST_ROWS else None
    if plain is None or plain.shape[1] > 1 or not same(np.sort(labels := plain[:, 0]), np.sort(truth)):
        return None
    at = np.empty(len(truth), "int64")
    at[np.argsort(truth, kind="stable")] = np.argsort(labels, kind="stable")
    return RowLocation(load, table, tuple(range(table.width)), at, np.zeros(len(truth), bool))


Suggestions = Iterator[tuple[Array, Array]]


class _Clues:
    def __init__(
        self, truth: Array, index: Array | None, at_hand: list[Table], trace: Trace, tracker: RowTracker
    ) -> None:
        self._truth, self._index, self._trace, self._tracker = truth, index, trace, tracker
        self._count = len(truth)
        self._alike = [table for table in at_hand if table.rows == self._count]
        self._longer = [table for table in at_hand if table.rows > self._count]
        self._all = np.ones(self._count, bool)
        self._recognised: dict[Table, Rows | None] = {}

    def declared(self, load: events.Load, table: Table) -> Suggestions:
        if table.rows == self._count:
            yield np.arange(self._count), self._all
        loaded = self._tracker.of_table(table).ids
        for split in self._tracker.splits:
            for side in (side for side in (split.test, split.train) if len(side) == self._count):
                yield positions(loaded, split.rows.ids[side]), split.rows.sure[side]
                if len(split.rows) == table.rows:
                    yield side, self._all
        for index in (self._index, *(each.index for each in self._alike)):
            if index is not None and table.index is not None and len(index) == self._count:
                yield positions(table.index, index), self._all

    def indices(self, load: events.Load, table: Table) -> Suggestions:
        for vector in (each.vector for each in (*self._alike, *self._longer) if each.vector is not None):
            if len(vector) == table.rows and np.isin(vector, (0, 1)).all():
                yield from (
                    (at, self._all) for at in map(np.flatnonzero, (vector, 1 - vector)) if len(at) == self._count
                )
            elif np.isin(vector, np.arange(table.rows)).all() and len(np.unique(vector)) == len(vector):
                order = vector.astype("int64")
                yield from ((at, self._all) for at in (order[-self._count :], order[: self._count]))

    def matched(self, load: events.Load, table: Table) -> Suggestions:
        loaded = self._tracker.of_table(table).ids
        for each in (each for each in self._alike if each.width > 1 or len(np.unique(each.hashes)) > each.rows / 2):
            if rows := self._rows_of(each):
                yield positions(loaded, rows.ids), rows.sure
            # Features that were made from the whole table, in any way, have kept its order.
            for whole in (
                *(other for other in self._longer if other.rows == table.rows),
                *loaded_beside(load, table, self._trace),
            ):
                if keys := row_hashes(each, whole) or _without_a_column(each, whole):
                    yield look_up(*keys)

    def stretches(self, load: events.Load, table: Table) -> Suggestions:
        """Either end of the loaded table, or of one that was shuffled from it; or the loaded table in folds."""
        folds = range(self._count, table.rows - self._count, self._count)[:_MOST_FOLDS]
        for start in (table.rows - self._count, 0, *folds):
            yield np.arange(start, start + self._count), self._all
        loaded = self._tracker.of_table(table).ids
        for rows in filter(None, (self._rows_of(each) for each in self._longer if each.width > 1)):
            for end in (slice(-self._count, None), slice(self._count)):
                yield positions(loaded, rows.ids[end]), rows.sure[end]

    def values(self, load: events.Load, table: Table) -> Suggestions:
        """A measured label is all but its row's name."""
        if table.cells is not None and len(np.unique(self._truth)) > self._count / 2:
            with np.errstate(over="ignore"):
                ours, theirs = self._truth.astype("float32"), table.cells.astype("float32")
            yield from (look_up(ours, column) for column in theirs.T[(theirs == ours[0]).any(axis=0)])

    def _rows_of(self, table: Table) -> Rows | None:
        if table not in self._recognised:
            self._recognised[table] = self._tracker.recognised(table)
        return self._recognised[table]

    def rescaled(self, load: events.Load, table: Table) -> Suggestions:
        for each in self._alike:
            for source in loaded_beside(load, table, self._trace):
                if each.cells is not None and source.cells is not None and 0 <= source.width - each.width <= 2:
                    for start in range(source.width - each.width + 1):
                        if found := find_rescaled(each.cells, source.cells[:, start : start + each.width]):
                            yield found


def _without_a_column(table: Table, source: Table) -> tuple[Array, Array] | None:
    """Rows of features, and the same with a label at one end."""
    if table.cells is None or source.cells is None or table.width < 2 or not 1 <= source.width - table.width <= 2:
        return None
    for start in range(source.width - table.width + 1):
        part = Table.of_cells(source.cells[:, start : start + table.width], source.seen)
        if np.isin(table.hashes, part.hashes).all():
            return table.hashes, part.hashes
    return None
