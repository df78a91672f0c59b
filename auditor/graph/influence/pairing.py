"""Finds, in the run with changed data, what stands for an event, a row or a table of the first run."""

from collections import defaultdict
from collections.abc import Hashable
from functools import cached_property
from typing import TypeVar, cast

import numpy as np

from auditor.graph.observation import Observation
from auditor.graph.rows.relations import positions
from auditor.graph.trace import events
from auditor.graph.trace.reader import Array, Table
from auditor.guest.fingerprints import TEXT_FLOOR

E = TypeVar("E", bound=events.Event)

_NOISE = 1e-6  # A sum over the same values in another order differs in its last bits.


class Pairing:
    def __init__(self, first: Observation, again: Observation, takes: Array | None = None) -> None:
        """With an intervention's `takes`, a row is the one whose features it has."""
        self.first, self.again, self._takes = first, again, takes

    def event(self, event: E) -> E | None:
        """The one in the same turn at the same line, if that line had as many turns."""
        ours, theirs = (places[_place(event)] for places in self._places)
        turn = next((turn for turn, each in enumerate(ours) if each is event), None)
        return None if turn is None or len(ours) != len(theirs) else cast(E, theirs[turn])

    def ids(self, later: Array) -> Array:
        """The first run's ids of these rows of the second; -1 for rows that no file holds."""
        ours, theirs = self._loaded
        at = positions(theirs, later)
        ids = np.where(at >= 0, ours[at], -1) if len(ours) else np.full(len(later), -1)
        if self._takes is None:
            return ids
        at = positions(self._takes[0], ids)
        return np.where(at >= 0, self._takes[1][at], ids)

    def order(self, ours: Array, later: Array) -> Array:
        """Where each of the first run's rows stands among the second's. One that kept its place is not looked up."""
        places = np.arange(len(later))
        if self._takes is None or len(ours) != len(later):
            return places
        at = positions(self.ids(later), ours)
        return np.where((at >= 0) & np.isin(ours, self._takes[0]), at, places)

    def in_order(self, ours: Table, later: Table) -> Table:
        """The second run's table, with the rows that changed places put back."""
        if self._takes is None:
            return later
        return reordered(
            later, self.order(self.first.tracker.of_table(ours).ids, self.again.tracker.of_table(later).ids)
        )

    def loaded(self, ids: Array) -> Array:
        """These rows of the first run, as `ids` would give them."""
        return np.where(np.isin(ids, self._loaded[0]), ids, -1)

    @cached_property
    def _places(self) -> list[dict[Hashable, list[events.Event]]]:
        found: list[dict[Hashable, list[events.Event]]] = [defaultdict(list), defaultdict(list)]
        for places, seen in zip(found, (self.first, self.again), strict=True):
            for event in seen.trace.events:
                places[_place(event)].append(event)
        return found

    @cached_property
    def _loaded(self) -> tuple[Array, Array]:
        later = {id(load): rows for load, rows in self.again.tracker.distinct_loads}
        pairs = [(rows, later.get(id(self.event(load)))) for load, rows in self.first.tracker.distinct_loads]
        alike = [(ours.ids, theirs.ids) for ours, theirs in pairs if theirs and len(ours) == len(theirs)]
        return (
            np.concatenate([np.empty(0, "int64"), *(ours for ours, _ in alike)]),
            np.concatenate([np.empty(0, "int64"), *(theirs for _, theirs in alike)]),
        )


def _place(event: events.Event) -> Hashable:
    named = (getattr(event, name, None) for name in ("method", "name", "estimator"))
    return type(event), event.workflow, str(event.site), bool(getattr(event, "fold", None)), *named


def reordered(table: Table, order: Array) -> Table:
    if len(order) != table.rows or (order == np.arange(table.rows)).all():
        return table
    return Table.made(table.seen, table.hashes[order], None if table.cells is None else table.cells[order])


def moved_cells(first: Array, again: Array) -> Array:
    """Of two arrays of one shape. Text is stored as huge numbers that are equal or unrelated."""
    if not (differs := np.asarray(first != again)).any():
        return differs
    with np.errstate(all="ignore"):
        sizes = np.where(np.isfinite(first) & (first < TEXT_FLOOR), np.abs(first), 0)
        near = np.abs(first - again) <= _NOISE * (sizes + sizes.mean(axis=0))
    return np.asarray(differs & ~near & ~(np.isnan(first) & np.isnan(again)))


def moved_rows(first: Table, again: Table) -> Array:
    """For each row of `first`. All have moved where the tables have other shapes."""
    if (first.rows, first.width) != (again.rows, again.width):
        return np.ones(first.rows, bool)
    if first.cells is None or again.cells is None:
        return np.asarray(first.hashes != again.hashes)
    return np.asarray(moved_cells(first.cells, again.cells).any(axis=1))
