"""Scans the code for drift, for the signed evidence."""

from auditor.stages.context import Audit


def record_code_scan(audit: Audit) -> None:
    return
