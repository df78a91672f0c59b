"""Candidates for review from a scan of the code."""

from auditor.records.base import Record


class CodeScan(Record):
    pass
