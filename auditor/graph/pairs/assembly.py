"""Puts a metric call into the trace for each pair that gives a number, and a prediction where no model was seen."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from auditor.graph.metrics.generation import OF_TEXTS
from auditor.graph.models.fits import Fits
from auditor.graph.pairs.locating import RowLocation, as_a_whole_table, as_items, locate, others_like
from auditor.graph.pairs.parts import Parts
from auditor.graph.pairs.readings import PairReading, as_columns, as_generated_text, distance, is_exactly, readings
from auditor.graph.results.predictions import Predictions, gather
from auditor.graph.results.scoring import is_output_of
from auditor.graph.rows.identity import Rows, RowTracker
from auditor.graph.trace import events
from auditor.graph.trace.reader import Array, Table, Trace
from auditor.graph.trace.tap_events import Paired, Shown
from auditor.records.base import Site
from auditor.records.metrics import BLEND, HARNESS, AskedMetric

UNNAMED = "The model"
_MOST_PAIRS = 120
_FEWEST_ROWS = 4
_FEWEST_FOLDS = 3
_MOST_PARTS = 100  # Of which a number may be the mean.
_NEARLY_ALL = 0.9
_NOISE = 1e-12
_CALLS = {"classifier": "confusion_matrix", "regressor": "r2_score", "generator": "text_score"}


@dataclass(frozen=True, eq=False)
class Followed:
    """A pair whose estimate is the output of no model that the probe knows, or is for rows that it does not."""

    pair: Paired
    reading: PairReading
    place: RowLocation | None
    fold: Array | None = None  # Of each row, for a cross-validation or for repeated splits.

    @property
    def last_fold(self) -> Array:
        """The rows that the experiments try. A model that is carried from fold to fold has met them."""
        rows = np.arange(len(self.reading.truth))
        return rows if self.fold is None else rows[self.fold == self.fold.max()]


@dataclass
class Pairs:
    followed: dict[str, Followed] = field(default_factory=dict)  # By the pair's id.
    by_labels: dict[str, Followed] = field(default_factory=dict)  # Those of a known model on unknown rows.
    copied: dict[str, Site] = field(default_factory=dict)  # Pairs whose estimate was made from their truth, and where.
    parts: set[str | int] = field(default_factory=set)  # The pairs, and their calls, that hold a part of a split.


@dataclass(frozen=True, eq=False)
class _Scoring:
    pair: Paired
    readings: list[PairReading]  # Those that give the number, or all where a function does.
    number: float | None
    is_known: bool = False  # Whether the number is a metric that we recompute.
    is_mean: bool = False
    text: str | None = None  # In which the number was shown.


def add_pairs(trace: Trace, tracker: RowTracker, asked: Sequence[AskedMetric] = ()) -> Pairs:
    found, scorings = Pairs(), list(_scorings(trace, asked))
    parts = Parts([each.pair for each in scorings], trace, tracker)
    found.parts |= parts.calls()
    if not scorings:
        return found
    fits = Fits(trace)
    observed, added = gather(trace, tracker, fits), list[events.Event]()
    with_a_model = {each.event.workflow for each in observed}
    trained = [rows.ids for fit in fits.all if fit.task != "transformer" and (rows := tracker.of(fit.features))]
    # Scores first, since classes can be derived from them.
    for scoring in sorted(scorings, key=lambda each: (not each.readings[0].has_scores, each.pair.time)):
        pair = scoring.pair
        options = [each for each in scoring.readings if not pair.copied or each.side != pair.copied.side]
        scoring = replace(scoring, readings=options or scoring.readings)
        followed = found.followed.get(pair.id)
        known = (each for each in scoring.readings if not pair.items and _is_known(each, observed))
        reading = followed.reading if followed else next(known, None)
        if reading is None:
            reading, place = _located(scoring, trace, tracker)
            is_training = place and any(_are_its_rows(place.rows(tracker).ids, ids, pair) for ids in trained)
            may_be_one = (place and not is_training) or pair.workflow not in with_a_model or pair.copied or pair.task
            if not may_be_one or not _is_a_result(scoring, reading):
                continue
            if pair.copied and _follows_its_truth(reading):
                found.copied[pair.id] = pair.copied.site
            followed = found.followed[pair.id] = Followed(pair, reading, place, _folds(scoring, place, trace))
            calls = list(_predictions(followed, _before_its_uses(pair, reading, scorings), trace, tracker))
            observed += [] if pair.copied else [_as_gathered(calls[0], reading)]
            added += calls
        elif not followed and (place := _labels_of_unknown_rows(reading, observed, trace, tracker)):
            found.by_labels[pair.id] = Followed(pair, reading, place)
        if parts.is_part(pair, reading, followed.place if followed else None):
            found.parts |= {pair.id, *pair.calls}
        if not pair.calls and not (followed and followed.fold is not None):
            added.append(_call(scoring, reading, trace))
    _insert(added, trace)
    return found


def _are_its_rows(scored: Array, trained: Array, pair: Paired) -> bool:
    """Of a known fit. A model of the repository's own on only some of them is another model, which may build on it."""
    is_own = pair.maker is not None and pair.made_side is not None
    return bool(np.isin(scored, trained).all() and (not is_own or np.isin(trained, scored).all()))


