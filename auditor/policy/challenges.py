"""Checks that what a bundle says of its challenge runs follows from their frozen predictions."""

from collections.abc import Callable, Iterator, Sequence

from auditor.bundle import paths
from auditor.bundle.reader import Bundle
from auditor.records.challenges import ChallengeRun, Outcome
from auditor.records.evidence import Evidence
from auditor.records.metrics import Evaluation

# Given evaluations, their predictions' file and its scorer spec: where the metrics do not follow.
MetricProblems = Callable[[Sequence[Evaluation], str, str], Iterator[str]]


def challenge_problems(bundle: Bundle, evidence: Evidence, metric_problems: MetricProblems) -> Iterator[str]:
    if evidence.challenges is None:
        return
    runs = []
    for listed in evidence.challenges.runs:
        folder = f"{paths.RERUNS}/{listed.name}"
        if listed.status == "not-run":
            continue
        run = bundle.record(f"{folder}/{paths.CHALLENGE_DELTA}", ChallengeRun)
        if (run.kind, run.status, run.reached) != (listed.kind, listed.status, listed.reached):
            yield f"{paths.CHALLENGES} and {folder} disagree"
        evaluations = list(run.evaluations.values())
        yield from metric_problems(evaluations, f"{folder}/predictions.parquet", f"{folder}/scorer_spec.json")
        runs.append(run)
    kept = {path.split("/")[1] for path in bundle.files() if path.endswith(f"/{paths.CHALLENGE_DELTA}")}
    for name in sorted(kept - {run.name for run in runs}):
        if name.startswith("challenge-"):
            yield f"{paths.CHALLENGES} leaves out {name}"
    for outcome in evidence.challenges.outcomes:
        if outcome.kind != "perturbed" and outcome.applies and not _follows(outcome, runs):
            yield f"{paths.CHALLENGES}: the values for {outcome.evaluation} are not those of its {outcome.kind} runs"


def _follows(outcome: Outcome, runs: Sequence[ChallengeRun]) -> bool:
    """Every run that gave the metric counts, in order, under one way of averaging it."""
    by_variant: dict[object, list[float]] = {}
    for run in runs:
        again = run.evaluations.get(outcome.evaluation)
        if run.kind == outcome.kind and outcome.evaluation in run.reached and again:
            for value in again.values:
                if value.metric == outcome.metric:
                    by_variant.setdefault(value.variant, []).append(value.value)
    return outcome.values in by_variant.values() or not outcome.values
