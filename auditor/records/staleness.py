"""How the results that a commit holds compare with those that it produces."""

from typing import Literal

from auditor.records.base import Record, Site
from auditor.records.execution import Receipt


class Drift(Record):
    """One saved result that a fresh run does not give."""

    site: Site
    message: str
    gap: float  # Relative, from 0 to 1.
    # True for what another release of a package may change by any amount, such as a coefficient.
    depends_on_versions: bool = False


class SavedResults(Record):
    """A notebook with saved outputs, or a committed file that the run wrote again."""

    path: str
    kind: Literal["notebook", "metrics", "predictions", "model"]
    workflow: str
    drifts: list[Drift] = []
    repeatable: bool = True  # Whether the two fresh runs agree on it.
    not_compared: str | None = None  # Why not.


class Staleness(Record):
    files: list[SavedResults] = []
    inspection: Receipt | None = None  # Of the command that opened the committed models.
