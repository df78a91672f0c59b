"""The verdict on a claimed number, before any finding is taken into account: it is bound first, and then compared."""

import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial

from auditor.bundle import paths
from auditor.graph.metrics.key_values import value_title
from auditor.judge.outcome import LINKS, ClaimOutcome, LinkDoubt, untested
from auditor.judge.results import candidates
from auditor.judge.results.binder import Binder
from auditor.judge.results.binding import Binding
from auditor.judge.results.index import ResultIndex, RunResult
from auditor.judge.results.links import evaluation_doubts
from auditor.judge.results.naming import telling_words
from auditor.judge.results.qualifiers import doubts_of_words
from auditor.judge.results.refutation import (
    Refutation,
    gap_between,
    reported_otherwise,
    rerun_changed,
    untraced_reports,
)
from auditor.judge.results.replayed import judge_replayed, scorer_calls
from auditor.judge.results.reported import fabricated_values
from auditor.judge.results.several import doubts_of_each
from auditor.judge.results.spread import is_deviation_of_such_runs, is_mean_of_such_runs, spread_of
from auditor.judge.results.together import bind_together
from auditor.judge.results.units import POWERS
from auditor.judge.results.unnamed import with_metrics
from auditor.records.claims import Claim, LinkName, LinkState, MetricStatement, Verdict, Why
from auditor.records.evidence import Evidence
from auditor.records.metrics import Evaluation
from auditor.support.wording import count
from auditor.text.adjuncts import is_only_mentioned
from auditor.text.agreement import agrees, is_precise, metric_title, shown_like, spread_agrees
from auditor.text.model_names import model_families
from auditor.text.quantifiers import names_a_family


