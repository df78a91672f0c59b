"""The files that a run left, and how a second run compared."""

from typing import Literal

from auditor.records.base import Record
from auditor.records.execution import WrittenFile
from auditor.records.metrics import MetricsReport, MetricValue
from auditor.records.randomness import Seed
from auditor.records.training import RunManifest


class Output(WrittenFile):
    workflow: str
    committed_sha256: str | None = None  # Of the committed file that it replaced.


class OutputManifest(Record):
    outputs: list[Output] = []


class Difference(Record):
    kind: Literal["command", "predictions", "metric", "weights", "reported"]
    subject: str  # A workflow's name, or the id of an evaluation or a fit in the first run.
    message: str
    first: float | None = None
    second: float | None = None


class RunResults(Record):
    """What two runs are compared on, besides their frozen predictions."""

    exit_codes: dict[str, int] = {}
    training: RunManifest = RunManifest()
    metrics: MetricsReport = MetricsReport()


class RerunDelta(Record):
    tolerance: float
    compared: int  # Predictions, weights and reported numbers.
    differences: list[Difference] = []
    outputs_identical: list[str] = []
    outputs_changed: list[str] = []  # For information: pickles and logs differ harmlessly.
    incomplete: str | None = None  # Why the second run cannot be compared.
    changing_seeds: list[Seed] = []  # Those that had another value in the second run, as from the clock.
    # When results vary: for each further run, the second included, its metrics by the first run's evaluation.
    repeats: list[dict[str, list[MetricValue]]] = []


class Change(Record):
    """One difference between two audits."""

    section: str  # Such as "code", "packages" or "metrics".
    subject: str
    old: str | None = None  # None for what was added.
    new: str | None = None  # None for what was removed.

    def __str__(self) -> str:
        if self.old is None or self.new is None:
            return f"{self.subject}: {'added' if self.old is None else 'removed'} ({self.new or self.old})"
        return f"{self.subject}: {self.old} → {self.new}"


class RebuildComparison(Record):
    tolerance: float
    compared: int  # Predictions, weights and reported numbers.
    changes: list[Change] = []  # In what went in: code, packages and data. And in which models were saved.
    differences: list[Difference] = []  # In what came out.
