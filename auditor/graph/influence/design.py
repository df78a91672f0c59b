"""Chooses the values to move, so that an honest estimate cannot change."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from auditor.graph.influence import exchange
from auditor.graph.influence.intervention import Intervention, TableChange
from auditor.graph.influence.outliers import places_rows
from auditor.graph.leaks import time
from auditor.graph.leaks.columns import ColumnOrigins
from auditor.graph.leaks.exposure import labelled_sources
from auditor.graph.leaks.sides import as_made
from auditor.graph.metrics.frozen import Frozen
from auditor.graph.observation import Observation
from auditor.graph.pairs.locating import loaded_tables
from auditor.graph.results.predictions import Trial
from auditor.graph.rows.identity import Rows
from auditor.graph.rows.relations import FIRST_LOOK, follows, is_recoded, positions, same, unique
from auditor.graph.trace import events
from auditor.graph.trace.reader import Array, Table
from auditor.guest.fingerprints import TEXT_FLOOR
from auditor.records.metrics import Evaluation

_FEWEST_ROWS = 10
_CONTROL_SHARE = 0.2  # Of the test rows keep their labels, which tells a row's own label from other rows'.
_WIDEST_TABLE = 2000
_MOST_COMPARED = 20_000  # Pairs of a loaded column and a feature.


class HeldOut:
    """One held-out evaluation, and the loaded table that its rows are from."""

    def __init__(self, evaluation: Evaluation, seen: Observation, lineage: ColumnOrigins) -> None:
        self.evaluation, self.seen, self.lineage = evaluation, seen, lineage
        self.trial = _first_made(seen.trials[evaluation.id], seen)
        self._sure = np.flatnonzero(self.trial.test.sure)
        self._test = self._as_loaded(self.trial.test, self.trial.test_table)[self._sure]
        self._train = self._as_loaded(self.trial.train, self.trial.train_table)

    def _as_loaded(self, rows: Rows, table: Table) -> Rows:
        """Rows with none of their loaded values left may keep their index. That is a guess, which the run tests."""
        if table.index is None or table.rows != len(rows) or any(self.lineage.loads(rows)):
            return rows
        for load, loaded in self.seen.tracker.distinct_loads:
            source = self.seen.trace.table(load.tables[0])
            if source and source.index is not None and ((at := positions(source.index, table.index)) >= 0).all():
                return loaded[at]
        return rows

    def _own_ids(self, chosen: Array) -> Array:
        """The trial's ids of some of the test rows."""
        return np.asarray(self.trial.test.ids[self._sure[chosen]])

    def changes(self) -> Iterator[Intervention]:
        if len(self._test) < _FEWEST_ROWS or self._load is None:
            return
        if self._labels:
            yield self._of_labels(*self._labels)
        elif self._sources:
            return  # A change in the run's own file would come after whatever made that file.
        is_dated = bool(self._dates)
        if self._times is not None and (is_dated or not self._labels) and (tail := self._of_tail(self._times)):
            yield tail
        elif self.has_made_labels and (unused := self._unused_columns()):
            yield replace(self._of_labels(*unused), is_guessed=True)

    def exchanges(self, change: Intervention) -> Iterator[Intervention]:
        """The same change of labels, made by moving the features; and then its control."""
        assert self._load is not None
        (part,), (tables, rows) = change.parts, self._load
        if change.varied != "labels" or change.is_series or change.is_guessed or part.table not in tables:
            return
        assert part.table.cells is not None
        moved = np.flatnonzero(part.order != np.arange(len(rows)))
        for order in (part.order, exchange.within_classes(part.table.cells[:, part.columns], moved)):
            if order is not None and (parts := exchange.moving_features(tables, part.table, part.columns, order)):
                takes = self._own_ids(positions(self._at, np.argsort(order)[self._at]))
                made = replace(change, parts=parts, takes=np.stack([self.trial.test.ids[self._sure], takes]))
                yield made if order is part.order else replace(made, changed=change.changed[:0], is_control=True)

    @cached_property
    def has_made_labels(self) -> bool:
        """Whether the rows are loaded ones, and their labels are no column of any file: a sum, a ratio, a rule."""
        if len(self._test) < _FEWEST_ROWS or self._load is None or self._labels or self._sources:
            return False
        given = (t for load, t in loaded_tables(self.seen.trace) if not self.seen.tracker.is_handed_over(load))
        others = (table for table in given if table not in self._load[0])
        return not any(table.holds(self._truth).any() for table in others)

    def _unused_columns(self) -> tuple[Table, tuple[int, ...]] | None:
        """The loaded columns that the model is not given. The label must be made from some of them."""
        assert self._load is not None
        table = max(self._load[0], key=lambda each: each.width)
        given, at = as_made(self.trial.test_table, self.trial.test[self._sure], self.seen.tracker)
        if table.cells is None or given.cells is None or at.min() < 0 or table.width * given.width > _MOST_COMPARED:
            return None
        is_test, features = np.isin(np.arange(table.rows), self._at), given.cells[at]
        columns = tuple(
            position
            for position, column in enumerate(table.cells.T)
            if not places_rows(column, is_test) and not _is_among(column[self._at], features)
        )
        return (table, columns) if columns else None

    def predicted_labels(self) -> events.Predicted | None:
        """The call whose output is what the evaluation takes for the truth, where no loaded column is that."""
        trace, fits, truth = self.seen.trace, self.seen.fits, self._truth
        for call in trace.of(events.Predicted) if self._load and not self._labels else ():
            fit, output, rows = fits.behind(call.state, call), trace.table(call.output), self._rows_of(call)
            if fit and fit.labels and output and output.vector is not None and rows and output.rows == len(rows):
                at = positions(rows.ids, self._test.ids)
                is_earlier = fits.position(call) < fits.position(self.trial.fit)
                if is_earlier and (at >= 0).all() and _is_one_to_one(output.vector[at], truth):
                    return call
        return None

    @property
    def has_dates(self) -> bool:
        return bool(self._dates)

    def _rows_of(self, call: events.Predicted) -> Rows | None:
        return None if call.fold else self.seen.tracker.of(call.features)

    @cached_property
    def _truths(self) -> Array:
        frozen = self.seen.side.predictions[self.evaluation.id]
        return np.asarray(frozen.truth[positions(frozen.row, self.trial.test.ids[self._sure])])

    @property
    def _truth(self) -> Array:
        return self._truths[:, 0]

    @cached_property
    def _load(self) -> tuple[list[Table], Rows] | None:
        """The first that holds the test rows, since a later one may be of a file that the run wrote."""
        for load, rows in self.seen.tracker.distinct_loads:
            tables = [table for table in map(self.seen.trace.table, load.tables) if table]
            tables = [t for t in tables if t.rows == len(rows) and t.cells is not None and t.width <= _WIDEST_TABLE]
            if tables and np.isin(self._test.ids, rows.ids).all():
                return tables, rows
        return None

    @cached_property
    def _at(self) -> Array:
        assert self._load is not None
        return positions(self._load[1].ids, self._test.ids)

    @cached_property
    def _labels(self) -> tuple[Table, tuple[int, ...]] | None:
        """The loaded columns of all of a row's labels."""
        assert self._load is not None
        outputs = [[(self._at, truth), *self._training_labels()] for truth in self._truths.T]
        # That the run's own file keeps the order of its source is a guess, which the run tests.
        tables = [each for each in self._sources or self._load[0] if each.rows == len(self._load[1])]
        for table in reversed(tables):
            assert table.cells is not None
            found = [_label_columns(table.cells, samples) for samples in outputs]
            if all(found):
                return table, tuple(sorted({column for columns in found for column in columns}))
        return None

    @cached_property
    def _sources(self) -> list[Table]:
        return labelled_sources(self._test, self._truth, self.lineage)

    def _training_labels(self) -> Iterator[tuple[Array, Array]]:
        assert self._load is not None
        labels, rows = self.seen.trace.table(self.trial.fit.labels), self.seen.tracker.of(self.trial.fit.features)
        if labels and rows and labels.vector is not None and labels.rows == len(rows):
            at = positions(self._load[1].ids, rows.ids)
            known = (at >= 0) & rows.sure
            if known.sum() >= _FEWEST_ROWS:
                yield at[known], labels.vector[known]

    @cached_property
    def _dates(self) -> list[Array]:
        """Of the loaded rows, by each date that puts the test rows after the training rows."""
        assert self._load is not None
        clocks = time.loaded_clocks(self.lineage, Rows.joined([self._train, self._test]))
        return [c.at(self._load[1]) for c in clocks if _is_after(c.at(self._test), c.at(self._train))]

    @cached_property
    def _times(self) -> Array | None:
        """Of the loaded rows: a date, a column or the order of the file, if one parts the test rows from the rest."""
        assert self._load is not None
        if self._dates:
            return self._dates[0]
        tables, rows = self._load
        trained = positions(rows.ids, self._train.ids[self._train.sure])
        trained, place = trained[trained >= 0], np.arange(len(rows), dtype=float)
        columns = [column for table in tables if table.cells is not None for column in table.cells.T]
        for times in (*columns, place, -place):
            if (times[self._at[:FIRST_LOOK]] < times[trained[:FIRST_LOOK]].max(initial=-np.inf)).any():
                continue
            is_a_clock = (times < TEXT_FLOOR).all() and len(unique(times[self._at])) > 1
            if is_a_clock and _is_after(times[self._at], times[trained]):
                return times
        return None

    def _of_labels(self, table: Table, columns: tuple[int, ...]) -> Intervention:
        assert self._load is not None and table.cells is not None
        at, times, generator = self._at, self._times, np.random.default_rng(0)
        # A repeat whose label changed would no longer be dropped as one.
        hashes = self._load[0][0].hashes
        kinds, counts = np.unique(hashes, return_counts=True)
        single = at[positions(kinds[counts > 1], hashes[at]) < 0]
        at = unique(single if len(single) >= _FEWEST_ROWS else at)
        if times is None:
            at = at[~np.isin(at, exchange.first_of_classes(table.cells[:, columns]))]
            chosen = generator.permutation(at)[int(_CONTROL_SHARE * len(at)) :]
        else:
            chosen = at[times[at] >= np.median(times[at])]
        order = np.arange(table.rows)
        takers, givers = self._against_the_estimates(positions(self._at, generator.permutation(chosen)))
        order[self._at[takers]] = self._at[givers]
        cells = table.cells[:, columns]
        differs = (cells[order] != cells).any(axis=1)
        differs &= order != np.arange(table.rows)
        steady = np.ones(len(self._at), bool)
        if times is not None and differs.any():
            steady = times[self._at] <= times[differs].min()
        changed = self._own_ids(differs[self._at])
        return Intervention(
            "labels", [TableChange(table, columns, order)], changed, self._own_ids(steady), times is not None
        )

    def _against_the_estimates(self, rows: Array) -> tuple[Array, Array]:
        """Which test rows take the labels of which, so that the model does badly and what it won is lost."""
        frozen = self.seen.side.predictions[self.evaluation.id]
        is_ranked = len(frozen.spec.classes) <= 2
        estimates = frozen.scores[:, -1] if is_ranked and frozen.scores is not None else frozen.predicted[:, 0]
        lead = frozen.predicted[:, 0] - self._rivals_predict(frozen) if is_ranked else np.zeros(len(frozen.row))
        at = positions(frozen.row, self._own_ids(rows))
        takers, givers = rows[np.lexsort((estimates[at], lead[at]))], rows[np.argsort(self._truth[rows], kind="stable")]
        return takers, givers[::-1] if is_ranked else np.roll(givers, len(rows) // 2)

    def _rivals_predict(self, frozen: Frozen) -> Array:
        """On average, the models that the same line tries on the same rows. Where they differ, they are made right."""
        same_line = (e for e in self.seen.results.metrics.evaluations if e.site == self.evaluation.site)
        others = (self.seen.side.predictions[each.id] for each in same_line)
        rivals = [each.predicted[:, 0] for each in others if np.array_equal(each.row, frozen.row)]
        return np.asarray(np.mean(rivals, axis=0))

    def _of_tail(self, times: Array) -> Intervention | None:
        assert self._load is not None
        table, cut = self._load[0][0], np.nanmedian(times[self._at])
        assert table.cells is not None
        tail, earlier = np.flatnonzero(times > cut), np.flatnonzero(times <= cut)
        dates = {name for load in self.seen.trace.of(events.Load) for name in load.times}
        columns = tuple(
            position
            for position, column in enumerate(table.cells.T)
            if _is_measured(column, tail, earlier) and table.seen.names and table.seen.names[position] not in dates
        )
        order = np.arange(table.rows)
        order[tail] = np.random.default_rng(0).permutation(tail)
        by_time = self._own_ids(np.argsort(times[self._at], kind="stable"))[: (times[self._at] <= cut).sum()]
        # Without an index, a window is known by any one of its rows, and may end after that one.
        margin = self.trial.test_table.width if self.trial.test_table.index is None else 0
        steady = by_time[: max(0, len(by_time) - margin)]
        if not columns or len(tail) < 2 or not len(steady):
            return None
        return Intervention(
            "tail", [TableChange(table, columns, order)], self._own_ids(times[self._at] > cut), steady, is_series=True
        )


def _label_columns(cells: Array, samples: list[tuple[Array, Array]]) -> list[int]:
    """Those that a label is, or else is recoded from, or else the only one that it follows from."""
    giving = [n for n, column in enumerate(cells.T) if all(follows(column[at], labels) for at, labels in samples)]
    equal = [n for n in giving if same(cells[samples[-1][0], n], samples[-1][1])]
    coded = [n for n in giving if all(is_recoded(cells[at, n], labels) for at, labels in samples)]
    return equal or coded or (giving if len(giving) == 1 else [])


def _first_made(trials: list[Trial], seen: Observation) -> Trial:
    """Later folds train on the changed rows, and could use up other draws of a generator that they share."""
    began = {fold.id: fold.time for fold in seen.trace.of(events.Fold)}
    return min(trials, key=lambda trial: began.get(trial.fold or "", trial.fit.time))


def _is_measured(column: Array, tail: Array, earlier: Array) -> bool:
    """False for text, and for what places a row: a counter, a number that stands for a time or for an entity."""
    if (column >= TEXT_FLOOR).any():
        return False
    values = column[~np.isnan(column)]
    is_sorted = (np.diff(values) >= 0).all() or (np.diff(values) <= 0).all()
    is_whole = (values == values.round()).all()
    return not is_sorted and not (is_whole and np.isin(column[tail], column[earlier]).all())


def _is_among(column: Array, features: Array) -> bool:
    """As it is, rescaled, with its gaps filled, or as dummies. Free text is taken to be."""
    known = ~np.isnan(column)
    is_free_text = (column >= TEXT_FLOOR).any() and 2 * len(np.unique(column)) > len(column)
    return bool(is_free_text) or any(follows(column[known], feature[known]) for feature in features.T)


def _is_after(later: Array, earlier: Array) -> bool:
    later, earlier = later[~np.isnan(later)], earlier[~np.isnan(earlier)]
    return bool(len(later) and len(earlier) and later.min() >= earlier.max())


def _is_one_to_one(first: Array, second: Array) -> bool:
    return same(first, second) or (len(np.unique(second)) > 1 and is_recoded(first, second))
