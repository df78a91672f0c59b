"""What a repository's settings and its manifest share."""

from typing import Literal

from auditor.records.base import Record

WorkflowKind = Literal["etl", "train", "eval", "infer", "other"]


class Tolerance(Record):
    """Relative tolerances, as fractions."""

    claims: float = 0.0
    rerun: float = 1e-6
