"""Test rows that the model was fitted on: the rows themselves, their copies, or copies with noise."""

from collections.abc import Iterator

import numpy as np

from auditor.observe import events
from auditor.observe.leaks.case import Case, Found, Unseen
from auditor.observe.predictions import Trial
from auditor.observe.relations import positions
from auditor.observe.trace import Array, Table
from auditor.records.base import Site

_LEAST_SHARE = 0.02
# Repeats that were already in the file are a leak only when there are many, in data too varied to repeat by chance.
_LEAST_SHARE_IN_FILE = 0.25
_CHANCE_OF_A_REPEAT = 1e-3
_NEAR = 0.25  # The distance to a row's original, as a share of that to the next nearest.
_MOST_DISTANCE_TERMS = 4e9


def detect(case: Case) -> Iterator[Found | Unseen]:
    least = max(2, _LEAST_SHARE * len(case.test_rows))
    seen = np.concatenate([_seen_by_fit(trial, case) for trial in case.trials])
    if len(seen) >= least:
        if _were_copied(case):
            detail = f"{case.share(seen)} are copies of training rows"
            yield Found("copies", detail, _copying_site(case), case.split_site, rows=seen)
        else:
            detail = f"{case.share(seen)} were seen by the fit"
            yield Found("fitted-rows", detail, case.first.fit.site, case.evaluation.site, "evaluation", seen)
    elif len(near := _near_copies(case)) >= least:
        yield Found("near-copies", f"{case.share(near)} are near-copies of training rows", case.split_site, rows=near)
    elif len(repeats := _repeats_in_file(case)) >= _LEAST_SHARE_IN_FILE * len(case.test_rows):
        load = next((load for load, _ in case.lineage.loads(case.test_rows)), None)
        detail = f"{case.share(repeats)} are exact repeats of training rows, in data too varied to repeat by chance"
        yield Found("copies", detail, case.split_site, load.site if load else None, "data loaded", repeats)
    elif _made_too_many(case):
        yield Unseen(["near-copies"], "the run made too many rows for each to be compared with the loaded ones")


def _made_too_many(case: Case) -> bool:
    loaded = [held.ids for _, held in case.lineage.loads(case.all_rows)]
    if not loaded or any(p.fit.method == "fit_resample" for p in case.lineage.steps_into(case.first.train_table)):
        return False
    made = int((~np.isin(case.all_rows.ids, np.concatenate(loaded))).sum())
    return made * case.first.train_table.width * max(map(len, loaded)) > _MOST_DISTANCE_TERMS


def _seen_by_fit(trial: Trial, case: Case) -> Array:
    seen = trial.test.sure & np.isin(trial.test.ids, trial.train.ids[trial.train.sure])
    if case.split is None and trial.test_positions is None and trial.test_table.rows == len(trial.test):
        # Identities that were matched by content, not declared by a split, need the values to agree too.
        seen &= np.isin(trial.test_table.hashes, trial.train_table.hashes)
    return np.asarray(trial.test.ids[seen])


def _were_copied(case: Case) -> bool:
    if split := case.split:
        return bool(np.isin(split.rows.ids[split.test], split.rows.ids[split.train]).any())
    repeated = any(len(np.unique(side.ids)) < len(side) for side in (case.first.train, case.first.test))
    return repeated or case.first.test_positions is not None


def _copying_site(case: Case) -> Site | None:
    fits = case.lineage.fits
    before = fits.position(case.split.event if case.split else case.first.fit)
    for event in reversed(case.lineage.trace.events[:before]):
        sampler = isinstance(event, events.Fitted) and event.kept_rows is not None
        if sampler or (isinstance(event, events.Resampled) and event.replace):
            return event.site
    return case.split_site


