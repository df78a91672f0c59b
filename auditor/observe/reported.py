"""The labelled numbers that a run printed or saved, and what each of them turns out to be."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

from auditor.claims.agreement import agrees, is_named_by, metrics_meant
from auditor.claims.confusions import is_mistaken_for
from auditor.claims.extract.console import read_output
from auditor.claims.extract.limits import LARGEST_LOG, LONGEST_SERIES, MOST_REPORTED, UnreadableError, too_large
from auditor.claims.extract.metrics_files import read_metrics_file
from auditor.claims.extract.progress import among_last, series_of, thinned
from auditor.observe import events
from auditor.observe.trace import Trace
from auditor.observe.tuning_events import Tried, Tuned
from auditor.records.base import Site
from auditor.records.claims import MetricStatement, Unread
from auditor.records.metrics import METRICS, Evaluation, MetricCall, MetricValue, ReportedValue
from auditor.wording import shorten

_BOOSTING_ROUND = re.compile(r"\[\d+\]\s")


@dataclass(frozen=True)
class Output:
    workflow: str
    place: str  # "stdout", "stderr" or a file's path.
    text: str
    printed: bool = False
    site: Site | None = None  # Where no single line is known: a notebook's cell.
    unread: str | None = None  # Why `text` is not its content.


def reported_values(
    outputs: Sequence[Output], trace: Trace, evaluations: Sequence[Evaluation], calls: Sequence[MetricCall]
) -> tuple[list[ReportedValue], list[Unread]]:
    """The values, and the places whose numbers are not all among them."""
    own_scores = [score for fit in trace.of(events.Fitted) for score in fit.scores]
    unread: list[Unread] = []
    found = list(_read(outputs, trace, unread))
    found = list(compress(found, ends_its_series(found, LONGEST_SERIES)))
    for place in dict.fromkeys(value.place for value in found[:-MOST_REPORTED]):
        unread.append(Unread(place=place, reason=f"only the last {MOST_REPORTED:,} numbers of a run are read"))
    explained = (_explained(value, evaluations, calls, own_scores) for value in found[-MOST_REPORTED:])
    return [value for value in explained if not _is_a_cell_of_the_data(value)], unread


def ends_its_series(values: Sequence[ReportedValue], most: int) -> list[bool]:
    """For each value, whether it is among the last `most` of the lines that differ only in their numbers."""
    return among_last([(v.workflow, v.place, series_of(v.text, v.statement)) for v in values], most)


def _is_a_cell_of_the_data(value: ReportedValue) -> bool:
    """Printed rows may have a column named "score". That alone does not make it a result."""
    return value.statement.metric == "score" and value.explained_by == "nothing" and not read_output(value.text)


def with_library_scores(values: Sequence[ReportedValue], trace: Trace) -> list[ReportedValue]:
    """Explains a booster's log and a tuner's scores. One of so many may match by luck, so no invented number does."""
    scores = {score for event in trace.of(Tuned) for score in event.scores}
    scores |= {event.trial.score for event in trace.of(Tried) if event.trial.score is not None}
    training = {str(event.site) for event in trace.of(events.EstimatorEvent)}

    def is_a_library_score(value: ReportedValue) -> bool:
        logged = _BOOSTING_ROUND.match(value.text) and str(value.site) in training
        return bool(logged) or any(_equals(value.statement, score) for score in scores)

    return [
        value.model_copy(update={"explained_by": "estimator"})
        if value.explained_by == "nothing" and value.origin is None and is_a_library_score(value)
        else value
        for value in values
    ]


def _statements(output: Output, text: str, unread: list[Unread]) -> list[tuple[int, MetricStatement]]:
    if reason := output.unread or (len(output.text) > LARGEST_LOG and too_large(LARGEST_LOG)):
        unread.append(Unread(place=output.place, reason=reason))
    try:
        return read_output(text) if output.printed else read_metrics_file(output.place, text)
    except UnreadableError as error:
        unread.append(Unread(place=output.place, reason=str(error)))
        return []


def _read(outputs: Sequence[Output], trace: Trace, unread: list[Unread]) -> Iterator[ReportedValue]:
    printers: dict[tuple[str, str], list[Site | None]] = defaultdict(list)
    for event in trace.of(events.Print):
        for line in event.lines:
            printers[event.workflow, line.strip()].append(event.site)
    writers = {(event.workflow, event.path): event.site for event in trace.of(events.Open) if event.write}
    turns: Counter[tuple[str, str]] = Counter()
    for output in outputs:
        text = output.text[-LARGEST_LOG:]
        if output.printed or output.place.lower().endswith((".log", ".txt")):
            text = "\n".join(line for _, line in thinned(list(enumerate(text.split("\n"))), LONGEST_SERIES))
        lines = text.split("\n")
        sites: dict[int, Site | None] = {}
        for number, statement in _statements(output, text, unread):
            line = lines[number - 1].strip() if 0 < number <= len(lines) else ""
            if number not in sites:
                # The same text may be printed by several lines of code, in turn.
                key = (output.workflow, line)
                known = printers.get(key) if output.printed else [writers.get((output.workflow, output.place))]
                sites[number] = known[min(turns[key], len(known) - 1)] if known else output.site
                turns[key] += output.printed
            yield ReportedValue(
                statement=statement,
                workflow=output.workflow,
                place=output.place,
                text=shorten(line, 400),
                site=sites[number],
                explained_by="nothing",
            )


def _equals(statement: MetricStatement, value: float) -> bool:
    # scikit-learn's scorers negate errors, and scripts print them as they come.
    negated = statement.metric in METRICS and not METRICS[statement.metric].higher_is_better
    return agrees(statement, value) or (negated and agrees(statement, -value))


def _has_value(statement: MetricStatement, value: MetricValue) -> bool:
    return any(_equals(statement, number) for number in (value.value, value.pooled, *value.folds) if number is not None)


def _explained(
    reported: ReportedValue,
    evaluations: Sequence[Evaluation],
    calls: Sequence[MetricCall],
    own_scores: list[float],
) -> ReportedValue:
    said = reported.statement
    values = [(evaluation, value) for evaluation in evaluations for value in evaluation.values]
    # A bare "score" is whatever the script's scorer was.
    named = [pair for pair in values if said.metric == "score" or is_named_by(said, pair[1])]
    update: dict[str, object] = {}
    if equal := [evaluation.id for evaluation, value in named if _has_value(said, value)]:
        update = {"explained_by": "recomputation", "evaluations": list(dict.fromkeys(equal))}
    elif giving := [call for call in calls if call.value is not None and _equals(said, call.value)]:
        call = next((call for call in giving if call.metric in metrics_meant(said)), giving[0])
        other = call.metric is not None and call.evaluation is not None and call.metric not in metrics_meant(said)
        update = {"explained_by": "another-metric" if other else "metric-call", "equals_metric": call.metric}
        update["call"] = call
    elif any(_equals(said, score) for score in own_scores):
        update = {"explained_by": "estimator"}
    elif any(is_named_by(said, base) and _equals(said, base.value) for e in evaluations for base in e.baselines):
        update = {"explained_by": "baseline"}
    elif mistaken := [
        pair for pair in values if is_mistaken_for(said, pair[1].metric) and _equals(said, pair[1].value)
    ]:
        # Macro recall is balanced accuracy too, and that name says how an AUC came to equal it.
        evaluation, value = max(reversed(mistaken), key=lambda pair: pair[1].metric == "balanced_accuracy")
        update = {"explained_by": "another-metric", "equals_metric": value.metric, "equals_in": evaluation.id}
    held_out = [pair for pair in named if pair[0].split != "train" and not pair[1].class_label] or named
    if held_out:
        update["recomputed"] = min((value.value for _, value in held_out), key=lambda v: abs(v - said.value))
    return reported.model_copy(update=update)
