"""Whether a second run really made a result again."""

from auditor.records.evidence import Evidence
from auditor.records.metrics import Evaluation


def why_not_repeated(evidence: Evidence, subject: Evaluation | str) -> str | None:
    """None when a second run really ran and agreed, on one evaluation or on all results of the named workflow."""
    rerun = evidence.rerun
    if rerun is None or rerun.incomplete:
        return "no rerun confirms it"
    if why := why_replayed(evidence, subject):
        return why
    if isinstance(subject, Evaluation):
        differs = any(each.subject == subject.id for each in rerun.differences)
        return "the rerun gave other predictions; fix the seeds to settle it" if differs else None
    own = {subject, *(fit.id for fit in evidence.training.fits if fit.workflow == subject)}
    own |= {each.id for each in evidence.metrics.evaluations if each.workflow == subject}
    difference = next((each for each in rerun.differences if each.subject in own), None)
    return f"the rerun differs: {difference.message}" if difference else None


def why_replayed(evidence: Evidence, subject: Evaluation | str) -> str | None:
    """A replayed workflow's files count as data only for a model that was seen to be trained: they may hold a model."""
    workflow = subject if isinstance(subject, str) else subject.workflow
    if isinstance(subject, str):
        evaluations = [each for each in evidence.metrics.evaluations if each.workflow == workflow]
        is_trained = any(fit.workflow == workflow for fit in evidence.training.fits)
    else:
        evaluations, is_trained = [subject], False
    is_trained = is_trained or any(each.model_seen and (each.fit or each.folds or each.seen_by) for each in evaluations)
    for receipt in evidence.workflows:
        if receipt.later_runs == "replayed" and receipt.name == workflow:
            return f"`{receipt.command}` did not run again: the rerun was given the files that it fetched"
        if receipt.later_runs == "replayed" and not is_trained:
            return f"no training was seen, so it may come from the files of `{receipt.command}`, which ran only once"
        if receipt.name == workflow:
            break
    return None