class ResultJudge:
    """A document is bound whole, so one judge should serve all the claims that its caller asks about."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence, self._binder = evidence, Binder(ResultIndex(evidence))
        self._bindings: dict[int, Binding] = {}
        self._documents: dict[str, list[Claim]] = defaultdict(list)
        for claim in evidence.claims:
            self._documents[claim.site.file].append(claim)

    def outcome(self, claim: Claim) -> ClaimOutcome:
        said = self._statement(claim)
        if said and said.aside:
            by = f"says {claim.marked_at}" if claim.marked_at else "by its own words"
            return ClaimOutcome(Verdict.NOT_APPLICABLE, f"no result of this repository, {by}: {said.aside}")
        if said is None:
            outcome = untested("not-traced", "mlaudit cannot recompute this number from predictions")
        elif not said.is_known or scorer_calls(claim, said, self._evidence):
            outcome = judge_replayed(claim, said, self._evidence)
        else:
            outcome = self._recomputed(claim, said)
        if said and said.unclear and outcome.verdict != Verdict.VERIFIED:
            advice = f"{said.unclear}; quote it under `ours` or `not_ours` in claims.yaml"
            return replace(outcome, reason=f"{outcome.reason}; {advice}")
        return outcome

    def evaluations_as(self, claim: Claim, metric: str) -> set[str]:
        """Those that it could be about, by its model and split, if it named that metric instead."""
        assert claim.statement is not None
        binding = self._binder.bind(claim, claim.statement.model_copy(update={"metric": metric}))
        return {result.evaluation.id for result in binding.results}

    def _statement(self, claim: Claim) -> MetricStatement | None:
        said = claim.statement
        return said if said is None or said.is_known or said.aside else self._unnamed.get(id(claim), said)

    @cached_property
    def _unnamed(self) -> dict[int, MetricStatement]:
        found = (with_metrics(claims, self._evidence.metrics.reported) for claims in list(self._documents.values()))
        return {name: said for each in found for name, said in each.items()}

    def _recomputed(self, claim: Claim, said: MetricStatement) -> ClaimOutcome:
        binding = self._binding(claim)
        if equal := self._matches(binding):
            doubts = {result: list(self._doubts_of_match(binding, result)) for result in equal}
            best = min(equal, key=lambda result: (result in binding.doubts, bool(doubts[result])))
            return _outcome(said, best, [result for result in equal if not doubts[result]]).doubted(doubts[best])

        anywhere = self._binder.bind(claim, said, on_any_split=True)
        splits = {result.evaluation.split for result in binding.results}
        elsewhere = next((r for r in self._matches(anywhere) if r.evaluation.split not in splits), None)
        if elsewhere and (not binding.results or said.split is None):
            doubt = LinkDoubt("reported", "ambiguous", "that is not what the claim reads as")
            if elsewhere.evaluation.split == "train":
                doubt = LinkDoubt("held_out", "not-held-out", "the claim does not call it a training score", "broken")
            return _outcome(said, elsewhere).doubted([doubt, *self._evaluation_doubts(claim, elsewhere)])
        return self._mismatch(binding, elsewhere) if binding.results else self._untested(binding)

    def _binding(self, claim: Claim) -> Binding:
        if id(claim) not in self._bindings:
            others = (other for other in self._documents[claim.site.file] if other is not claim)
            stated = [(each, said) for each in (claim, *others) if (said := self._statement(each))]
            bindings = [self._binder.bind(each, said) for each, said in stated if said.is_known and not said.aside]
            bind_together(
                sorted(bindings, key=lambda each: (each.claim.site.line or 0, each.claim.claim_id)), self._matches
            )
            self._bindings |= {id(binding.claim): binding for binding in bindings}
        return self._bindings[id(claim)]

    def _matches(self, binding: Binding) -> list[RunResult]:
        said, tolerance = binding.said, self._evidence.tolerance_of(binding.claim)
        return [
            result
            for result in binding.results
            if (result.is_sample and is_mean_of_such_runs(said, result.value.folds))
            or any(
                agrees(said, n, tolerance)
                for n in [result.value.value, *(result.value.folds if said.iteration else [])]
            )
        ]

    def _evaluation_doubts(self, claim: Claim, result: RunResult) -> Iterator[LinkDoubt]:
        for evaluation in result.runs or [result.evaluation]:
            yield from evaluation_doubts(claim, evaluation, self._evidence)

    def _doubts_of_match(self, binding: Binding, result: RunResult) -> Iterator[LinkDoubt]:
        said = binding.said
        yield from self._evaluation_doubts(binding.claim, result)
        if result in binding.doubts:
            yield binding.doubts[result]
        is_right = partial(agrees, said, tolerance=self._evidence.tolerance_of(binding.claim))
        yield from doubts_of_each(binding, result, self._binder.naming, is_right)
        yield from doubts_of_words(binding, result, self._binder.naming, self._evidence)
        if not result.is_shown and (other := reported_otherwise(said, result, self._evidence)):
            yield LinkDoubt("reported", "not-reported", f"the run gives {other.statement.written} under that name")
        if result.evaluation.rescaled_labels and result.value.metric in POWERS and not said.condition:
            reason = "its labels were rescaled, so it is not in the data's unit; give the scale beside the number"
            yield LinkDoubt("whole", "ambiguous", reason)
        fits = (
            is_deviation_of_such_runs(said, result.value.folds)
            if result.is_sample
            else spread_agrees(said, result.value)
        )
        if not fits:
            yield LinkDoubt("reported", "not-reported", "the spread after the ± was not observed")

    def _mismatch(self, binding: Binding, elsewhere: RunResult | None) -> ClaimOutcome:
        said, evidence = binding.said, self._evidence
        likely = binding.clear or binding.results
        nearest = min(likely, key=lambda r: (r.evaluation.interim, not r.is_shown, gap_between(said, r)))
        outcome, doubts = _outcome(said, nearest), list(self._evaluation_doubts(binding.claim, nearest))
        if obstacle := Refutation(binding, evidence).obstacle(nearest) or self._rival(binding):
            return outcome.doubted([LinkDoubt("reported", *obstacle), *doubts])
        note = f"; {said.written} is its result on {_rows(elsewhere.evaluation)}" if elsewhere else ""
        spread = spread_of(nearest.evaluation, nearest.value, evidence)
        if spread and rerun_changed(nearest.evaluation, evidence):
            note += f"; it varies, but by only {shown_like(said, spread.deviation)} over {spread.runs} runs"
        refuted = replace(outcome, verdict=Verdict.REFUTED, reason=outcome.reason + note)
        return refuted.doubted([LinkDoubt("reported", "undermined", "", "broken"), *doubts])

    def _rival(self, binding: Binding) -> tuple[Why, str] | None:
        """Words that the run does not know, or a second model in the clause, may mean the one that has the value."""
        said, naming = binding.said, self._binder.naming
        if is_precise(said) and (circumstance := binding.circumstances):
            printed = (each.statement for each in self._evidence.metrics.reported)
            unknown = [word for word in circumstance if not any(word in naming.of(r) for r in binding.results)]
            if unknown and any(each.metric != said.metric and agrees(said, each.value) for each in printed):
                return "ambiguous", f"the run gives {said.written} as another metric, which its words may describe"
        if not said.model:
            return None
        unnamed = self._binder.bind(binding.claim, said.model_copy(update={"model": None, "condition": None}))
        label = said.label or ""
        is_qualified = telling_words(label.partition(f"{said.model} with ")[2])
        is_loose = bool(binding.unknown or is_qualified) or names_a_family(label) or is_only_mentioned(label)
        others = model_families(label) - model_families(said.model)
        for result in self._matches(unnamed):
            if result.is_shown and (is_loose or others & naming.of(result).families):
                return "ambiguous", f"it may be about {result.evaluation.estimator}, which has that result"
        return None

    def _untested(self, binding: Binding) -> ClaimOutcome:
        claim, said, evidence, title = binding.claim, binding.said, self._evidence, metric_title(binding.said.metric)
        ran = any(claim.site.file in receipt.files_read for receipt in evidence.workflows)
        if claim.origin in ("notebook-text", "notebook-output") and evidence.workflows and not ran:
            return untested("not-run", "its notebook was not run")
        if printed := untraced_reports(said, evidence):
            outcome = untested(
                "not-traced", f"the run reports {said.written}, but mlaudit could not trace that {title} to predictions"
            )
            links: dict[LinkName, LinkState] = {**outcome.links, "reported": "shown"}
            if printed[0] in fabricated_values(evidence):
                outcome, links["computed"] = replace(outcome, why="undermined"), "broken"
            return replace(outcome, verdict=Verdict.INCONCLUSIVE, refs=[paths.METRICS_REPORT], links=links)
        if not evidence.ran_to_the_end:
            return untested("not-run", evidence.why_incomplete)
        if claim.predictions and not candidates.in_scope(claim, evidence):
            return untested("not-reported", f"no workflow wrote {claim.predictions} so that it could be scored")
        if not candidates.in_scope(claim, evidence):
            return untested("not-traced", "no prediction that it could be about was observed")
        if not binding.model_ran:
            return untested("not-run", f"no model that ran is a “{said.model}”")
        return untested("not-reported", f"the run gave no {' '.join(filter(None, [said.split, title]))}")


def _rows(evaluation: Evaluation) -> str:
    if evaluation.split == "cv":
        return f"{evaluation.folds} folds" if evaluation.folds else "cross-validated predictions"
    kinds = {"train": "training row", "test": "held-out row", "fold": "row of one fold"}
    plural = "rows of one fold" if evaluation.split == "fold" else None
    return count(evaluation.rows, kinds.get(evaluation.split, "row"), plural)


def _outcome(said: MetricStatement, result: RunResult, equals: Sequence[RunResult] = ()) -> ClaimOutcome:
    """What it is where nothing is in doubt."""
    evaluation, value = result.evaluation, result.value
    rows = _rows(evaluation) + (f", as the mean of {len(result.runs)} runs," if result.runs else "")
    shown = shown_like(said, value.value)
    if result.is_sample:
        rows += f", as the mean of {len(value.folds)} further runs,"
        shown += f" ± {shown_like(said, statistics.stdev(value.folds))}"
    rests_on = (each for one in (result, *equals) for each in one.runs or [one.evaluation])
    return ClaimOutcome(
        Verdict.VERIFIED,
        f"{evaluation.estimator}'s {value_title(value)} on {rows} is {shown}",
        refs=[f"{paths.PREDICTIONS}#{evaluation.id}", paths.METRICS_REPORT],
        observed=value.value,
        evaluations=list(dict.fromkeys(each.id for each in rests_on)),
        links=dict.fromkeys(LINKS, "shown"),
    )
