"""The runs of a forensic audit that try to break a result."""

from typing import Literal

from auditor.records.base import Record
from auditor.records.metrics import MetricsReport
from auditor.records.outputs import Change, Difference

ChallengeKind = Literal["cold-rebuild", "permuted-at-fit", "permuted-at-source", "perturbed", "other-seed"]


class ChallengeRun(Record):
    name: str  # Its folder is reruns/NAME.
    kind: ChallengeKind
    status: Literal["completed", "failed", "cut-short", "not-run"]
    reason: str = ""  # Why it did not complete.
    seconds: float = 0.0
    altered: int = 0  # How many labels or seeds the probe replaced.
    metrics: MetricsReport = MetricsReport()


class Comparison(Record):
    """This audit's run beside a cold rebuild, or beside an earlier audit."""

    other: str  # The challenge's name, or the earlier audit's id.
    commit: str | None = None
    same_inputs: bool = True  # The same code, packages, commands and data.
    compared: int = 0  # Predictions, weights and reported numbers.
    changes: list[Change] = []
    differences: list[Difference] = []


class Outcome(Record):
    """What one kind of challenge did to one result."""

    kind: ChallengeKind
    evaluation: str
    metric: str
    original: float
    chance: float | None = None
    values: list[float] = []  # One for each run.
    held: bool | None = None  # Whether the result passed the challenge; None when the runs cannot tell.
    reason: str = ""


class Challenges(Record):
    budget: float | None = None  # Seconds for all the runs together.
    runs: list[ChallengeRun] = []
    outcomes: list[Outcome] = []
    rebuild: Comparison | None = None
    earlier: list[Comparison] = []
