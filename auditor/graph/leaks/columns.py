"""Which tables' values flowed into which. That a step saw some rows means nothing unless its output is used."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from auditor.graph.models.fits import Fits
from auditor.graph.rows.identity import Rows, RowTracker
from auditor.graph.rows.relations import overlap, positions
from auditor.graph.trace import events
from auditor.graph.trace.reader import Array, Table, Trace
from auditor.guest.fingerprints import TEXT_FLOOR

_SAMPLED_ROWS = 2000
WIDEST_TABLE = 5000


@dataclass(frozen=True)
class Product:
    """One output of a fitted transformer."""

    fit: events.Fitted
    given: Table
    output: Table
    call: events.Event


@dataclass(frozen=True)
class LoadedValues:
    """What was loaded with each of some rows."""

    name: str
    values: Array

    @property
    def is_text(self) -> bool:
        return bool((self.values >= TEXT_FLOOR).any())


@dataclass(frozen=True)
class LoadedColumn(LoadedValues):
    table: Table
    position: int


class _Place(NamedTuple):
    table: Table
    position: int
    column: Array
    at: Array  # Where each row stands in it, or -1.


def column_keys(cells: Array) -> list[bytes]:
    """Equal for equal columns, whatever their floating-point type."""
    narrowed = np.where(cells >= TEXT_FLOOR, cells, cells.astype("float32")) + 0.0
    return [column.tobytes() for column in np.where(np.isnan(narrowed), np.nan, narrowed).T]


class ColumnOrigins:
    def __init__(self, trace: Trace, tracker: RowTracker, fits: Fits) -> None:
        self.trace, self.tracker, self.fits = trace, tracker, fits
        self._ancestries: dict[Table, list[Table]] = {}

    @cached_property
    def products(self) -> list[Product]:
        found = []
        for call in self.trace.events:
            if isinstance(call, events.Fitted | events.Transformed) and call.method != "inverse_transform":
                fit = call if isinstance(call, events.Fitted) else self.fits.behind(call.state, call)
                given, output = self.trace.table(call.features), self.trace.table(call.output)
                if fit and given and output and output is not given:
                    found.append(Product(fit, given, output, call))
        return found

    def ancestry(self, table: Table) -> list[Table]:
        if table not in self._ancestries:
            found = [table]
            for current in found:
                parents = [self.tracker.made_from.get(current)]
                parents += [product.given for product in self.products if product.output is current]
                if not any(parents):
                    parents = [p.output for p in self.products if p.output not in found and self._carries(p, current)]
                found += [parent for parent in dict.fromkeys(parents) if parent and parent not in found]
            self._ancestries[table] = found
        return self._ancestries[table]

    def steps_into(self, table: Table) -> list[Product]:
        """The transformers' outputs that `table` was made from."""
        ancestry = self.ancestry(table)
        return [product for product in self.products if product.output in ancestry]

    def aligned(self, table: Table, other: Table) -> tuple[Array, Array] | None:
        """Positions of the same rows in both tables: a sample, when `other` holds at least half of `table`."""
        ours = np.arange(table.rows)[:: max(1, table.rows // _SAMPLED_ROWS)]
        theirs = positions(self.tracker.of_table(other).ids, self.tracker.of_table(table).ids[ours])
        return (ours[theirs >= 0], theirs[theirs >= 0]) if (theirs >= 0).mean() >= 0.5 else None

    def _carries(self, product: Product, table: Table) -> bool:
        """Whether values that the transformer changed stand in `table`, which other code made."""
        output, given = product.output, product.given
        if table.seen.time < output.seen.time or (pair := self.aligned(table, output)) is None:
            return False
        ours, theirs = pair
        if np.array_equal(table.hashes[ours], output.hashes[theirs]):
            # A resampler's output holds its input's rows, so only the same rows prove that it was used.
            return product.fit.method != "fit_resample" or self._same_rows(table, output)
        if table.cells is None or output.cells is None or output.width > WIDEST_TABLE or given.rows != output.rows:
            return False
        untouched = set() if given.cells is None else set(column_keys(given.cells[theirs]))
        varied = output.cells[theirs][:, (output.cells[theirs] != output.cells[theirs[0]]).any(axis=0)]
        return not (set(column_keys(varied)) - untouched).isdisjoint(column_keys(table.cells[ours]))

    def _same_rows(self, table: Table, other: Table) -> bool:
        return table.rows == other.rows and np.array_equal(np.sort(table.hashes), np.sort(other.hashes))

    def is_anchored(self, rows: Rows) -> bool:
        """Whether these rows are known from a load or a split, and not first met at the model."""
        known = np.zeros(len(rows), bool)
        # A data loader's batches are what the model is given: they say nothing of where a row is from.
        for anchored in (held for table, held in self.tracker.anchors if not table.from_loader):
            known |= np.isin(rows.ids, anchored.ids)
            if known.mean() >= 0.3:  # Oversampling may have added the rest.
                return True
        return False

    def loads(self, rows: Rows) -> Iterator[tuple[events.Load, Rows]]:
        return ((load, held) for load, held in self.tracker.distinct_loads if overlap(held.ids, rows.ids))

    def sources(self, rows: Rows) -> list[Table]:
        return [table for load, _ in self.loads(rows) for table in map(self.trace.table, load.tables) if table]

    def is_given(self, column: LoadedColumn) -> bool:
        """False for one of a file that the run wrote itself."""
        loads = (load for load, _ in self.tracker.distinct_loads if not self.tracker.is_handed_over(load))
        return any(column.table.seen.id in load.tables for load in loads)

    def source_keys(self, rows: Rows) -> list[LoadedValues]:
        """The levels of the loaded index and the parts of the rows' names, where every row has one."""
        found: dict[str, Array] = {}
        for load, held in self.loads(rows):
            for name, stored in load.keys.items():
                at = positions(held.ids, rows.ids)
                if (keys := self.trace.array(load, stored)).shape == held.ids.shape:
                    found.setdefault(name, np.full(len(rows), np.nan))[at >= 0] = keys[at[at >= 0]]
        return [LoadedValues(name, values) for name, values in found.items() if not np.isnan(values).any()]

    def source_columns(self, rows: Rows) -> list[LoadedColumn]:
        """The loaded columns, dropped ones too, at these rows. Same-named columns of several files are joined."""
        return list(self.each_source_column(rows))

    def each_source_column(
        self, rows: Rows, may_serve: Callable[[Array], bool] | None = None
    ) -> Iterator[LoadedColumn]:
        """One at a time, and only those whose first values `may_serve`, since a large table is costly to copy."""
        places: dict[str, list[_Place]] = defaultdict(list)
        for load, held in self.loads(rows):
            at = positions(held.ids, rows.ids)
            for number, table in enumerate(map(self.trace.table, load.tables)):
                if table is None or table.rows != len(held) or table.width > WIDEST_TABLE:
                    continue
                if (cells := table.cells) is None:
                    continue
                names = table.seen.names or (load.names if number == 0 else None) or []
                for position in range(table.width):
                    name = names[position] if position < len(names) else f"column {position}{'′' * number}"
                    places[name].append(_Place(table, position, cells[:, position], at))
        for name, parts in places.items():
            if may_serve is None or may_serve(_joined(parts, slice(_SAMPLED_ROWS))[0]):
                values, filled = _joined(parts, slice(None))
                if filled.mean() >= 0.9:
                    yield LoadedColumn(name, values, parts[0].table, parts[0].position)


def _joined(parts: list[_Place], rows: slice) -> tuple[Array, Array]:
    """Each row's value in the first table that holds it, and whether any does."""
    count = len(parts[0].at[rows])
    values, filled = np.full(count, np.nan), np.zeros(count, bool)
    for part in parts:
        at = part.at[rows]
        new = (at >= 0) & ~filled
        if new.all():
            return part.column[at], new
        values[new], filled[new] = part.column[at[new]], True
    return values, filled
