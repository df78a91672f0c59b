"""Ties a claim to the results that it can be about. It reads the claim's words, and never its value.

Each step drops the results that the words rule out, and puts a doubt on those that they do not clearly mean. A claim is
VERIFIED only by a result with no doubt, and REFUTED only when no result is left that has its value.
"""

import re
from collections.abc import Sequence

from auditor.judge.results import candidates
from auditor.judge.results.binding import RUNS, Binding, is_a_mean, is_held_out
from auditor.judge.results.classes import ClassBinder
from auditor.judge.results.data_sets import data_set_named, rows_named, words_of_data
from auditor.judge.results.index import ResultIndex, RunResult
from auditor.judge.results.naming import Naming, Words, all_words, opposite, telling_words
from auditor.judge.results.roles import RoleBinder, of_saved_models
from auditor.judge.results.spread import runs_claimed, without_runs
from auditor.records.claims import SAME_LABEL, Claim, MetricStatement
from auditor.records.metrics import BLEND
from auditor.text.agreement import is_named_by
from auditor.text.labels import variant_in
from auditor.text.model_names import model_families
from auditor.text.quantifiers import among_rivals

_LETTER = re.compile(r"(?<= )[A-Z]$")
_GROUP = r"\b(?:for|among) (?:the )?"


class Binder:
    def __init__(self, run: ResultIndex) -> None:
        self._run, self.naming = run, Naming(run)

    def bind(self, claim: Claim, said: MetricStatement, *, on_any_split: bool = False) -> Binding:
        evaluations = candidates.in_scope(claim, self._run.evidence)
        results = [result for each in evaluations for result in self._run.of(each)]
        if is_a_mean(said):
            results += [mean for each in evaluations for mean in self._run.means.get(each.id, ())]
        condition = None if said.condition == SAME_LABEL else said.condition
        lacks_runs = runs_claimed(said) and not any(result.runs for result in results)
        if lacks_runs and (samples := [sample for each in evaluations for sample in self._run.samples(each)]):
            results = [result for result in results if result.evaluation.folds] + samples
            condition = without_runs(condition)
        binding = Binding(claim, said, [result for result in results if is_named_by(said, result.value)])
        families = model_families(said.model or "")
        binding.model_ran = not families or any(families & model_families(each.estimator) for each in evaluations)
        binding.words = _words_of_model(said.model) | telling_words(condition)
        self._by_kind(binding)
        if not on_any_split:
            binding.results = candidates.on_split(said, binding.results, self._run)
        ClassBinder(self._run, self.naming).narrow(binding)
        self._by_variant(binding)
        self._by_data_set(binding)
        self._by_surroundings(binding)
        RoleBinder(self._run, self.naming).narrow(binding)
        return binding

    def _by_kind(self, binding: Binding) -> None:
        members = [each for part in (binding.said.model or "").split("+") if (each := model_families(part))]
        if len(members) > 1 and model_families(binding.said.model or "") >= members[0]:
            self._by_members(binding, members)
        elif families := model_families(binding.said.model or ""):
            of_kind = [result for result in binding.results if families & self.naming.of(result).families]
            # Nothing says what kind of model a function of the repository's own is.
            unseen = [r for r in binding.results if not r.evaluation.fit and not self.naming.of(r).families]
            binding.results = of_kind or unseen
            if not of_kind:
                self._of_unknown_name(binding)
        elif families := model_families(binding.said.antecedent or ""):
            reason = f"the sentence before it is about “{binding.said.antecedent}”"
            binding.prefer(lambda result: families & self.naming.of(result).families, reason)
        elif (subject := among_rivals(binding.said.condition or "")) is not None:
            others = [r for r in binding.results if not model_families(subject) & self.naming.of(r).families]
            binding.doubt(others, "it names several models; put the one that is meant beside the number")

    def _by_members(self, binding: Binding, members: Sequence[Words]) -> None:
        """ "A + B" is what holds both or is printed with both, or else a blend. It is neither of the two."""
        holding = [r for r in binding.results if all(each & self.naming.members(r) for each in members)]
        if made := holding or [result for result in binding.results if result.evaluation.estimator == BLEND]:
            binding.results = made
        else:
            binding.doubt(binding.results, f"no model that ran is “{binding.said.model}”; print that name to settle it")
        if not holding:
            binding.unsure = f"it is not clear that “{binding.said.model}” is a model that ran"

    def _of_unknown_name(self, binding: Binding) -> None:
        name = binding.said.model
        binding.unsure = f"it is not clear that “{name}” is a model that ran"
        held_out = [result for result in binding.results if result.evaluation.split != "train"]
        if len({(result.evaluation.fit, result.evaluation.estimator) for result in held_out}) > 1:
            binding.doubt(binding.results, f"it is not clear which model “{name}” is; print that name to settle it")

    def _by_variant(self, binding: Binding) -> None:
        said, naming = binding.said, self.naming
        name = f"{said.model or ''} {said.condition or ''}".strip()
        settings = {result: naming.settings_named(name, result) for result in binding.results}
        # "200 trees" is said of no fitted model that has no trees.
        lacking = {r for r in settings if r.evaluation.fit and not settings[r]} if any(settings.values()) else set()
        if fitting := [r for r in binding.results if all(settings[r].values()) and r not in lacking]:
            binding.results = fitting
        else:
            binding.unsure = f"no model that ran has the settings of “{name}”"
            binding.doubt(binding.results, binding.unsure, "not-run")
        everywhere = binding.results
        best = self._best_named(everywhere, binding.words)
        # A name may stand by a model's cross-validation alone, and not by its test.
        splits = set(map(is_held_out, best))
        nameless = [r for r in everywhere if is_held_out(r) not in splits and not naming.of(r).exact]
        if all(binding.words.isdisjoint(naming.of(r).labels) for r in best if not is_held_out(r)):
            unshown = [r for r in everywhere if r.shows_no_settings and not self._is_denied(r, binding.words)]
            nameless += [r for r in unshown if r not in best and r not in nameless]
        binding.results = best + nameless
        binding.doubt(nameless, f"the run does not call that “{name}”; print that name to settle it")

        def missing(result: RunResult) -> Words:
            given = Words().union(*settings[result])
            return Words(word for word in binding.words - given if word not in naming.of(result))

        binding.unknown = min(map(missing, binding.results), key=len, default=Words())
        exact = [r for r in binding.results if name and all_words(said.model or name) in naming.of(r).exact]
        binding.is_exact = bool(exact)
        binding.named = [
            r for r in exact or binding.results if (exact or (fitting and binding.words)) and not missing(r)
        ]
        if exact:
            saved = of_saved_models(binding.results, self._run) if not binding.words else []
            splits = set(map(is_held_out, exact))
            meant = {*exact, *saved, *(result for result in binding.results if is_held_out(result) not in splits)}
            binding.prefer(meant.__contains__, f"the run prints another result as “{said.model or name}”")
        if said.model and not model_families(said.model) and _words_of_model(said.model) & binding.unknown:
            self._of_unknown_name(binding)
        is_of_runs = any(result.is_sample for result in binding.results) and not binding.unknown
        if said.condition and not is_of_runs and not self._explains(binding, said.condition):
            binding.unsure = binding.unsure or f"the claim is narrowed by “{said.condition}”"
        if binding.unknown:
            self._with_unknown_words(binding, name)
        self._also_by_facts(binding, [result for result in everywhere if result not in binding.results], name)

    def _also_by_facts(self, binding: Binding, dropped: Sequence[RunResult], name: str) -> None:
        """A model that is printed as "Best SVM" is still an RBF SVM, and the rest of the clause may mean it."""
        names = self.naming.of
        fitting = [r for r in dropped if all(w in names(r).settings for w in binding.words)] if binding.words else []
        spare = {w for w in telling_words(binding.said.label) if not any(w in names(r) for r in binding.results)}
        binding.results += fitting
        unmeant = [result for result in fitting if spare.isdisjoint(names(result).settings)]
        binding.doubt(unmeant, f"the run prints another result as “{name}”")

    def _explains(self, binding: Binding, condition: str) -> bool:
        words = telling_words(condition)
        return bool(words) and condition != SAME_LABEL and words.isdisjoint(binding.unknown)

    def _with_unknown_words(self, binding: Binding, name: str) -> None:
        """They may only describe the one result. They do more where the run, or their form, makes them a variant."""
        said, unknown = binding.said, binding.unknown
        variant = telling_words(variant_in(name))
        is_group = said.condition and re.search(_GROUP + re.escape(said.condition), said.label or "", re.I)
        denied = [r for r in binding.results if any(opposite(word) in self.naming.of(r) for word in unknown)]
        of_others = not unknown.isdisjoint(self.naming.in_use[said.metric])
        is_miscounted = RUNS.search(name) and any(word.isdigit() for word in variant & unknown)
        if denied or of_others or is_miscounted or (variant and variant <= unknown) or is_group:
            binding.unsure = f"the run gives no result for “{name}”"
            binding.doubt(denied or binding.results, binding.unsure, "not-reported")

    def _best_named(self, results: Sequence[RunResult], words: Words) -> list[RunResult]:
        """Those of which no other has every word that they have, and more."""
        holders = {word: self._holders(results, word) for word in words}
        held = {result: Words(word for word in words if result in holders[word]) for result in results}
        kinds = set(held.values())
        best = {kind for kind in kinds if not any(kind < other for other in kinds)}
        return [result for result in results if held[result] in best]

    def _holders(self, results: Sequence[RunResult], word: str) -> set[RunResult]:
        names = {result: self.naming.of(result) for result in results}
        by_facts = {result for result in results if word in names[result].facts}
        if labelled := {result for result in results if word in names[result].labels}:
            return labelled | {result for result in by_facts if not names[result].labels}
        below = {result for result in results if word in names[result].headings}
        return by_facts if not below or 0 < len(by_facts) < len(results) else below

    def _by_data_set(self, binding: Binding) -> None:
        named = data_set_named(binding.said)
        if not (rows := named or rows_named(binding.said)):
            return
        name, words = rows
        evaluations = {result.evaluation.id: result.evaluation for result in binding.results}
        shown = {key for key, each in evaluations.items() if words & words_of_data(each, self._run.evidence)}
        others = [
            result
            for result in binding.results
            if result.evaluation.id not in shown and not any(word in self.naming.of(result) for word in words)
        ]
        reason = f"the run does not show that its data is “{name}”; print that name to settle it"
        binding.doubt(others if named else [], reason)
        if len(others) == len(binding.results):
            binding.unsure = binding.unsure or reason

    def _is_denied(self, result: RunResult, words: Words) -> bool:
        names = self.naming.of(result)
        return any(opposite(word) in names.settings and word not in names for word in words)

    def _by_surroundings(self, binding: Binding) -> None:
        """A word elsewhere in its clause, or in a heading, may be there by chance, and so refutes nothing."""
        settings = {r: self.naming.settings_named(binding.said.label or "", r) for r in binding.results}
        binding.doubt([r for r in settings if not all(settings[r].values())], "it was fitted with other settings")
        named = f"{binding.said.model or ''} {binding.said.label or ''}"
        # A search cross-validates more settings than it leaves results of.
        lacking = (r.evaluation.split == "cv" and self.naming.lacks_settings(named, r) for r in binding.results)
        if binding.results and self._run.searches and all(lacking):
            binding.unsure = binding.unsure or "the run shows no result for the settings that it gives"
        denied = [r for r in binding.results if self._is_denied(r, telling_words(binding.said.label))]
        binding.doubt(denied, f"“{binding.said.label}” names another result")
        for text in (binding.said.label, binding.said.heading):
            if words := telling_words(text) - binding.words:
                meant = set(self._best_named([r for r in binding.clear if r.is_shown] or binding.clear, words))
                models = {result.evaluation.id for result in meant}
                binding.prefer(lambda r: r.evaluation.id in models, f"“{text}” names another result")  # noqa: B023
        spoken = binding.words | telling_words(binding.said.label) | telling_words(binding.said.heading)
        others = {result for result in binding.clear if _is_another_variant(result, spoken)}
        if any(result.is_shown for result in set(binding.clear) - others):
            binding.doubt(others, "the run gives that for a variant, which the claim does not name")


def _is_another_variant(result: RunResult, spoken: Words) -> bool:
    variants = [telling_words(variant_in(said.condition or "")) for said in result.reports]
    return bool(variants) and all(words and words.isdisjoint(spoken) for words in variants)


def _words_of_model(name: str | None) -> Words:
    """In "Model A", the letter is no article."""
    words = telling_words(name)
    return words or all_words(" ".join(_LETTER.findall(name or "")))
