"""A claim with the results that it can still be about, and the doubts on them."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from auditor.judge.outcome import LinkDoubt
from auditor.judge.results.index import HELD_OUT, RunResult
from auditor.judge.results.naming import Words, telling_words
from auditor.records.claims import Claim, MetricStatement, Why
from auditor.text.adjuncts import circumstances

RUNS = re.compile(r"\b(?:runs|seeds|repeats)\b", re.I)
NEVER_REPORTED: tuple[str, Why] = ("the run never reports it, and it may match by luck", "not-reported")


@dataclass
class Binding:
    claim: Claim
    said: MetricStatement
    results: list[RunResult]
    doubts: dict[RunResult, LinkDoubt] = field(default_factory=dict)  # Why a result cannot verify the claim.
    model_ran: bool = True
    unsure: str | None = None  # Why the claim may be about none of them.
    words: Words = frozenset()  # Those that name its variant,
    unknown: Words = frozenset()  # and those of them that none of its results has.
    named: list[RunResult] = field(default_factory=list)  # The results that the run knows by all those words,
    is_exact: bool = False  # and whether it prints them under that very name.

    @property
    def clear(self) -> list[RunResult]:
        return [result for result in self.results if result not in self.doubts]

    @property
    def circumstances(self) -> Words:
        return telling_words(circumstances(self.said.label or ""))

    def doubt(self, results: Collection[RunResult], reason: str, why: Why = "ambiguous") -> None:
        for result in results:
            self.doubts.setdefault(result, LinkDoubt("reported", why, reason))

    def prefer(self, wanted: Callable[[RunResult], object], reason: str, why: Why = "ambiguous") -> None:
        """Doubts the results that are not wanted, if a clear one is."""
        if any(map(wanted, self.clear)):
            self.doubt([result for result in self.results if not wanted(result)], reason, why)


def settle(binding: Binding) -> None:
    """Leaves clear what the run reported or computed, or else the only result that the claim could be about."""
    said = binding.said
    binding.prefer(lambda result: result.is_shown, *NEVER_REPORTED)
    if not any(result.is_shown for result in binding.clear):
        binding.prefer(lambda result: said.average or result.value.average != "micro", *NEVER_REPORTED)
        if len({round(result.value.value, 6) for result in binding.clear}) > 1:
            binding.doubt(binding.results, *NEVER_REPORTED)
    if binding.unknown or binding.circumstances:  # The words mean one variant, and the value must not say which.
        variants: dict[object, set[str]] = {}
        for result in binding.clear:  # Two commands may give the very same predictions.
            variants.setdefault(_kind(result), set()).add(result.evaluation.predictions_sha256)
        name = " ".join(filter(None, [said.model, said.condition or circumstances(said.label or "")]))
        alike = [result for result in binding.clear if len(variants[_kind(result)]) > 1]
        binding.doubt(alike, f"the run does not say which of its results is “{name}”; print that name to settle it")


def _kind(result: RunResult) -> object:
    return result.evaluation.estimator, is_held_out(result)


def is_held_out(result: RunResult) -> bool:
    return result.evaluation.split in HELD_OUT


def is_a_mean(said: MetricStatement) -> bool:
    return said.spread is not None or bool(RUNS.search(said.condition or ""))
