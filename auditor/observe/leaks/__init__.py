"""Follows each held-out evaluation back to its fit and its data. One file a kind of leak."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from auditor.observe.events import Trouble
from auditor.observe.leaks import (
    correlation,
    epochs,
    groups,
    overlap,
    preprocessing,
    resampling,
    selection,
    skew,
    statistics,
    target,
    time,
)
from auditor.observe.leaks.case import Case, Found
from auditor.observe.leaks.lineage import Lineage
from auditor.observe.observation import Observation
from auditor.observe.trace import Array
from auditor.records.leakage import Gap, HoldOut, Leak, LeakKind
from auditor.source.flow import Flows

_DETECTORS: tuple[Callable[[Case], Iterator[Found]], ...] = (
    overlap.detect,
    preprocessing.detect,
    statistics.detect,
    correlation.detect,
    resampling.detect,
    skew.detect,
    selection.detect_watching,
    groups.detect,
    time.detect,
    target.detect,
)
_NEED_CELLS: list[LeakKind] = ["group", "later-rows", "look-ahead", "target"]


@dataclass
class Leakage:
    leaks: list[Leak] = field(default_factory=list)
    rows: dict[str, Array] = field(default_factory=dict)  # By leak: the ids of the rows that it affects.
    gaps: list[Gap] = field(default_factory=list)
    hold_outs: list[HoldOut] = field(default_factory=list)

    def add(self, evaluation: str, found: Found) -> None:
        name, rows = f"L{len(self.leaks) + 1}", np.empty(0, "int64") if found.rows is None else found.rows
        fields = {key: value for key, value in vars(found).items() if key != "rows"}
        self.leaks.append(Leak(id=name, evaluation=evaluation, affected_rows=len(rows), **fields))
        self.rows[name] = rows


def find_leaks(seen: Observation, flows: Flows) -> Leakage:
    result, lineage = Leakage(), Lineage(seen.trace, seen.tracker, seen.fits)
    # A sweep evaluates many fits on the same tables, and their data needs one look.
    examined: dict[object, tuple[list[Found], Gap | None, HoldOut]] = {}
    untrained = {model.state for model in seen.results.training.states if model.untrained}
    for evaluation in seen.results.metrics.evaluations:
        trials = seen.trials[evaluation.id]
        if evaluation.split in ("train", "fold") or not evaluation.values:
            continue
        if evaluation.state in untrained and not trials:
            continue
        if not trials:
            reason = f"the fit of the model that is evaluated at {evaluation.site} was not observed"
            result.gaps.append(Gap(evaluation=evaluation.id, reason=reason))
            continue
        case = Case(evaluation, trials, lineage, flows)
        key = tuple((t.train_table, t.test_table, t.fit.labels, str(t.fit.site), t.test.ids.tobytes()) for t in trials)
        if key not in examined:
            examined[key] = _examine(case)
        found, gap, hold_out = examined[key]
        for leak in found:
            result.add(evaluation.id, leak)
        result.gaps += [gap.model_copy(update={"evaluation": evaluation.id})] if gap else []
        result.hold_outs.append(
            hold_out.model_copy(update={"evaluation": evaluation.id, "inner": _is_inner(case, seen)})
        )
    for name, leak in (*epochs.detect(seen), *selection.detect_sweeps(seen), *selection.detect_seed_hunts(seen)):
        result.add(name, leak)
    return result


def _is_inner(case: Case, seen: Observation) -> bool:
    tests = (seen.trials[e.id] for e in seen.results.metrics.evaluations if e.split == "test" and e.values)
    return any(trials and not np.isin(trials[0].test.ids, case.all_rows.ids).any() for trials in tests)


def _examine(case: Case) -> tuple[list[Found], Gap | None, HoldOut]:
    name = case.evaluation.id
    try:
        with np.errstate(all="ignore"):
            found = [leak for detect in _DETECTORS for leak in detect(case)]
            hold_out = HoldOut(evaluation=name, separate_groups=groups.separate(case), later_in_time=time.later(case))
    except (ValueError, IndexError, MemoryError) as error:
        return (
            [],
            Gap(evaluation=name, reason=f"the probe's records could not be used ({error})"),
            HoldOut(evaluation=name),
        )
    return found, _gap(case), hold_out


def _gap(case: Case) -> Gap | None:
    trial, name = case.first, case.evaluation.id
    for rows, site in ((trial.train, trial.fit.site), (trial.test, case.evaluation.site)):
        if not case.lineage.is_anchored(rows):
            return Gap(evaluation=name, reason=f"the rows given to the model at {site} could not be traced to the data")
    if troubles := case.lineage.trace.of(Trouble):
        return Gap(evaluation=name, reason=f"the probe could not record everything ({troubles[0].message})")
    if trial.train_table.width > target.WIDEST_TABLE and trial.train_table.cells is not None:
        return Gap(evaluation=name, kinds=["target"], reason=f"there are more than {target.WIDEST_TABLE:,} features")
    if not case.lineage.sources(case.all_rows):
        reason = f"the rows that are split at {case.split_site} come from no file or loader that was observed"
        return Gap(evaluation=name, kinds=_NEED_CELLS, reason=reason)
    if any(table.cells is None for table in case.lineage.sources(case.all_rows)):
        return Gap(evaluation=name, kinds=_NEED_CELLS, reason="the data is too large for its columns to be examined")
    return None
