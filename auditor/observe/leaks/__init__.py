"""Follows each held-out evaluation back to its fit and its data. One file a kind of leak."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from auditor.observe.leaks import (
    correlation,
    epochs,
    gaps,
    groups,
    hard_rows,
    overlap,
    preprocessing,
    resampling,
    selection,
    skew,
    statistics,
    target,
    time,
)
from auditor.observe.leaks.case import Case, Found, Unseen
from auditor.observe.leaks.lineage import Lineage
from auditor.observe.observation import Observation
from auditor.observe.trace import Array
from auditor.records.leakage import Gap, HoldOut, Leak
from auditor.source.flow import Flows

_DETECTORS: tuple[Callable[[Case], Iterator[Found | Unseen]], ...] = (
    gaps.detect,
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
    examined: dict[object, tuple[list[Found], list[Unseen], HoldOut]] = {}
    untrained = {model.state for model in seen.results.training.states if model.untrained}
    for evaluation in seen.results.metrics.evaluations:
        trials = seen.trials[evaluation.id]
        if evaluation.split in ("train", "fold") or not evaluation.values:
            continue
        if evaluation.state in untrained and not trials:  # It learnt from no row.
            result.hold_outs.append(HoldOut(evaluation=evaluation.id))
            continue
        if not trials:
            reason = f"the fit of the model that is evaluated at {evaluation.site} was not observed"
            result.gaps.append(Gap(evaluation=evaluation.id, reason=reason))
            continue
        case = Case(evaluation, trials, lineage, flows)
        key = tuple((t.train_table, t.test_table, t.fit.labels, str(t.fit.site), t.test.ids.tobytes()) for t in trials)
        if key not in examined:
            examined[key] = _examine(case)
        found, unseen, hold_out = examined[key]
        for leak in found:
            result.add(evaluation.id, leak)
        result.gaps += [Gap(evaluation=evaluation.id, kinds=each.kinds, reason=each.reason) for each in unseen]
        result.hold_outs.append(
            hold_out.model_copy(update={"evaluation": evaluation.id, "inner": _is_inner(case, seen)})
        )
    for detect in (epochs.detect, selection.detect_sweeps, selection.detect_seed_hunts, hard_rows.detect):
        for name, leak in detect(seen):
            result.add(name, leak)
    return result


def _is_inner(case: Case, seen: Observation) -> bool:
    tests = (seen.trials[e.id] for e in seen.results.metrics.evaluations if e.split == "test" and e.values)
    return any(trials and not np.isin(trials[0].test.ids, case.all_rows.ids).any() for trials in tests)


def _examine(case: Case) -> tuple[list[Found], list[Unseen], HoldOut]:
    name = case.evaluation.id
    try:
        with np.errstate(all="ignore"):
            found = [leak for detect in _DETECTORS for leak in detect(case)]
            hold_out = HoldOut(evaluation=name, separate_groups=groups.separate(case), later_in_time=time.later(case))
    except (ValueError, IndexError, MemoryError) as error:
        return [], [Unseen([], f"the probe's records could not be used ({error})")], HoldOut(evaluation=name)
    leaks = [each for each in found if isinstance(each, Found)]
    return leaks, [each for each in found if isinstance(each, Unseen)], hold_out
