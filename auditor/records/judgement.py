from auditor.records.attestation import Chain
from auditor.records.base import Record
from auditor.records.claims import ClaimVerdict
from auditor.records.environment import Isolation
from auditor.records.repo import Revision
from auditor.records.verdict import AuditVerdict, Checks, Finding, Gate


class Judgement(Record):
    """What the `verdict` step concluded."""

    verdict: AuditVerdict
    checks: Checks
    findings: list[Finding]
    claims: list[ClaimVerdict]


class AuditResult(Judgement):
    """A bundle's conclusion, as the commands print it and the Python API returns it."""

    bundle: str
    gate: Gate  # The stricter of the recorded gate and the verifier's own.
    score: int
    level: str
    reasons: list[str] = []  # For `gate`.
    revision: Revision
    isolation: Isolation
    chain: Chain | None = None  # None when the bundle was read without verifying it.

    @property
    def exit_code(self) -> int:
        return self.gate.exit_code
