"""Records the seeds, and the draws made without one."""

from auditor.stages.context import Audit


def record_randomness(audit: Audit) -> None:
    return