def _is_a_result(scoring: _Scoring, reading: PairReading) -> bool:
    """False for a column and its own mean, and for two columns that some function merely took."""
    columns, pair = (reading.truth, *reading.outputs.values()), scoring.pair
    is_a_spread = reading.task == "regressor" and any(np.ptp(each) == 0 for each in columns)
    return not is_a_spread and bool(scoring.is_known or pair.maker or pair.calls or pair.copied)


def _before_its_uses(pair: Paired, reading: PairReading, scorings: list[_Scoring]) -> int:
    """A time before every pair with this truth, but after this line's last turn."""
    alike = [each.pair for each in scorings if pair.tables[reading.side] in each.pair.tables]
    last_turn = max((each.time for each in alike if each.place == pair.place and each.time < pair.time), default=0)
    return min(time for each in alike if each.time > last_turn for time in (each.time, *each.calls)) - 1


def _scorings(trace: Trace, asked: Sequence[AskedMetric]) -> Iterator[_Scoring]:
    pairs = {pair.id: pair for pair in trace.of(Paired) if sum(pair.sizes) >= 1}
    known: dict[object, list[PairReading]] = {}
    done: set[object] = set()
    scores_text = any(each.metric in OF_TEXTS for each in asked)

    def readings_of(pair: Paired) -> list[PairReading]:
        if (key := (pair.tables, pair.task)) not in known and len(known) < _MOST_PAIRS:
            first, second = (table.cells if table else None for table in map(trace.table, pair.tables))
            is_whole = first is not None and second is not None and len(first) == len(second)
            columns = as_columns(first, second) if is_whole else None  # type: ignore[arg-type]
            found = []
            if columns and len(columns[0]) >= _FEWEST_ROWS:
                found = [*(as_generated_text(*columns, trace.texts) if scores_text else ()), *readings(*columns)]
                if pair.task == "generator" and columns[0].shape[1] == columns[1].shape[1] == 1:
                    found = [PairReading(0, pair.task, columns[0], {"predict": columns[1]}, texts=trace.texts)]
            known[key] = [replace(each, asked=asked) for each in found]
        return known.get(key, [])

    for shown in reversed(trace.of(Shown)):
        for name in (name for name in shown.pairs if name in pairs and name not in done):
            task, items = pairs[name].task, pairs[name].items
            if options := [
                each for each in readings_of(pairs[name]) if not task or (each.side, each.task) == (0, task)
            ]:
                done.add(name)
                yield _Scoring(pairs[name], options, items.total if items else None)
        for number in shown.numbers:
            values = [number.value, *(step.value for step in number.steps[:4] if step.value and step.value % 1)]
            near = [pairs[name] for name in number.pairs if name in pairs and not pairs[name].items]
            metric = next(filter(None, (_giving(pair, readings_of(pair), values) for pair in near)), None)
            found = [metric] if metric else []
            scorer = next((pair for pair in near if (pair.scorer or pair.calls) and readings_of(pair)), None)
            scored = next((step.value for step in number.steps[:3] if step.is_score), None)
            if scorer and scored is not None and not (metric and is_exactly(scored, metric.number or 0)):
                # With no metric to confirm it, a wide table may as well be features.
                likely = [each for each in readings_of(scorer) if scorer.calls or not each.may_be_features]
                found += [_Scoring(scorer, likely, scored)] if likely else []
            for scoring in (each for each in found if (each.pair.id, each.number) not in done):
                done.add((scoring.pair.id, scoring.number))
                yield replace(scoring, text=shown.text)


