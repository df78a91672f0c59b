"""The verdict on a claimed number, before any finding is taken into account."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from auditor.bundle import paths
from auditor.claims import candidates
from auditor.claims.agreement import (
    agrees,
    is_named_by,
    is_truncation_of,
    metric_title,
    metrics_meant,
    shown_like,
    spread_agrees,
)
from auditor.claims.binding import Binding, bind, is_borne_out
from auditor.claims.chain import why_not_refuted
from auditor.claims.key_values import value_title
from auditor.claims.links import evaluation_doubts
from auditor.claims.outcome import LINKS, Doubt, Outcome, untested
from auditor.claims.reported import fabricated_values
from auditor.claims.spread import spread_of
from auditor.records.claims import Claim, LinkName, LinkState, MetricStatement, Verdict, Why
from auditor.records.evidence import Evidence
from auditor.records.metrics import Evaluation, MetricValue, ReportedValue
from auditor.wording import count

# Relative gaps that other package versions, or another draw of an unseeded run, can explain.
_SMALL_GAP = 0.03
_UNSEEDED_GAP = 0.15
# Their size does not tell a result on the logarithm of the label from one on the label.
_UNITLESS = ("mape", "r2", "explained_variance")
_IN_THE_LABELS_UNIT = ("mse", "rmse", "mae", "median_ae", "max_error")


@dataclass(frozen=True)
class _Recomputed:
    evaluation: Evaluation
    value: MetricValue


def judge_result(claim: Claim, evidence: Evidence) -> Outcome:
    said = claim.statement
    if said and said.aside:
        by = f"says {claim.marked_at}" if claim.marked_at else "by its own words"
        return Outcome(Verdict.NOT_APPLICABLE, f"no result of this repository, {by}: {said.aside}")
    if said is None or not said.is_known:
        name = f"this {said.name}" if said and said.name else "this number"
        outcome = untested("not-traced", f"mlaudit cannot recompute {name} from predictions")
    else:
        outcome = _Result(claim, said, evidence).judge()
    if said and said.unclear and outcome.verdict != Verdict.VERIFIED:
        advice = f"{said.unclear}; quote it under `ours` or `not_ours` in claims.yaml"
        return replace(outcome, reason=f"{outcome.reason}; {advice}")
    return outcome


class _Result:
    def __init__(self, claim: Claim, said: MetricStatement, evidence: Evidence) -> None:
        self._claim, self._said, self._evidence = claim, said, evidence
        self._tolerance = evidence.repo.tolerance.claims if claim.tolerance is None else claim.tolerance
        self._title = metric_title(said.metric)

    def judge(self) -> Outcome:
        said, evidence = self._said, self._evidence
        scope = candidates.in_scope(self._claim, evidence)
        everywhere = bind(self._claim, said, scope, evidence)
        named = everywhere
        if not candidates.on_split(said, named.evaluations, evidence):  # Its label may stand by another split alone.
            named = bind(self._claim, said, candidates.on_split(said, scope, evidence), evidence)
            named = named if named.certain else everywhere
        values = self._values(candidates.on_split(said, named.evaluations, evidence))
        if equal := [found for found in values if self._equals(found)]:
            doubts = [(list(self._doubts_of_match(found, values, named)), found) for found in equal]
            fewest, best = min(doubts, key=lambda pair: bool(pair[0]))
            return self._outcome(best, [found for each, found in doubts if not each]).doubted(fewest)

        elsewhere = next((found for found in self._values(everywhere.evaluations) if self._equals(found)), None)
        if elsewhere and (not values or said.split is None):
            reason = "that is not what the claim reads as"
            doubt = Doubt("reported", "ambiguous", reason)
            if elsewhere.evaluation.split == "train":
                doubt = Doubt("held_out", "not-held-out", "the claim does not call it a training score", "broken")
            return self._outcome(elsewhere).doubted([doubt, *self._evaluation_doubts(elsewhere)])
        if not values:
            return self._untested(bool(scope), bool(everywhere.evaluations))
        final = [v for v in values if not v.evaluation.interim] or values
        nearest = min([v for v in final if self._is_usual(v)] or final, key=self._gap)
        if obstacle := self._doubt_of_mismatch(nearest, values, named):
            return self._outcome(nearest).doubted([Doubt("reported", *obstacle), *self._evaluation_doubts(nearest)])
        if self._is_on_working_scale(nearest, final):
            nearest = min((v for v in final if not self._is_on_working_scale(v, final)), key=self._gap)
        note = f"; {said.written} is its result on {self._describe_rows(elsewhere.evaluation)}" if elsewhere else ""
        spread = spread_of(nearest.evaluation, nearest.value, evidence)
        if spread and self._rerun_changed(nearest.evaluation):
            note += f"; it varies, but by only {shown_like(said, spread.deviation)} over {spread.runs} runs"
        outcome = self._outcome(nearest)
        refuted = replace(outcome, verdict=Verdict.REFUTED, reason=outcome.reason + note)
        return refuted.doubted([Doubt("reported", "undermined", "", "broken"), *self._evaluation_doubts(nearest)])

    def _values(self, evaluations: Sequence[Evaluation]) -> list[_Recomputed]:
        found = [_Recomputed(e, value) for e in evaluations for value in e.values if is_named_by(self._said, value)]
        # A script may score the predictions of all its folds together.
        pooled = (
            _Recomputed(f.evaluation, f.value.model_copy(update={"value": f.value.pooled}))
            for f in list(found)
            if f.value.pooled is not None
        )
        found += (f for f in pooled if self._was_reported(f) or self._was_computed(f))
        if label := self._said.class_label:
            # A report may call classes by names that the labels do not have.
            return [f for f in found if (f.value.class_label or "").casefold() == label.casefold()] or found
        return [f for f in found if not f.value.class_label or self._was_reported(f) or self._was_computed(f)]

    def _equals(self, found: _Recomputed) -> bool:
        numbers = [found.value.value, *(found.value.folds if self._said.iteration else [])]
        return any(agrees(self._said, number, self._tolerance) for number in numbers)

    def _gap(self, found: _Recomputed) -> float:
        return abs(found.value.value - self._said.value) / max(abs(found.value.value), abs(self._said.value), 1e-12)

    def _reports_of(self, found: _Recomputed) -> list[MetricStatement]:
        reports = (
            value.statement for value in self._evidence.metrics.reported if found.evaluation.id in value.evaluations
        )
        return [said for said in reports if is_named_by(said, found.value) and agrees(said, found.value.value)]

    def _was_reported(self, found: _Recomputed) -> bool:
        return bool(self._reports_of(found))

    def _was_computed(self, found: _Recomputed) -> bool:
        calls = (call for call in self._evidence.metrics.calls if call.metric == found.value.metric)
        calls = (call for call in calls if call.evaluation == found.evaluation.id or found.evaluation.folds)
        return any(call.value is not None and math.isclose(call.value, found.value.value) for call in calls)

    def _is_on_working_scale(self, found: _Recomputed, values: list[_Recomputed]) -> bool:
        """Whether the repository takes these predictions back to the label's scale, and scores them only there."""
        own = found.evaluation
        if own.derivation or found.value.metric not in _UNITLESS:
            return False
        rescaled = (v.evaluation for v in values if v.evaluation.derivation == "rescaled")
        has_twin = any((e.state, e.rows_digest) == (own.state, own.rows_digest) for e in rescaled)
        return has_twin and not self._was_reported(found) and not self._was_computed(found)

    def _is_usual(self, found: _Recomputed) -> bool:
        """Whether this way of averaging is the claim's own, or one that the repository used."""
        value = found.value
        if self._said.average or self._said.class_label or not (value.average or value.class_label):
            return True
        if value.class_label and self._was_computed(found):  # The call's own positive class.
            return True
        calls = [
            call
            for call in self._evidence.metrics.calls
            if call.evaluation == found.evaluation.id and (call.metric == value.metric or call.is_report)
        ]
        if not calls:
            return value.average != "micro" or self._was_reported(found)
        used = {call.average or ("macro" if value.metric == "roc_auc" else "binary") for call in calls}
        if any(call.is_report for call in calls):
            used |= {"binary", "macro", "weighted"}
        return value.average in used or (value.average != "micro" and self._was_reported(found))

    def _printed(self) -> list[ReportedValue]:
        """The run's own numbers that the claim repeats."""
        return [
            value
            for value in self._evidence.metrics.reported
            if {*metrics_meant(value.statement)} & {*metrics_meant(self._said)}
            and not value.statement.aside
            and (agrees(self._said, value.statement.value) or agrees(value.statement, self._said.value))
        ]

    def _rerun_changed(self, evaluation: Evaluation) -> bool:
        differences = self._evidence.rerun.differences if self._evidence.rerun else []
        return any(d.subject == evaluation.id and d.kind == "predictions" for d in differences)

    def _evaluation_doubts(self, found: _Recomputed) -> Iterator[Doubt]:
        return evaluation_doubts(self._claim, found.evaluation, self._evidence)

    def _doubts_of_match(self, found: _Recomputed, values: list[_Recomputed], named: Binding) -> Iterator[Doubt]:
        said, evaluation = self._said, found.evaluation
        if evaluation.interim and said.split in ("test", None) and not said.iteration:
            reason = f"that was after {count(evaluation.step or 0, 'step')}, with weights that were not kept"
            yield Doubt("reported", "ambiguous", reason)
        yield from self._evaluation_doubts(found)
        if not named.certain and len({(e.fit, e.estimator) for e in named.evaluations}) > 1:
            reason = f"it is not clear which model “{said.model}” is; name its class to settle it"
            yield Doubt("reported", "ambiguous", reason)
        if named.presumed and evaluation not in named.presumed:
            yield Doubt("reported", "ambiguous", f"the run saves another model, a {named.presumed[0].estimator}")
        label = found.value.class_label
        is_of_a_class = label and not self._was_computed(found) and all(r.class_label for r in self._reports_of(found))
        if is_of_a_class and not said.class_label:
            yield Doubt("reported", "ambiguous", "the claim does not say that it is of one class; name it to settle it")
        if evaluation.rescaled_labels and found.value.metric in _IN_THE_LABELS_UNIT and not said.condition:
            reason = "its labels were rescaled, so it is not in the data's unit; give the scale beside the number"
            yield Doubt("whole", "ambiguous", reason)
        if not self._is_usual(found):
            yield Doubt("reported", "ambiguous", "the repository averages this metric in another way")
        if not spread_agrees(said, found.value):
            yield Doubt("reported", "not-reported", "the spread after the ± was not observed")
        if self._was_reported(found):
            return
        if said.condition and not is_borne_out(said.condition, named):
            yield Doubt("reported", "ambiguous", f"the claim is narrowed by “{said.condition}”")
        rivals = {round(v.value.value, 6) for v in values if self._is_usual(v) and not v.evaluation.interim}
        if len(rivals) > 1 and not self._was_computed(found):
            reason = f"the run never reports it, and one of {len(rivals)} values may match by luck"
            yield Doubt("reported", "not-reported", reason)

    def _doubt_of_mismatch(
        self, nearest: _Recomputed, values: list[_Recomputed], named: Binding
    ) -> tuple[Why, str] | None:
        said, evidence, gap = self._said, self._evidence, self._gap(nearest)
        invented = fabricated_values(evidence)
        if any(value.explained_by != "recomputation" and value not in invented for value in self._printed()):
            return "not-traced", f"the run reports {said.written} from a calculation that could not be followed"
        in_notebook = self._claim.origin in ("notebook-text", "notebook-output")
        if reason := why_not_refuted(evidence, (found.evaluation for found in values), of_one_workflow=in_notebook):
            return "not-run", reason
        if said.unclear:
            return "ambiguous", "it is not clear that the claim is about that"
        if any(is_truncation_of(said, found.value.value) for found in values):
            return "ambiguous", "the claim cuts digits off where that flatters it; round it to settle it"
        if (said.condition and not is_borne_out(said.condition, named)) or said.iteration:
            return "ambiguous", f"the claim is narrowed by “{said.condition or said.iteration}”"
        if not named.certain:
            return "ambiguous", f"it is not clear that “{said.model}” is a model that ran"
        if said.class_label and (nearest.value.class_label or "").casefold() != said.class_label.casefold():
            return "ambiguous", f"it is not clear which class “{said.class_label}” is"
        if not any(found.evaluation.whole for found in values):
            return "undermined", "that is only a part of the split"
        if self._claim.sample_output:
            return "ambiguous", "the number is given as a sample of output"
        if luck := next(filter(None, (self._within_luck(found, gap) for found in (nearest, *values))), None):
            return "unstable", f"{luck}; fix the seeds to settle it"
        if said.spread is not None and abs(nearest.value.value - said.value) <= said.spread and not nearest.value.folds:
            return "not-run", "the claim is a mean over runs that were not observed"
        if gap < _SMALL_GAP and evidence.environment.guessed:
            return "unstable", "the gap is small and the package versions had to be guessed; pin them to settle it"
        if gap < 2 * _SMALL_GAP and said.comparison == "about":
            return "ambiguous", "the claim is only approximate"
        unseen = self._unseen_origin(values)
        return ("not-run", unseen) if unseen else None

    def _within_luck(self, found: _Recomputed, gap: float) -> str | None:
        """How another run of an unseeded workflow could give the claimed value."""
        if not self._rerun_changed(found.evaluation):
            return None
        spread = spread_of(found.evaluation, found.value, self._evidence)
        if spread is None:
            return "the result changes from run to run" if gap < _UNSEEDED_GAP else None
        if abs(self._said.value - spread.mean) > spread.reach + self._said.step:
            return None
        mean, deviation = (shown_like(self._said, number) for number in (spread.mean, spread.deviation))
        return f"{spread.runs} runs give {mean} ± {deviation}, so luck can explain the claim"

    def _unseen_origin(self, values: list[_Recomputed]) -> str | None:
        """Code that did not run may be where the number is from."""
        evidence, claim = self._evidence, self._claim
        read = {path for receipt in evidence.workflows for path in receipt.files_read}
        written = {output.path for output in evidence.outputs.outputs} if evidence.outputs else set()
        if claim.origin == "metrics-file" and claim.site.file not in written:
            return "no workflow writes that file"
        for other in evidence.claims:
            saved = other.origin == "notebook-output" and other.site.file not in read
            if (
                saved
                and other.statement
                and other.statement.metric == self._said.metric
                and agrees(self._said, other.statement.value)
            ):
                return f"{other.site.file} shows that number and was not run"
        plan = evidence.repo.plan
        whole_story = all(w.origin in ("readme", "config", "pipeline-file") for w in plan.workflows) and not any(
            command.kind in ("not-selected", "long-running", "gui", "interactive", "placeholder")
            for command in plan.left_out
        )
        unrun = [path for path in evidence.repo.fitting_files if path not in read and not self._echoes(path, values)]
        return f"{unrun[0]} also trains a model and was not run" if unrun and not whole_story else None

    def _echoes(self, notebook: str, values: list[_Recomputed]) -> bool:
        """Whether a notebook's saved output gives this metric, and only as the run does."""
        saved = [
            other.statement
            for other in self._evidence.claims
            if (other.origin, other.site.file) == ("notebook-output", notebook)
            and other.statement
            and other.statement.metric == self._said.metric
            and other.owner != "other"
        ]
        return bool(saved) and all(any(agrees(each, found.value.value) for found in values) for each in saved)

    def _untested(self, any_scored: bool, model_ran: bool) -> Outcome:
        said, evidence = self._said, self._evidence
        ran = any(self._claim.site.file in receipt.files_read for receipt in evidence.workflows)
        if self._claim.origin in ("notebook-text", "notebook-output") and evidence.workflows and not ran:
            return untested("not-run", "its notebook was not run")
        if printed := [value for value in self._printed() if value.explained_by != "recomputation"]:
            reason = f"the run reports {said.written}, but no observed prediction gives that {self._title}"
            outcome = untested("not-traced", reason)
            links: dict[LinkName, LinkState] = {**outcome.links, "reported": "shown"}
            if printed[0] in fabricated_values(evidence):
                outcome, links["computed"] = replace(outcome, why="undermined"), "broken"
            return replace(outcome, verdict=Verdict.INCONCLUSIVE, refs=[paths.METRICS_REPORT], links=links)
        if not evidence.ran_to_the_end:
            return untested("not-run", evidence.why_incomplete)
        if not any_scored:
            return untested("not-traced", "no prediction that it could be about was observed")
        if not model_ran:
            return untested("not-run", f"no model that ran is a “{said.model}”")
        return untested("not-reported", f"the run gave no {' '.join(filter(None, [said.split, self._title]))}")

    def _describe_rows(self, evaluation: Evaluation) -> str:
        if evaluation.split == "cv":
            return f"{evaluation.folds} folds" if evaluation.folds else "cross-validated predictions"
        kinds = {"train": "training row", "test": "held-out row", "fold": "row of one fold"}
        plural = "rows of one fold" if evaluation.split == "fold" else None
        return count(evaluation.rows, kinds.get(evaluation.split, "row"), plural)

    def _outcome(self, found: _Recomputed, equals: Sequence[_Recomputed] = ()) -> Outcome:
        """What it is where nothing is in doubt."""
        evaluation, value = found.evaluation, found.value
        reason = (
            f"{evaluation.estimator}'s {value_title(value)} on "
            f"{self._describe_rows(evaluation)} is {shown_like(self._said, value.value)}"
        )
        return Outcome(
            Verdict.VERIFIED,
            reason,
            refs=[f"{paths.PREDICTIONS}#{evaluation.id}", paths.METRICS_REPORT],
            observed=value.value,
            evaluations=list(dict.fromkeys([evaluation.id, *(other.evaluation.id for other in equals)])),
            links=dict.fromkeys(LINKS, "shown"),
        )
