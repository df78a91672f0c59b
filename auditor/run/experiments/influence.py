"""Runs the workflows with held-out data changed, to see whether it reaches the headline results."""

from collections import defaultdict
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial

import numpy as np

from auditor.bundle import paths
from auditor.bundle.evidence import read_evidence
from auditor.graph.influence import corrections
from auditor.graph.influence.design import HeldOut
from auditor.graph.influence.intervention import Intervention
from auditor.graph.influence.response import Reply, RunPair
from auditor.graph.leaks.columns import ColumnOrigins
from auditor.graph.observation import Observation
from auditor.judge.headline import headline_claims
from auditor.judge.presented import presented_as_held_out
from auditor.judge.results.verdict import ResultJudge
from auditor.records.base import Level, Site
from auditor.records.claims import MetricStatement, Verdict
from auditor.records.evidence import Evidence
from auditor.records.experiments import Experiments, InfluenceResult
from auditor.records.leakage import Leak, LeakageReport
from auditor.records.metrics import Evaluation
from auditor.records.outputs import RunResults
from auditor.records.repeats import why_not_repeated
from auditor.repo.source.codebase import Codebase
from auditor.run.context import AuditContext
from auditor.run.experiments import cuts, named_scorers, scorers, seeds, unseen, windows
from auditor.run.experiments.log import NO_RECORDS, UNUSABLE, ExperimentLog
from auditor.run.runs import Run
from auditor.scan.columns import assigned_at

MOST_RUNS = 4
LONGEST_IN_ALL = 240  # Seconds for all of them, by the first run's time, below the forensic level.

_AS_WINDOWS_DO = ("fitted-rows", "copies", "later-rows")  # These put the same samples on both sides already.
_FITTED_STEPS = ("preprocessing", "skew")

_Locator = Callable[[str], Site | None]


@dataclass
class _Plan:
    change: Intervention
    subjects: list[tuple[HeldOut, list[MetricStatement]]] = field(default_factory=list)

    def is_for(self, evaluations: Container[str]) -> bool:
        return any(subject.evaluation.id in evaluations for subject, _ in self.subjects)


def gather(audit: AuditContext, first: Run, second: RunResults) -> Experiments:
    """After the rerun is on record, since only a result that repeats can show what a change does."""
    evidence, seen = read_evidence(audit.writer.bundle, audit.request.level), first.observation
    # These come first, since they tell which evaluations bear the claims out.
    earlier = Experiments(
        scores=named_scorers.gather(first, evidence),
        other_seeds=seeds.gather(first, evidence, _affordable(audit, first, seeds.MOST_RUNS)),
    )
    evidence = evidence.model_copy(update={"experiments": earlier})
    lineage, claimed = ColumnOrigins(seen.trace, seen.tracker, seen.fits), _claimed(evidence)
    exposed = _exposed(evidence)
    tried = exposed | claimed
    subjects = cuts_first([each for each in seen.results.metrics.evaluations if each.id in tried])
    log = ExperimentLog(first)
    # Nothing else can speak for these, so their runs come first and have no budget of time.
    unseen.try_models(log, [e for e in subjects if e.id in claimed and e.rests_on_experiments and e.split != "train"])

    plans: dict[object, _Plan] = {}
    for evaluation in subjects:
        if evaluation.rests_on_experiments or evaluation.split not in ("test", "cv") or not seen.trials[evaluation.id]:
            continue
        held_out = HeldOut(evaluation, seen, lineage)
        try:
            with np.errstate(all="ignore"):
                changes = [change for change in held_out.changes() if len(change.changed)]
                if reply := _without_a_run(held_out, changes):
                    log.note(evaluation.id, reply)
                    continue
        except UNUSABLE:
            log.note(evaluation.id, NO_RECORDS)
            continue
        for change in (change for change in changes if _can_tell_more(change, evaluation.id, evidence)):
            # One run serves all the models that are tested on the same rows.
            part = change.parts[0]
            key = (change.varied, part.table, part.columns, np.sort(held_out.trial.test.ids).tobytes())
            plans.setdefault(key, _Plan(change)).subjects.append((held_out, tried[evaluation.id]))

    # A result that row identity cannot vouch for needs its run, however long the training takes.
    locator, needed, most = _locator(first), log.runs + MOST_RUNS, log.runs + _affordable(audit, first)
    for plan in sorted(plans.values(), key=lambda plan: (not plan.is_for(claimed), plan.change.varied == "tail")):
        answers = _answers(plan, log, needed if plan.is_for(exposed) else most, locator, exposed)
        answers = _with_corrections(answers, plan, log, most, locator)
        for (subject, _), (folder, reply) in zip(plan.subjects, answers, strict=True):
            name, change = subject.evaluation.id, plan.change
            if reply.leak and change.is_series and any(leak.kind in _FITTED_STEPS for leak in _leaks(name, evidence)):
                # A series' labels are its later features, so that step may be all there is to it.
                reply = Reply("moved", reply.reason)
            is_unanswered = change.is_guessed and reply.response == "no-answer"
            log.note(name, _of_made_labels(reply.reason) if is_unanswered else reply, change, folder)
    influences, leaks = log.influences, log.leaks
    report = evidence.leakage or LeakageReport()
    counted = (leak for leak in [*leaks, *report.leaks] if report.words.forecast or not leak.only_if_documented)
    shown = {leak.evaluation for leak in counted if leak.kind in _AS_WINDOWS_DO}
    unshown = {name: said for name, said in claimed.items() if name not in shown}
    try:
        costs = cuts.gather(first, evidence, lineage, _affordable(audit, first))
    except UNUSABLE:
        costs = []
    try:
        sampled = windows.gather(first, lineage, unshown, _affordable(audit, first))
    except UNUSABLE:
        unanswered = (
            InfluenceResult(evaluation=name, response="no-answer", reason=NO_RECORDS.reason) for name in unshown
        )
        sampled = Experiments(influences=list(unanswered))
    experiments = Experiments(
        influences=[*influences, *sampled.influences],
        leaks=[*leaks, *sampled.leaks],
        replays=scorers.gather(first, second, evidence),
        costs=costs,
        scores=earlier.scores,
        other_seeds=earlier.other_seeds,
    )
    if experiments != Experiments():
        audit.write_redacted(paths.EXPERIMENTS, experiments)
    return experiments