def _giving(pair: Paired, options: list[PairReading], numbers: list[float]) -> _Scoring | None:
    has_parts = 1 < len(pair.sizes) <= _MOST_PARTS and bool(options) and sum(pair.sizes) == len(options[0].truth)
    ways = [(each, sizes) for sizes in ((), tuple(pair.sizes))[: 1 + has_parts] for each in options]
    for number in numbers:
        nearest = [
            (distance(number, value), bool(sizes), each)
            for each, sizes in ways
            for value in each.values(sizes)
            if is_exactly(number, value)
        ]
        if nearest:
            least = min(gap for gap, _, _ in nearest)
            best = [(is_mean, each) for gap, is_mean, each in nearest if gap <= least + _NOISE]
            giving = list(dict.fromkeys(each for _, each in best))
            return _Scoring(pair, giving, number, True, any(is_mean for is_mean, _ in best))
    return None


def _is_known(reading: PairReading, observed: list[Predictions]) -> bool:
    alike = [each for each in observed if len(each.rows) == len(reading.truth) and each.fold is None]
    return is_output_of(alike[::-1], reading.outputs["predict"]) or (
        reading.has_scores and is_output_of(alike[::-1], reading.outputs["decision_function"])
    )


def _located(scoring: _Scoring, trace: Trace, tracker: RowTracker) -> tuple[PairReading, RowLocation | None]:
    pair = scoring.pair
    if pair.items and (place := as_items(scoring.readings[0].truth[:, 0], pair, trace)):
        return scoring.readings[0], place
    at_hand = [table for table in map(trace.table, pair.at_hand) if table]
    sides = {each.side: each for each in reversed(scoring.readings) if each.side != pair.made_side}
    found = []
    for _, reading in sorted(sides.items()):
        truth, given = reading.truth[:, 0], trace.table(pair.tables[reading.side])
        if given and reading.truth.shape[1] == 1:
            found.append((reading, locate(truth, pair.sizes, given, at_hand, trace, tracker)))
        if found and found[-1][1] and not found[-1][1].is_derived:
            return found[-1]
    # An estimate can follow from one column too, so a label that only does is the last choice.
    unplaced = sides[min(sides)] if sides else scoring.readings[0]
    placed = [(reading, place) for reading, place in found if place]
    return min(placed, key=lambda each: each[1].levels) if placed else (unplaced, None)


def _follows_its_truth(reading: PairReading) -> bool:
    """False for a copy that only served as a buffer."""
    estimate = reading.outputs["decision_function" if reading.has_scores else "predict"][:, -1]
    with np.errstate(all="ignore"):
        return bool((estimate == reading.truth[:, 0]).all() or np.corrcoef(estimate, reading.truth[:, 0])[0, 1] > 0.5)


def _folds(scoring: _Scoring, place: RowLocation | None, trace: Trace) -> Array | None:
    """Batches are no folds: they hold each row once, and only those of a split or of a file for testing."""
    pair, filled = scoring.pair, trace.table(scoring.pair.filled)
    if place is None or scoring.readings[0].task == "generator":  # Text is generated in batches.
        return None
    is_repeated = place.sure.all() and len(np.unique(place.at)) < _NEARLY_ALL * len(place.at)
    covers = len(np.unique(place.at)) == len(place.at) >= _NEARLY_ALL * place.table.rows
    if scoring.is_mean and len(pair.sizes) >= _FEWEST_FOLDS and (covers or is_repeated):
        return np.repeat(np.arange(len(pair.sizes)), pair.sizes)
    if covers and filled and filled.vector is not None and filled.rows == len(place.at):
        return None if others_like(place, trace) else filled.vector.astype("int64")
    return None


