"""Writes the model card, and the lineage up to the claims."""

from auditor.records.attestation import Chain
from auditor.records.evidence import Evidence
from auditor.records.judgement import Judgement
from auditor.stages.context import Audit


def describe_models(audit: Audit, evidence: Evidence, judgement: Judgement, chain: Chain) -> None:
    return
