"""What a repository says of itself, and what became of it."""

from enum import StrEnum
from typing import Literal

from auditor.records.base import Record, Site

ClaimType = Literal["code", "data", "training", "metrics", "output", "reproducibility"]
SplitName = Literal["train", "validation", "test", "cv"]
Average = Literal["binary", "macro", "micro", "weighted"]


class MetricStatement(Record):
    """One number with a metric's name on it, from a document, a log or a metrics file."""

    metric: str  # A key of `records.metrics.METRICS`, or "score" for a bare "score".
    written: str  # The number as it stands in the text, such as "97,2 %".
    value: float  # 97.2% is 0.972, and so is "accuracy: 97.2".
    step: float  # One unit of the last written digit, on the scale of `value`.
    comparison: Literal["equal", "about", "at_least", "at_most", "range"] = "equal"
    upper: float | None = None  # For a range; `value` is its lower end.
    spread: float | None = None  # What follows a ±.
    split: SplitName | None = None
    model: str | None = None  # The words that name a model, as written.
    average: Average | None = None
    class_label: str | None = None  # For the metric of a single class.
    aside: str | None = None  # Why it is no result of this repository: a paper's figure, a target.


class Claim(Record):
    claim_id: str
    claim_text: str
    source: str  # `str(site)`
    site: Site
    claim_type: ClaimType
    expected_evidence: list[str] = []
    statement: MetricStatement | None = None
    tolerance: float | None = None  # Relative; overrides the config's for this claim.
    sample_output: bool = False  # Stands under words such as "example output".


class ClaimInventory(Record):
    claims: list[Claim] = []


class Verdict(StrEnum):
    VERIFIED = "VERIFIED"
    REFUTED = "REFUTED"
    INCONCLUSIVE = "INCONCLUSIVE"
    NOT_TESTED = "NOT_TESTED"
    NOT_APPLICABLE = "NOT_APPLICABLE"


class ClaimVerdict(Record):
    claim_id: str
    claim_text: str
    claim_type: ClaimType
    source: str
    expected_evidence: list[str] = []
    verdict: Verdict
    reason: str
    evidence_refs: list[str] = []
    metric: str | None = None
    claimed: float | None = None
    observed: float | None = None
    evaluation: str | None = None  # The id of the evaluation that `observed` was recomputed from.


class ClaimVerdicts(Record):
    claims: list[ClaimVerdict] = []