def _labels_of_unknown_rows(
    reading: PairReading, observed: list[Predictions], trace: Trace, tracker: RowTracker
) -> RowLocation | None:
    """Features that are drawn from a whole graph are no loaded rows, but the test labels may have their own file."""
    alike = [each for each in observed if len(each.rows) == len(reading.truth) and _is_known(reading, [each])]
    if reading.truth.shape[1] > 1 or any(tracker.is_loaded(each.rows) or each.fit is None for each in alike):
        return None
    return as_a_whole_table(reading.truth[:, 0], trace)


def _is_whole(followed: Followed) -> bool:
    """False for some of the estimates that were made, unless those were made for all of the data, as in a graph."""
    made, place = followed.pair.cut_from, followed.place
    if followed.pair.items:
        return len(followed.reading.truth) == followed.pair.taken_from[0]
    is_of_all = place is not None and made >= _NEARLY_ALL * place.table.rows
    return is_of_all or len(followed.reading.truth) >= _NEARLY_ALL * made


def _add(trace: Trace, event: events.Event, cells: Array) -> str:
    table = Table.of_cells(cells.reshape(len(cells), -1), event)
    if trace.table(table.seen.id) is None:
        trace.add(table)
    return table.seen.id


def _predictions(followed: Followed, time: int, trace: Trace, tracker: RowTracker) -> Iterator[events.Predicted]:
    pair, reading, place = followed.pair, followed.reading, followed.place
    rows = place.rows(tracker) if place else tracker.rows_of_unknown(reading.truth)
    features = _add(trace, pair, np.column_stack([rows.ids, rows.sure]))
    tracker.declare(features, rows)
    unseen = events.Unseen(
        pair=pair.id,
        labels=_add(trace, pair, reading.truth),
        from_data=place is not None,
        whole=_is_whole(followed),
        sizes=pair.sizes if sum(pair.sizes) == len(rows) else [],
        fold=None if followed.fold is None else _add(trace, pair, followed.fold),
        is_text=reading.task == "generator",
    )
    shared: dict[str, Any] = {"time": time, "site": pair.site, "workflow": pair.workflow, "features": features}
    classes = None if reading.classes is None else _add(trace, pair, reading.classes)
    for method, output in reading.outputs.items():
        made = {"method": method, "output": _add(trace, pair, output), "classes": classes}
        name = BLEND if pair.is_blend else pair.maker or UNNAMED
        yield events.Predicted(kind="predict", estimator=name, unseen=unseen, **made, **shared)


def _as_gathered(call: events.Predicted, reading: PairReading) -> Predictions:
    rows = Rows(np.arange(len(reading.truth)), np.ones(len(reading.truth), bool))
    return Predictions(call, call.estimator, reading.task, None, rows, dict(reading.outputs))


def _call(scoring: _Scoring, reading: PairReading, trace: Trace) -> events.Scored:
    pair = scoring.pair
    scores = reading.outputs["decision_function"] if reading.has_scores else None
    is_ranked = scores is not None and scores.shape[1] == 1
    return events.Scored(
        kind="metric",
        name="roc_curve" if is_ranked else _CALLS[reading.task],
        truth=_add(trace, pair, reading.truth),
        estimate=_add(trace, pair, scores if scores is not None and is_ranked else reading.outputs["predict"]),
        value=scoring.number,
        pair=pair.id,
        scorer=HARNESS if pair.items else pair.scorer,
        text=scoring.text,
        time=pair.time,
        site=pair.site,
        workflow=pair.workflow,
    )


def _insert(added: list[events.Event], trace: Trace) -> None:
    """Each at its time within its workflow."""
    by_workflow: dict[str, list[events.Event]] = defaultdict(list)
    for event in added:
        by_workflow[event.workflow].append(event)
    waiting = {name: sorted(own, key=lambda event: event.time)[::-1] for name, own in by_workflow.items()}
    merged: list[events.Event] = []
    for event in trace.events:
        own = waiting.get(event.workflow, [])
        while own and own[-1].time < event.time:
            merged.append(own.pop())
        merged.append(event)
    trace.events = merged + [event for own in waiting.values() for event in reversed(own)]
