"""Test rows that also chose the model's settings or its stopping point."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from auditor.graph.leaks.case import Case, FoundLeak
from auditor.graph.observation import Observation
from auditor.graph.trace.events import Fitted
from auditor.records.metrics import METRICS, Evaluation
from auditor.records.training import Fit

_FEWEST_CANDIDATES = 3


def detect_watching(case: Case) -> Iterator[FoundLeak]:
    """Early stopping on the test rows, or a search over them before the final fit."""
    trial, lineage = case.first, case.lineage
    if len(case.trials) > 1 or trial.train_positions is not None:
        return
    fit, test = trial.fit, trial.test
    held_out = test.ids[test.sure & ~np.isin(test.ids, trial.train.ids)]
    watched = (
        lineage.tracker.of(fit.watched[-1]) if isinstance(fit, Fitted) and fit.stops_early and fit.watched else None
    )
    if watched and len(seen := held_out[np.isin(held_out, watched.ids)]) > len(test) / 2:
        detail = f"{case.share(seen)} also decided when training stopped"
        yield FoundLeak("stopping", detail, fit.site, case.evaluation.site, "evaluation", seen)
    for search in lineage.fits.all:
        earlier = search.group and lineage.fits.position(search) < lineage.fits.position(fit)
        if earlier and (search.estimator, search.parameters) == (fit.estimator, fit.parameters):
            searched = lineage.tracker.of(search.features)
            if searched and len(seen := held_out[np.isin(held_out, searched.ids)]) > len(test) / 2:
                detail = f"{case.share(seen)} were in the search that chose the model's settings"
                yield FoundLeak("sweep", detail, search.site, case.evaluation.site, "evaluation", seen)


def detect_sweeps(seen: Observation) -> Iterator[tuple[str, FoundLeak]]:
    """One line tries settings of one model on the same held-out rows. Each is marked that stands for the best."""
    fits = {fit.id: fit for fit in seen.results.training.fits}
    held_out = [e for e in seen.results.metrics.evaluations if e.split == "test" and e.values and e.fit in fits]
    held_out = [evaluation for evaluation in held_out if not evaluation.interim]
    sweeps: dict[Any, list[Evaluation]] = defaultdict(list)
    for evaluation in held_out:
        fit = fits[evaluation.fit or ""]
        sweeps[evaluation.rows_digest, str(evaluation.site), str(fit.site), fit.estimator].append(evaluation)
    for candidates in sweeps.values():
        settings = {(_settings(fits[e.fit or ""]), _threshold(e)) for e in candidates}
        best = _best(candidates, seen)
        if len(settings) < _FEWEST_CANDIDATES or not best or _is_scored_alone(best[0], candidates, seen):
            continue
        if _is_an_ablation([fits[e.fit or ""] for e in candidates], fits[best[0].fit or ""]):
            continue
        chosen = {_settings(fits[e.fit or ""]) for e in best}
        alike = [e for e in held_out if e.estimator == best[0].estimator and _settings(fits[e.fit or ""]) in chosen]
        # Where the winner goes on to other held-out rows, these were its validation set.
        if any(evaluation.rows_digest != best[0].rows_digest for evaluation in alike):
            continue
        # A curve that is drawn after the model was chosen chose nothing.
        earlier = [fits[e.fit or ""] for e in held_out[: held_out.index(candidates[0])]]
        winners = [fits[e.fit or ""].parameters for e in best]
        if any(fit.estimator == best[0].estimator and (fit.group or fit.parameters in winners) for fit in earlier):
            continue
        rows = seen.trials[best[0].id][0].test.ids if seen.trials[best[0].id] else None
        detail = (
            f"the {best[0].rows:,} test rows also chose the best of {len(settings)} settings of {best[0].estimator}"
        )
        site, rivals = candidates[0].site, [each.id for each in candidates]
        if _threshold(candidates[-1]):  # All are cut from one prediction, which is made before the sweep.
            calls = (call for call in seen.results.metrics.calls if call.evaluation == candidates[-1].id)
            site = next((call.site for call in calls if call.site), site)
        for evaluation in alike:
            if evaluation in best or evaluation not in candidates:
                yield evaluation.id, FoundLeak("sweep", detail, site, evaluation.site, "result", rows, rivals=rivals)


def detect_unseen_sweeps(seen: Observation) -> Iterator[tuple[str, FoundLeak]]:
    """With no fit to read, estimates that differ at one line stand for settings that do. The last may be an epoch."""
    sweeps: dict[Any, list[Evaluation]] = defaultdict(list)
    for each in seen.results.metrics.evaluations:
        if not each.model_seen and each.split in ("test", "unknown") and each.values and not each.interim:
            sweeps[each.workflow, each.rows_digest, str(each.site), each.estimator].append(each)
    for tried in (each for each in sweeps.values() if len(each) >= _FEWEST_CANDIDATES):
        for best in (each for each in _best(tried, seen) if each is not tried[-1]):
            detail = f"the {best.rows:,} test rows also chose the best of {len(tried)} models that one line scores"
            yield (
                best.id,
                FoundLeak("sweep", detail, best.site, best.site, "result", rivals=[each.id for each in tried]),
            )


def detect_seed_hunts(seen: Observation) -> Iterator[tuple[str, FoundLeak]]:
    """One line tries one model on several splits. The luckiest is marked."""
    evaluations = seen.results.metrics.evaluations
    for mean in (evaluation for evaluation in evaluations if evaluation.split == "cv"):
        repeats = [e for e in evaluations if e.split == "test" and (e.site, e.estimator) == (mean.site, mean.estimator)]
        repeats = [evaluation for evaluation in repeats if not evaluation.interim]
        if (splits := len({evaluation.rows_digest for evaluation in repeats})) >= _FEWEST_CANDIDATES:
            for best in _best(repeats, seen):
                detail = f"the {best.rows:,} test rows are those of the luckiest of {splits} splits"
                rows, rivals = seen.trials[best.id][0].test.ids, [each.id for each in repeats]
                yield best.id, FoundLeak("sweep", detail, best.site, best.site, "result", rows, rivals=rivals)


def _is_scored_alone(best: Evaluation, candidates: Sequence[Evaluation], seen: Observation) -> bool:
    """The run gives it a metric by which it compares no others, as with the median among quantile models."""
    calls = [call for call in seen.results.metrics.calls if call.metric or call.by_hand]
    scored = {call.evaluation for call in calls} & {each.id for each in candidates}
    return scored == {best.id} and any(call.metric and call.evaluation == best.id for call in calls)


def _is_an_ablation(fits: Sequence[Fit], winner: Fit) -> bool:
    """The first has all the features and wins, and the others only lack some."""
    is_whole = winner is fits[0] and all((fit.features or 0) < (winner.features or 0) for fit in fits[1:])
    return is_whole and all(fit.parameters == winner.parameters for fit in fits)


def _threshold(evaluation: Evaluation) -> str | None:
    """One class against the rest, for each class in turn, is one model and no choice."""
    return evaluation.predictions_sha256 if evaluation.derivation == "thresholded" else None


def _settings(fit: Fit) -> str:
    return repr([(part.estimator, part.parameters) for part in fit.parts] or fit.parameters) + f"/{fit.features}"


def _best(candidates: Sequence[Evaluation], seen: Observation) -> list[Evaluation]:
    """By the metric that the repository computed for them; none when all score alike."""
    calls = [call for call in seen.results.metrics.calls if call.evaluation == candidates[-1].id and call.metric]
    metric = calls[0].metric if calls else "accuracy" if candidates[-1].classes else "r2"
    average = calls[0].average if calls else None
    scores = {}
    for evaluation in candidates:
        values = [
            v.value for v in evaluation.values if v.metric == metric and v.average in (average, average or "binary")
        ]
        if values and metric:
            scores[evaluation.id] = values[0] if METRICS[metric].higher_is_better else -values[0]
    if len(set(scores.values())) < 2:
        return []
    return [evaluation for evaluation in candidates if scores.get(evaluation.id) == max(scores.values())]
