"""Work that is done on a cluster, and the result of a fleet of audits."""

from typing import Literal

from auditor.records.base import Level, Record
from auditor.records.verdict import Gate

Status = Literal["audited", "unverified", "error", "pending"]

# The exit statuses, from the worst. Trouble on our side never hides a repository that failed.
_WORST_FIRST = (4, 1, 2, 3, 0)


class Functionary(Record):
    """A worker, by the key that it signed with."""

    key_id: str
    name: str | None = None  # In the coordinator's trust store.

    def __str__(self) -> str:
        return f"{self.name} (key {self.key_id[:8]})" if self.name else f"key {self.key_id[:8]}"


class WorkDone(Record):
    """What a worker signs of the files that it sends back."""

    task: str
    order_sha256: str
    parcel_sha256: str
    mlaudit_version: str


class FleetRow(Record):
    """One repository of the list. It has a gate only when its status is "audited"."""

    line: int
    repository: str  # As the list has it, without credentials.
    requested: str | None = None  # The commit, branch or tag in the list.
    status: Status = "pending"
    problem: str | None = None
    commit: str | None = None
    gate: Gate | None = None
    score: int | None = None
    band: str | None = None
    reasons: list[str] = []
    critical: int | None = None  # These three count findings that no waiver sets aside.
    major: int | None = None
    minor: int | None = None
    rules: list[str] = []  # Those with a critical or major finding.
    claims: int | None = None
    verified: int | None = None
    refuted: int | None = None
    bundle: str | None = None  # Relative to the fleet's folder.
    audit_id: str | None = None
    created: str | None = None
    worker_key_id: str | None = None
    worker_name: str | None = None
    attempts: int | None = None  # In this run: 0 for a bundle that an earlier run left.
    seconds: float | None = None

    @property
    def exit_code(self) -> int:
        return self.gate.exit_code if self.gate else 4 if self.status == "unverified" else 2


class FleetResult(Record):
    format_version: int = 1
    level: Level
    policy: str
    repositories: list[FleetRow]

    @property
    def worst_first(self) -> list[FleetRow]:
        def rank(row: FleetRow) -> tuple[int, bool, int]:
            return _WORST_FIRST.index(row.exit_code), row.gate == Gate.PASS, row.score or 0

        return sorted(self.repositories, key=rank)

    @property
    def exit_code(self) -> int:
        return self.worst_first[0].exit_code
