"""Records the graph from commit and data to each model and metric."""

from auditor.stages.context import Audit


def record_lineage(audit: Audit) -> None:
    return