def cuts_first(evaluations: Sequence[Evaluation]) -> list[Evaluation]:
    """A run is designed for its first subject. One designed against the uncut scores would favour a tuned threshold."""
    return sorted(evaluations, key=lambda each: each.derivation != "thresholded")


def _answers(
    plan: _Plan, log: ExperimentLog, most: int, locator: _Locator, exposed: Container[str]
) -> list[tuple[str | None, Reply]]:
    """For each subject, with its run. Where the split moves with the labels, the features are moved instead."""

    def run(change: Intervention | None) -> list[tuple[str | None, Reply]]:
        if change is None:
            return [(None, Reply("no-answer", "no features could be exchanged"))] * len(plan.subjects)
        folder, replies = log.run(change, [partial(_compared, *each, change, locator) for each in plan.subjects], most)
        return [(folder, reply) for reply in replies]

    answers, exchanges = run(plan.change), plan.subjects[0][0].exchanges(plan.change)
    if not (unsettled := [n for n, (_, reply) in enumerate(answers) if reply.is_indirect]):
        return answers
    exchanged = run(next(exchanges, None))
    differing = [n for n in unsettled if exchanged[n][1].response in ("leaked", "moved")]
    controls = run(next(exchanges, None)) if differing else []
    for n in unsettled:
        folder, reply = exchanged[n]
        if n in differing and controls[n][1].response != "stayed":
            # The order of the rows may be all that matters. Row identity speaks, where it can.
            if plan.subjects[n][0].evaluation.id in exposed or controls[n][1].response == "no-answer":
                reason = "its estimates did not go with their features when test rows exchanged those"
                answers[n] = folder, Reply("moved", reason)
        elif reply.response != "no-answer":
            # One control makes it unlikely that the order did it, and not impossible.
            answers[n] = folder, replace(reply, leak=reply.leak and replace(reply.leak, is_inferred=True))
    return answers


