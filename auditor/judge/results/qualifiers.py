"""Why a result that has a claim's value is not what the rest of its sentence speaks of."""

import re
from collections.abc import Iterator

from auditor.judge.outcome import LinkDoubt
from auditor.judge.results.binding import Binding
from auditor.judge.results.index import RunResult
from auditor.judge.results.naming import Naming, Words, all_words, telling_words
from auditor.records.claims import MetricStatement
from auditor.records.evidence import Evidence
from auditor.records.metrics import Evaluation
from auditor.text.adjuncts import group_in
from auditor.text.agreement import agrees

_ONE_FOLD = re.compile(r"\b(?:best|worst|highest|lowest)[ -](?:single )?fold\b", re.I)
_ONE_SET = re.compile(r"\b(?:test|hold-?out|held-out) set\b", re.I)
_A_TASK = all_words("predict prediction classify classification forecast")


def doubts_of_words(binding: Binding, result: RunResult, naming: Naming, evidence: Evidence) -> Iterator[LinkDoubt]:
    said, evaluation, names = binding.said, result.evaluation, naming.of(result)
    label = said.label or ""
    unshown = Words(word for word in telling_words(label) if word not in names)
    if other := _printed_under(unshown, said, evaluation, evidence):
        yield LinkDoubt("reported", "ambiguous", f"the run gives {other.written} under those words")
    group = group_in(label)
    if telling_words(group) & unshown & _columns(evaluation, evidence) and _A_TASK.isdisjoint(all_words(group)):
        yield LinkDoubt("whole", "ambiguous", "the claim may be about a group of those rows; print it under that name")
    classes = {all_words(value.class_label) for value in evaluation.values if value.class_label}
    named = [name for name in classes if name <= unshown and not any(word.isdigit() for word in name)]
    if said.unclear and not result.value.class_label and len(classes) > 2 and len(named) == 1:
        yield LinkDoubt("whole", "ambiguous", "the claim may be about one class")
    is_told = (binding.words | telling_words(label)) & (names.labels - telling_words("class"))
    if not is_told and (own := _classes_of_model(evaluation, evidence)) > (evaluation.classes or own):
        reason = f"the model's {own} classes were merged into {evaluation.classes}; say so in the run and the claim"
        yield LinkDoubt("whole", "ambiguous", reason)
    if result.value.folds and not said.iteration:
        if _ONE_FOLD.search(label):
            yield LinkDoubt("reported", "ambiguous", "that is the mean, and the claim is about one fold")
        elif evaluation.split == "cv" and said.split == "test" and _ONE_SET.search(label):
            yield LinkDoubt("reported", "ambiguous", "the claim speaks of one test set")


def _printed_under(
    words: Words, said: MetricStatement, evaluation: Evaluation, evidence: Evidence
) -> MetricStatement | None:
    """Another value of the metric, traced or not, that the run names by nothing but such words."""
    for value in evidence.metrics.reported:
        own = value.statement
        is_other = evaluation.id not in value.evaluations and not (own.aside or agrees(said, own.value))
        is_alike = (own.metric, own.model) == (said.metric, None) and own.split in (None, said.split)
        if is_other and is_alike and Words() < telling_words(own.label) <= words:
            return own
    return None


def _columns(evaluation: Evaluation, evidence: Evidence) -> Words:
    schemas = (each for each in evidence.schemas.schemas if each.source in evaluation.sources)
    return Words().union(*(telling_words(column.name) for schema in schemas for column in schema.columns[:-1]))


def _classes_of_model(evaluation: Evaluation, evidence: Evidence) -> int:
    """Of the output that this evaluation is derived from; 0 where it is that output."""
    others = evidence.metrics.evaluations if evaluation.derivation and evaluation.state else []
    origin = (evaluation.state, evaluation.rows_digest, None)
    return next((each.classes or 0 for each in others if (each.state, each.rows_digest, each.derivation) == origin), 0)