def _near_copies(case: Case) -> Array:
    """Rows that were made in the run and lie right beside one loaded row are that row, with noise."""
    ids = case.all_rows.ids if len(case.trials) == 1 else case.test_rows.ids
    made_by_samplers = {product.output for product in case.lineage.products if product.fit.method == "fit_resample"}
    for born, rows, first_new in case.lineage.tracker.births:
        new = rows.ids >= first_new
        if born.cells is None or born in made_by_samplers or born.width < 3 or not np.isin(rows.ids[new], ids).any():
            continue
        for load, loaded in case.lineage.tracker.distinct_loads:
            source = case.lineage.trace.table(load.tables[0])
            if source is None or source.cells is None or (columns := _counterparts(born, source)) is None:
                continue
            originals = _originals(born.cells[new], source.cells[:, columns])
            if (originals >= 0).mean() < 0.5:
                continue
            parents = np.where(originals >= 0, loaded.ids[originals], rows.ids[new])

            def family(side: Array, children: Array = rows.ids[new], parents: Array = parents) -> Array:
                at = positions(children, side)
                return np.where(at >= 0, parents[at], side)

            return np.concatenate([t.test.ids[np.isin(family(t.test.ids), family(t.train.ids))] for t in case.trials])
    return np.empty(0, "int64")


def _counterparts(born: Table, source: Table) -> list[int] | None:
    """The loaded columns that those of `born` stand for: by name, or all, or all but a label at one end."""
    if born.columns and set(born.columns) <= set(source.columns):
        return [source.columns[name] for name in born.columns]
    return list(range(born.width)) if source.width - born.width in (0, 1) else None


def _originals(copies: Array, loaded: Array) -> Array:
    """For each copy, the position of the loaded row that it is near, or -1."""
    usable = (np.abs(loaded) < 1e38).all(axis=0) & (np.abs(copies) < 1e38).all(axis=0)
    if usable.sum() < 3 or len(loaded) < 10 or copies.size * len(loaded) > _MOST_DISTANCE_TERMS:
        return np.full(len(copies), -1)
    # A column that hardly varies must not magnify its noise.
    spread = loaded[:, usable].std(axis=0)
    scale = np.maximum(spread, 0.25 * np.median(spread)) + 1e-12
    centre = loaded[:, usable].mean(axis=0)
    distinct, first = np.unique((loaded[:, usable] - centre) / scale, axis=0, return_index=True)
    if len(distinct) < 0.9 * len(loaded):
        return np.full(len(copies), -1)
    found = []
    for chunk in np.array_split((copies[:, usable] - centre) / scale, max(1, len(copies) * len(loaded) // 2**22)):
        squares = (chunk**2).sum(axis=1)[:, None] - 2 * chunk @ distinct.T + (distinct**2).sum(axis=1)
        nearest, second = np.partition(squares, 1, axis=1)[:, :2].T
        found.append(np.where(nearest < _NEAR**2 * second, first[squares.argmin(axis=1)], -1))
    return np.concatenate(found)


def _repeats_in_file(case: Case) -> Array:
    none = np.empty(0, "int64")
    loads = [(load, rows) for load, rows in case.lineage.loads(case.test_rows) if load.path]
    table = case.lineage.trace.table(loads[0][0].tables[0]) if len(loads) == 1 else None
    if table is None or table.cells is None or table.width < 4:
        return none
    distinct = table.cells[np.unique(table.hashes, return_index=True)[1]]
    if len(distinct) > (1 - _LEAST_SHARE_IN_FILE / 2) * table.rows:
        return none
    # Columns depend on each other, so only the five most varied count towards the chance of a repeat.
    chances = sorted(((np.unique(column, return_counts=True)[1] / len(distinct)) ** 2).sum() for column in distinct.T)
    if np.prod(chances[:5]) * table.rows > _CHANCE_OF_A_REPEAT:
        return none

    def hashes(ids: Array) -> Array:
        at = positions(loads[0][1].ids, ids)
        return np.where(at >= 0, table.hashes[at], ids.astype("uint64"))

    return np.concatenate([t.test.ids[np.isin(hashes(t.test.ids), hashes(t.train.ids))] for t in case.trials])
