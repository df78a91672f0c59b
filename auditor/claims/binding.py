"""Ties a claim to the model that it is about, by what the run calls its models and never by the claimed value."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from auditor.claims.models import MODEL_NAMES, model_families
from auditor.claims.words import split
from auditor.records.claims import Claim, MetricStatement
from auditor.records.evidence import Evidence
from auditor.records.metrics import Evaluation

_THE_MODEL = re.compile(r"\b(final|saved|our) (?:model|classifier|regressor)\b", re.I)

Words = frozenset[str]


@dataclass(frozen=True)
class Binding:
    evaluations: list[Evaluation]
    certain: bool  # False when the claim's words for its model could not be tied to one that ran.
    words: Words = frozenset()  # Those of the claim that the run has for that model too.
    presumed: list[Evaluation] | None = None  # Of `evaluations`, those of the model that was saved.


def bind(claim: Claim, said: MetricStatement, evaluations: Sequence[Evaluation], evidence: Evidence) -> Binding:
    """`evaluations` are those on the claim's split, or on any."""
    labels = _labels(said, evidence)
    if said.model is None:
        return _unnamed(claim, list(evaluations), labels, evidence)
    name, families = _words(said.model), model_families(said.model)
    called = [e for e in evaluations if any(name <= label for label in labels[e.id])]
    called = [e for e in called if name in labels[e.id]] or called
    if not families:
        return Binding(called, True, name) if called else Binding(list(evaluations), False)
    of_kind = [e for e in evaluations if families & model_families(e.estimator)]
    if not of_kind:
        return Binding([e for e in called if not model_families(e.estimator)], True, name)
    # The run's own labels tell apart what class names cannot: "tuned", "baseline", "k=5".
    variant = _without_kinds(said.model)
    alike = [e for e in of_kind if variant and any(variant <= label for label in labels[e.id])]
    chosen = [e for e in of_kind if name in labels[e.id]] or alike
    return Binding(chosen, True, name) if chosen else Binding(of_kind, True)


def _unnamed(
    claim: Claim, evaluations: list[Evaluation], labels: dict[str, list[Words]], evidence: Evidence
) -> Binding:
    """ "Final", "saved" and "our" model mean the one that the run calls so, or else the one that it saved."""
    designated = _THE_MODEL.search(claim.claim_text)
    if designated is None:
        return Binding(evaluations, True)
    if called := [e for e in evaluations if any(_words(designated[0]) <= label for label in labels[e.id])]:
        return Binding(called, True)
    fits = {fit.id: (fit.estimator, fit.parameters) for fit in evidence.training.fits}
    saved = [fits[name] for name in evidence.training.saved_fits if name in fits]
    # What is saved is often fitted once more, on all rows.
    presumed = [e for e in evaluations if e.fit in fits and fits[e.fit] in saved]
    return Binding(evaluations, True, presumed=presumed or None)


def _labels(said: MetricStatement, evidence: Evidence) -> dict[str, list[Words]]:
    """By evaluation, what its model is called: before a printed result, above one, or by the name of its file."""
    evaluations = {evaluation.id: evaluation for evaluation in evidence.metrics.evaluations}
    by_model: dict[str, list[Words]] = defaultdict(list)
    for value in evidence.metrics.reported:
        printed = value.statement
        # A word of the author's own, as in "Rent - MAE: 3.2", names a model only for the metric that it stands by.
        own = [printed.condition, value.text.partition(printed.written)[0]] if printed.metric == said.metric else []
        for name in value.evaluations:
            by_model[evaluations[name].fit or name] += [_words(text) for text in (printed.model, *own) if text]
    by_state: dict[str | None, list[Words]] = defaultdict(list)
    for file in evidence.training.loads:
        for model in file.models:
            by_state[model.state].append(_words(file.path))
    return {
        name: [*by_model[e.fit or name], *(by_state[e.state] if e.state else [])] for name, e in evaluations.items()
    }


def is_borne_out(condition: str, binding: Binding) -> bool:
    """Whether words that narrow a claim, such as a version, are among those that the run has for its model."""
    return bool(binding.words) and _words(condition) <= binding.words


def _words(text: str) -> Words:
    return frozenset(piece.text for piece in split(text) if piece.text.isalnum())


def _without_kinds(name: str) -> Words:
    pieces = split(name)
    kinds = {position for start, end, _ in MODEL_NAMES.find(pieces) for position in range(start, end)}
    return frozenset(p.text for position, p in enumerate(pieces) if position not in kinds and p.text.isalnum())
