"""All that a report is drawn from."""

from dataclasses import dataclass
from typing import Self

from auditor.bundle import paths
from auditor.bundle.reader import Bundle
from auditor.records.attestation import Chain
from auditor.records.evidence import Evidence
from auditor.records.judgement import AuditResult, Judgement
from auditor.records.lineage import Lineage
from auditor.records.verdict import Gate


@dataclass(frozen=True)
class Dossier:
    evidence: Evidence
    judgement: Judgement
    chain: Chain
    lineage: Lineage | None = None  # As far as the claims.

    @classmethod
    def of(cls, bundle: Bundle, evidence: Evidence, judgement: Judgement, chain: Chain) -> Self:
        lineage = bundle.record(paths.CLAIM_LINEAGE, Lineage) if bundle.has(paths.CLAIM_LINEAGE) else evidence.lineage
        return cls(evidence, judgement, chain, lineage)

    @property
    def verified(self) -> AuditResult | None:
        """In an export: the verifier's conclusion. None for the reports in a bundle, which are sealed with it."""
        return self.judgement if isinstance(self.judgement, AuditResult) else None

    @property
    def gate(self) -> Gate:
        return (self.verified or self.judgement.verdict).gate

    @property
    def reasons(self) -> list[str]:
        return (self.verified or self.judgement.verdict).reasons
