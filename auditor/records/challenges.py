"""The runs of a forensic audit that try to break a result."""

from typing import Literal

from auditor.records.base import Record, Site
from auditor.records.fleet import Functionary
from auditor.records.metrics import Evaluation
from auditor.records.outputs import Change, Difference

ChallengeKind = Literal[
    "cold-rebuild", "permuted-at-fit", "permuted-at-source", "permuted-and-moved", "perturbed", "other-seed"
]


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
    deviations: float | None = None  # How much better than with other seeds, in their standard deviations.
    applies: bool = True  # False where an honest result need not pass.
    is_fixed: bool = False  # With other labels, the model and its predictions were the same in every run.
    held: bool | None = None  # Whether the result passed the challenge; None when the runs cannot tell.
    reason: str = ""
    claims: list[str] = []
    site: Site | None = None


class ChallengeRun(Record):
    name: str  # Its folder is reruns/NAME.
    kind: ChallengeKind
    status: Literal["completed", "failed", "cut-short", "not-run"]
    reason: str = ""  # Why it did not complete.
    seconds: float = 0.0
    altered: int = 0  # How many labels or seeds the probe replaced.
    reached: list[str] = []  # The first run's evaluations that the challenge took effect on.
    worker: Functionary | None = None  # Who made it, where that was not the audit's own machine.
    # These three are only in the run's own folder.
    evaluations: dict[str, Evaluation] = {}  # By the id of the first run's counterpart.
    outcomes: list[Outcome] = []
    comparison: Comparison | None = None


class Challenges(Record):
    budget: float | None = None  # Seconds for all the runs together.
    runs: list[ChallengeRun] = []
    outcomes: list[Outcome] = []
    rebuild: Comparison | None = None
    earlier: list[Comparison] = []