def _with_corrections(
    answers: list[tuple[str | None, Reply]], plan: _Plan, log: ExperimentLog, most: int, locator: _Locator
) -> list[tuple[str | None, Reply]]:
    """One more run, where what is scored is not the model's own output."""
    stayed = (n for n, (_, reply) in enumerate(answers) if reply.response == "stayed")
    suspects = [n for n in stayed if corrections.may_be_corrected(plan.subjects[n][0].evaluation)]
    if not suspects or plan.change.varied != "labels" or plan.change.is_guessed:
        return answers
    change = corrections.lopsided(plan.change)

    def read(n: int, again: Observation) -> Reply:
        held_out, said = plan.subjects[n]
        return RunPair(held_out, change, again, said, locator).of_corrections()

    folder, replies = log.run(change, [partial(read, n) for n in suspects], most)
    leaked = {n: (folder, reply) for n, reply in zip(suspects, replies, strict=True) if reply.leak}
    return [leaked.get(n, answer) for n, answer in enumerate(answers)]


def _claimed(evidence: Evidence) -> dict[str, list[MetricStatement]]:
    """By evaluation: the headlines that it bears out, and those that the run makes from it in an unknown way."""
    found, judge = defaultdict(list), ResultJudge(evidence)
    supplied = {model.evaluation for model in evidence.supplied}  # Those have experiments of their own.
    for claim in headline_claims(evidence.claims):
        outcome = judge.outcome(claim)
        is_open = outcome.verdict == Verdict.VERIFIED or outcome.why == "not-traced"
        is_open = is_open or (outcome.why == "not-held-out" and outcome.links["held_out"] == "not_shown")
        if claim.statement and is_open and outcome.links.get("repeated") == "shown":
            for name in (name for name in outcome.evaluations if name not in supplied):
                found[name].append(claim.statement)
    return found


def _exposed(evidence: Evidence) -> dict[str, list[MetricStatement]]:
    """By evaluation, for any presented result that row identity cannot vouch for: what the run reports of it."""
    hold_outs = evidence.leakage.hold_outs if evidence.leakage else []
    names = {each.evaluation for each in hold_outs if each.exposure and not each.inner}
    names &= presented_as_held_out(evidence)
    return {
        each.id: [value.statement for value in evidence.metrics.reported if each.id in value.evaluations]
        for each in evidence.metrics.evaluations
        if each.id in names and not each.interim and not why_not_repeated(evidence, each)
    }


def _can_tell_more(change: Intervention, evaluation: str, evidence: Evidence) -> bool:
    """A leak that row identity has shown would move the estimates too, and one cause gives one finding."""
    is_told = evidence.leakage and evidence.leakage.words.resampled_test  # Then a resampling is no finding.
    return not any(
        leak.saw_labels
        or (leak.kind in _FITTED_STEPS and change.varied == "tail")
        or (leak.kind not in (*_FITTED_STEPS, "group") and not leak.only_if_documented)
        for leak in _leaks(evaluation, evidence)
        if not (is_told and leak.kind == "resampled")
    )


def _leaks(evaluation: str, evidence: Evidence) -> list[Leak]:
    return [leak for leak in (evidence.leakage.leaks if evidence.leakage else []) if leak.evaluation == evaluation]


def _without_a_run(held_out: HeldOut, changes: list[Intervention]) -> Reply | None:
    if call := held_out.predicted_labels():
        reason = f"its labels are the predictions of {call.estimator} at {call.site}, and no column of the data"
        return Reply("other-labels", reason)
    if changes:
        return None
    reason = "no loaded column could be changed for it"
    return _of_made_labels(reason) if held_out.has_made_labels else Reply("no-answer", reason)


def _of_made_labels(reason: str) -> Reply:
    return Reply("made-labels", f"its labels are made in the run, and {reason}; load them as a column to settle it")


def _affordable(audit: AuditContext, first: Run, most: int = MOST_RUNS) -> int:
    if audit.request.level == Level.FORENSIC:
        return most
    return int(min(most, LONGEST_IN_ALL / max(sum(receipt.seconds for receipt in first.receipts), 1)))


def _compared(
    held_out: HeldOut, said: list[MetricStatement], change: Intervention, locator: _Locator, again: Observation
) -> Reply:
    return RunPair(held_out, change, again, said, locator).reply()


def _locator(first: Run) -> _Locator:
    codebase = cache(lambda: Codebase(first.subject.snapshot.source))
    read = {path for receipt in first.receipts for path in receipt.files_read}

    def locate(column: str) -> Site | None:
        site = assigned_at(codebase(), read, column)
        return site and first.subject.quote(site)

    return locate
