"""The words by which a claim and a run tell one result from another."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from auditor.judge import walks
from auditor.judge.results.index import ResultIndex, RunResult
from auditor.records.claims import MetricStatement
from auditor.records.metrics import Evaluation
from auditor.records.training import Fit
from auditor.text import vocabulary
from auditor.text.model_names import MODEL_NAMES, model_families
from auditor.text.words import Piece, split, word_set

Words = frozenset[str]

_NEGATIONS = word_set("no non not without before sin sans ohne utan sem senza antes avant")
_KERNELS = word_set("linear rbf poly sigmoid")
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ations?|at(?:ed|es?|ing)|ers?|ing|ed|es|e|(?<!s)s)$")
_SYNONYMS = {
    **dict.fromkeys(("optimized", "optimised", "search", "gridsearch", "grid"), "tuned"),
    "polynomial": "poly",
    "radial": "rbf",
    "k": "neighbors",
    "neighbours": "neighbors",
    "trees": "estimators",
    "two": "2",
    "three": "3",
    "four": "4",
    "five": "5",
    "ten": "10",
    "twenty": "20",
}
_EMPTY = vocabulary.PLAIN | word_set(
    "after kernel parameters hyperparameter hyperparameters settings ours work repo repository project implementation"
)
_LAYERS = {"Conv": "cnn", "LSTM": "lstm", "GRU": "gru", "RNN": "rnn", "Attention": "transformer"}
_WITHHELD = re.compile(r"\[[a-z]+ \d+\]")  # The number of a placeholder is no word of the run.
_SETTINGS = (
    re.compile(r"\b(?P<name>[A-Za-z_]{1,40}(?:\d_[A-Za-z_]{1,40})?)(?: of | ?[=:]? ?)(?P<number>\d[\d.]{0,11})\b"),
    re.compile(r"(?<![\w.])(?P<number>\d{1,6})[ -](?P<name>[a-z]{2,40})"),
)


def opposite(word: str) -> str:
    return word.removeprefix("not ") if word.startswith("not ") else f"not {word}"


@lru_cache(maxsize=4096)
def all_words(text: str | None) -> Words:
    """Their stems. A negation is one word with what it denies, so "no scaling" and "unscaled" are equal."""
    return frozenset(_stems(split(text or "")))


@lru_cache(maxsize=4096)
def telling_words(text: str | None) -> Words:
    """Those that name neither a metric, a split nor a kind of model, and are not said of any result."""
    pieces = split(text or "")
    known = {at for book in (MODEL_NAMES, vocabulary.TERMS) for a, b, _ in book.find(pieces) for at in range(a, b)}
    kernels = {at for at in known if _SYNONYMS.get(pieces[at].text, pieces[at].text) in _KERNELS}
    return frozenset(_stems(pieces, (known - kernels) | {at for at, p in enumerate(pieces) if p.text in _EMPTY}))


def _stems(pieces: Sequence[Piece], left_out: Collection[int] = ()) -> Iterator[str]:
    denied = False
    for at, piece in enumerate(pieces):
        word = _SYNONYMS.get(piece.text, piece.text)
        if piece.kind == "mark" or (denied and word in vocabulary.ARTICLES):
            denied = denied and piece.text not in (",", ":", ";", "|", ")")
            continue
        if word.startswith("un") and word.endswith("ed"):
            word, denied = word[2:], True
        if word not in _NEGATIONS and at not in left_out:
            stem = word.rstrip("0").rstrip(".") if piece.kind == "number" and "." in word else _ENDING.sub("", word)
            yield opposite(stem) if denied else stem
        # All of "class weights" is denied, as "un-" denies its one word.
        denied = word in _NEGATIONS or (denied and word == piece.text and at not in left_out and word not in _EMPTY)


def _union(texts: Iterable[str | None]) -> Words:
    return Words().union(*(all_words(_WITHHELD.sub("", text)) for text in texts if text))


@dataclass(frozen=True)
class Names:
    """What a run shows of one evaluation, the surest first."""

    exact: frozenset[Words]  # Each whole name that it is printed under.
    labels: Words  # On the lines and keys of its results.
    settings: Words  # Of its model, as observed.
    facts: Words  # Those, its files and its command.
    headings: Words  # Above those lines.
    families: Words

    def __contains__(self, word: str) -> bool:
        return word in self.labels or word in self.facts or word in self.headings


class Naming:
    def __init__(self, run: ResultIndex) -> None:
        self._run, self._evidence = run, run.evidence
        self._names: dict[str, Names] = {}
        self._of_results: dict[RunResult, Names] = {}

    def of(self, result: RunResult) -> Names:
        """Its evaluation's names, and those of its own lines, which other evaluations may have too."""
        if result not in self._of_results:
            evaluation = result.evaluation
            if evaluation.id not in self._names:
                self._names[evaluation.id] = self._of_evaluation(evaluation)
            shared = self._names[evaluation.id]
            repeats = all_words(f"{len(result.value.folds)} runs seeds repeats random") if result.value.folds else ()
            self._of_results[result] = _with(shared, evaluation.estimator, result.reports, Words(repeats))
        return self._of_results[result]

    def members(self, result: RunResult) -> Words:
        """The kinds of model that it is, holds or is printed with."""
        fit = self._run.fits.get(result.evaluation.fit)
        names = [*(part.estimator for part in (fit.parts if fit else ())), *(said.label for said in result.reports)]
        return self.of(result).families.union(*(model_families(name or "") for name in names))

    @cached_property
    def in_use(self) -> dict[str, set[str]]:
        """By metric: the words beside all that the run reports, whether or not it was traced."""
        found: dict[str, set[str]] = defaultdict(set)
        for value in self._evidence.metrics.reported:
            said = value.statement
            found[said.metric] |= _union([said.model, said.condition, said.label, value.place])
        return found

    def _of_evaluation(self, evaluation: Evaluation) -> Names:
        own = [value for value in self._run.reports[evaluation.id] if len(value.evaluations) == 1]
        names = self._model_names[evaluation.fit] if evaluation.fit else set()
        fit = self._run.fits.get(evaluation.fit)
        settings = _union(self._settings(evaluation, fit))
        facts = settings | _union([*self._places(evaluation), *(value.place for value in own)])
        held = (part.estimator for part in (fit.parts if fit else ()))
        families = model_families(evaluation.estimator) or _of_network(fit).union(*map(model_families, (*names, *held)))
        base = Names(frozenset(map(all_words, names)), _union(names), settings, facts, Words(), families)
        return _with(base, evaluation.estimator, [value.statement for value in own], Words())

    @cached_property
    def _model_names(self) -> dict[str | None, set[str]]:
        """By fit. A name that stands by one of its results holds for the others."""
        found: dict[str | None, set[str]] = defaultdict(set)
        for each in self._evidence.metrics.evaluations:
            own = (value.statement for value in self._run.reports[each.id] if len(value.evaluations) == 1)
            found[each.fit] |= {said.model for said in own if said.model}
        return found

    def _places(self, evaluation: Evaluation) -> Iterator[str | None]:
        evidence, workflows = self._evidence, (evaluation.workflow, *evaluation.repeated_in)
        yield from (file.path for file in walks.files_of_model(evidence, evaluation.id))
        yield from (model.path for model in evidence.supplied if model.evaluation == evaluation.id)
        fit = self._run.fits.get(evaluation.fit)
        if fit and fit.loop and fit.loop.initial_state:  # A fine-tuned model goes by its base's name.
            yield from (base.path for base in walks.files_holding(evidence, fit.loop.initial_state))
        yield from (source.label for source in walks.data_of(evidence, evaluation.id) if source.label != source.id)
        yield from (receipt.command for receipt in self._evidence.workflows if receipt.name in workflows)

    def _settings(self, evaluation: Evaluation, fit: Fit | None) -> Iterator[str]:
        yield evaluation.estimator
        yield "threshold not default" if evaluation.derivation == "thresholded" else ""
        yield "log scale space not original not raw" if evaluation.rescaled_labels else ""
        if self._run.is_tuned(evaluation):
            yield "tuned"
        elif evaluation.id in self._untuned:
            yield "untuned default"
        if fit is None:
            return
        yield from (part.estimator for part in fit.parts)
        for name, value in fit.parameters.items():
            if name == "kernel":
                yield ", ".join(f"{'' if kernel == value else 'not '}{kernel}" for kernel in _KERNELS)
            elif isinstance(value, str) and name in self._varied[fit.estimator] | {"class_weight"}:
                yield value
            if name in self._varied[fit.estimator] and not _is_number(value):  # An option that is on or off.
                yield " ".join(f"{'' if value else 'not '}{word}" for word in name.split("_"))
        sizes = {**fit.parameters, "features": fit.features}
        yield from (f"{name} {sizes[name]}" for name in self._varied[fit.estimator] if _is_number(sizes.get(name)))

    @cached_property
    def _untuned(self) -> set[str]:
        """The others of a kind that was tuned. After the search, a cross-validation with no fit may be the winner's."""
        evaluations, searched, found = self._evidence.metrics.evaluations, set(), set()
        tuned = {each.estimator for each in evaluations if self._run.is_tuned(each)}
        for each in (each for each in evaluations if each.estimator in tuned):
            if self._run.is_tuned(each):
                searched.add(each.estimator)
            elif each.fit or each.split != "cv" or each.estimator not in searched:
                found.add(each.id)
        return found

    @cached_property
    def _varied(self) -> dict[str, set[str]]:
        """By estimator: the settings in which its evaluated fits differ."""
        values: dict[tuple[str, str], set[str]] = defaultdict(set)
        varied: dict[str, set[str]] = defaultdict(set)
        for fit in filter(None, (self._run.fits.get(each.fit) for each in self._evidence.metrics.evaluations)):
            for name, value in {**fit.parameters, "features": fit.features}.items():
                values[fit.estimator, name].add(repr(value))
        for (estimator, name), seen in values.items():
            varied[estimator] |= {name} if len(seen) > 1 else set()
        return varied

    def settings_named(self, text: str, result: RunResult) -> dict[Words, bool]:
        """The words of each setting that `text` gives, as "k=5" or "300 trees" do, and whether the fit had it."""
        fit = self._run.fits.get(result.evaluation.fit)
        return _settings_given(text, fit) if fit else {}

    def lacks_settings(self, text: str, result: RunResult) -> bool:
        """Whether `text` gives a setting that this result is not shown to have, by its fit or by a printed name."""
        fit = self._run.fits.get(result.evaluation.fit) or self._of_each_kind.get(result.evaluation.estimator)
        given = _settings_given(text, fit) if fit else {}
        return not all(
            had if result.evaluation.fit else all(word in self.of(result) for word in words)
            for words, had in given.items()
        )

    @cached_property
    def _of_each_kind(self) -> dict[str, Fit]:
        return {fit.estimator: fit for fit in self._run.fits.values()}


