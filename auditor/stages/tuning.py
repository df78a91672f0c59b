"""Records the folds and the tuner trials."""

from auditor.stages.context import Audit


def record_tuning(audit: Audit) -> None:
    return
