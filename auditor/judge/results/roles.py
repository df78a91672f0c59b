"""Which result a claim means by its part in the run: the final one, the best, or the one that is no by-product."""

import re
from collections.abc import Sequence

from auditor.judge import walks
from auditor.judge.results.binding import Binding, is_a_mean
from auditor.judge.results.index import ResultIndex, RunResult
from auditor.judge.results.naming import Naming, all_words
from auditor.records.metrics import METRICS, PERCENTAGE_ERRORS
from auditor.text.model_names import model_families
from auditor.text.quantifiers import Rank, rank_among_models, rank_in

_OURS = re.compile(r"\b(?:final|our) (?:model|classifier|regressor)\b", re.I)
_USED = r"(?:saved?|deploy(?:ed)?|production|ship(?:ped)?|released?|export(?:ed)?|served?)"
_IN_USE = re.compile(rf"\b(?:{_USED} (?:model|classifier|regressor)|model (?:that )?(?:we |is |in ){_USED})\b", re.I)
_CHOSEN = re.compile(r"\b(?:selected|chosen|winning) (?:model|classifier|regressor)\b", re.I)
_WORD = re.compile(r"[\w-]+")
# Their size does not tell a result on the logarithm of the label from one on the label.
_UNITLESS = (*PERCENTAGE_ERRORS, "r2", "adjusted_r2", "explained_variance")


class RoleBinder:
    def __init__(self, run: ResultIndex, naming: Naming) -> None:
        self._run, self._naming = run, naming

    def narrow(self, binding: Binding) -> None:
        self._by_use(binding)
        self._by_role(binding)
        self._by_rank(binding)

    def _by_use(self, binding: Binding) -> None:
        """The "final" or the "deployed" model is the one that the run calls so, or else the one that it saved."""
        text = binding.claim.claim_text
        in_use = _IN_USE.search(binding.said.label or text if binding.said.model else text)
        is_named = model_families(binding.said.model or "")
        designated = in_use or (None if is_named else _OURS.search(text))
        if designated is None:
            return
        if called := [r for r in binding.results if all_words(designated[0]) <= self._naming.of(r).labels]:
            binding.results = called
            return
        saved, files = of_saved_models(binding.results, self._run), walks.saved_fits(self._run.evidence)
        binding.prefer(set(saved).__contains__, "the run saves another model")
        rivals = {result.model for result in binding.clear if result.evaluation.split != "cv"}
        if in_use and (len(rivals) > 1 or (files and not saved)):
            binding.doubt(binding.results, "the run does not show that this model is the one in use")

    def _by_role(self, binding: Binding) -> None:
        """Of what is left, the claim means what the run gives as a result."""
        said, results = binding.said, binding.results
        if said.split in ("test", None) and not said.iteration:
            binding.doubt([r for r in results if r.evaluation.interim], "those weights were not kept")
        if said.split is None:
            # A printed line that names no split either is what the claim repeats.
            chose = [r for r in results if r.evaluation.id in self._run.searches and all(s.split for s in r.reports)]
            binding.prefer(lambda r: r not in chose, "that score chose the settings, and the claim does not say so")
        elif said.split == "validation" and any(r.evaluation.split == "cv" and r.is_shown for r in results):
            tested = [r for r in results if r.reports and all(each.split == "test" for each in r.reports)]
            binding.doubt(tested, "the run calls that its test result")
        if "nested" in _WORD.findall(f"{said.label} {said.heading}".lower()):
            chosen = [r for r in results if r.evaluation.id in self._run.searches]
            binding.doubt(chosen, "those folds chose the settings, so it is not nested")
            binding.unsure = binding.unsure or (None if binding.clear else "no nested cross-validation ran")
        if is_a_mean(said) and (means := [result for result in results if result.value.folds]):
            binding.results = means
        rescaled = {_origin(r) for r in results if r.evaluation.derivation == "rescaled"}
        working = [r for r in results if not r.evaluation.derivation and not r.is_shown and _origin(r) in rescaled]
        binding.doubt([r for r in working if r.value.metric in _UNITLESS], "the repository scores on another scale")

    def _by_rank(self, binding: Binding) -> None:
        """The "best" model leads by some result of the run, or is called or saved as the best."""
        said, label = binding.said, binding.said.label or ""
        rank = rank_among_models(f"{said.model} {label}") if said.model else rank_in(label)
        rank = rank or ("best" if not said.model and _CHOSEN.search(label) else None)
        if rank is None or said.iteration:
            return
        clear = binding.clear
        every = [result for each in self._run.evidence.metrics.evaluations for result in self._run.of(each)]
        leaders = _leaders(
            [r for r in (every if said.model or rank in ("best", "worst") else clear) if r.is_given], rank
        )
        # One that won a cross-validation is fitted again for its test.
        refitted = {r.evaluation.estimator for r in leaders if r.evaluation.split == "cv"}
        models, saved = (
            {result.model for result in leaders},
            of_saved_models(clear, self._run) if rank == "best" else [],
        )

        def leads(result: RunResult) -> bool:
            names = self._naming.of(result)
            return (
                result.model in models
                or result.evaluation.estimator in refitted
                or result in saved
                or (rank == "best" and self._run.is_tuned(result.evaluation))
                or all_words(rank) <= names.labels | names.headings
            )

        if said.model and leaders:
            binding.doubt([result for result in clear if not leads(result)], f"that is not the run's {rank}")
        else:
            binding.prefer(leads, f"that is not the run's {rank}")


def of_saved_models(results: Sequence[RunResult], run: ResultIndex) -> list[RunResult]:
    """What is saved is often fitted once more, on all rows."""
    fits, saved = run.fits, walks.saved_fits(run.evidence)
    same = [result for result in results if result.evaluation.fit in saved]
    recipes = [(fits[name].estimator, fits[name].parameters) for name in saved if name in fits]
    own = ((result, fits.get(result.evaluation.fit)) for result in results)
    return same or [result for result, fit in own if fit and (fit.estimator, fit.parameters) in recipes]


def _leaders(results: Sequence[RunResult], rank: Rank) -> list[RunResult]:
    """By each measure, on held-out rows."""
    kinds: dict[object, list[RunResult]] = {}
    for result in results:
        if result.evaluation.split != "train" and result.value.metric in METRICS:
            kinds.setdefault((result.kind, result.evaluation.rows_digest), []).append(result)
    found = []
    for rivals in kinds.values():
        rises = METRICS[rivals[0].value.metric].higher_is_better
        is_high = {"best": rises, "worst": not rises, "highest": True, "lowest": False}[rank]
        top = (max if is_high else min)(each.value.value for each in rivals)
        found += [each for each in rivals if each.value.value == top and len(rivals) > 1]
    return found


def _origin(result: RunResult) -> object:
    return result.evaluation.state, result.evaluation.rows_digest