def _settings_given(text: str, fit: Fit) -> dict[Words, bool]:
    found = {}
    for match in (match for form in _SETTINGS for match in form.finditer(text)):
        name, number = all_words(match["name"]), match["number"].rstrip(".")
        own = [value for key, value in fit.parameters.items() if name and name in (_setting(key), all_words(key))]
        if own and number.count(".") < 2:
            found[name | all_words(number)] = float(number) in own
    return found


def _with(names: Names, estimator: str, reports: Sequence[MetricStatement], facts: Words) -> Names:
    titles = [text for said in reports for text in (said.model, said.condition) if text]
    is_known = model_families(estimator)  # The run's word says what kind of model a class of its own is.
    printed = [model_families(said.model or "") for said in reports]
    # A stack that is built by hand ends in an ordinary model.
    named = names.families.union(*(each for each in printed if not is_known or each == {"stacking"}))
    return Names(
        names.exact | frozenset(map(all_words, titles)),
        names.labels | _union([*titles, *(said.label for said in reports)]),
        names.settings,
        names.facts | facts,
        names.headings | _union(said.heading for said in reports),
        named,
    )


def _setting(parameter: str) -> Words:
    """What a text calls it. "30 features" and "500 samples" are said of the data."""
    return all_words(parameter) - all_words("n num max features samples")


def _of_network(fit: Fit | None) -> Words:
    layers = " ".join(fit.loop.layers) if fit and fit.loop else ""
    return Words(family for name, family in _LAYERS.items() if name in layers) or Words(["mlp"] if layers else [])


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
