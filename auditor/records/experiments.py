"""What changing held-out data, and running again, showed of each headline result."""

from typing import Literal

from auditor.records.base import Record
from auditor.records.leakage import Leak

# "labels" are moved among the held-out rows; in the "tail", all measurements of a series' last rows are.
# Single loaded "samples" are changed to see on which sides rows move; "stayed" then says that none moved both.
Varied = Literal["labels", "tail", "samples"]
Response = Literal[
    "stayed",  # The change reached the run, and the estimates stayed.
    "leaked",  # They moved, and it was seen how. There is a leak on record.
    "moved",  # They moved, in a way that was not seen.
    "other-labels",  # The scored labels are a model's predictions, and no column of the data.
    "no-answer",  # No experiment could be made, or its run cannot be compared. Row identity alone speaks.
]


class Influence(Record):
    evaluation: str
    response: Response
    reason: str  # A clause.
    run: str | None = None  # Its folder in the bundle.
    varied: Varied | None = None
    changed_rows: int = 0
    traced_labels: bool = False  # Each test row that a changed sample reached has that sample's loaded class.


class Experiments(Record):
    influences: list[Influence] = []
    leaks: list[Leak] = []

    def of_samples(self, evaluation: str) -> Influence | None:
        return next((e for e in self.influences if (e.evaluation, e.varied) == (evaluation, "samples")), None)
