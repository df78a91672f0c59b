"""Agreements between parts of a project that one side does not keep."""

from collections.abc import Iterator

from auditor.codeaudit.scanners.contracts import functions, loading, variables
from auditor.codeaudit.survey import Survey
from auditor.records.code import Candidate


def find(survey: Survey) -> Iterator[Candidate]:
    for part in (variables, loading, functions):
        yield from part.find(survey)
