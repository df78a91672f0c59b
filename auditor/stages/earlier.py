"""The earlier audits that `--against` names. They are verified before any work begins."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from auditor.attest.keys import PublicKey, load_trusted_keys
from auditor.bundle.reader import Bundle
from auditor.errors import AuditError, EvidenceError
from auditor.policy.consistency import read_predictions
from auditor.policy.verify import Demands, verify_bundle
from auditor.records.evidence import Evidence

if TYPE_CHECKING:
    from auditor.recompute.frozen import Frozen


@dataclass(frozen=True)
class EarlierAudit:
    audit_id: str
    evidence: Evidence
    predictions: Mapping[str, "Frozen"]


def read_earlier(bundles: Sequence[Path], own_key: PublicKey, other_keys: Sequence[Path]) -> list[EarlierAudit]:
    keys = [own_key, *(load_trusted_keys(other_keys) if other_keys else [])]
    return [_read(path, keys) for path in bundles]


def _read(path: Path, keys: Sequence[PublicKey]) -> EarlierAudit:
    bundle = Bundle(path)
    try:
        result, evidence = verify_bundle(bundle, keys, Demands())
    except EvidenceError as error:
        hint = "if another key signed it, name that with --against-key"
        raise AuditError(f"--against {path} does not verify ({error.problems[0]}); {hint}") from error
    assert result.chain is not None
    return EarlierAudit(result.chain.audit_id, evidence, read_predictions(bundle, evidence.metrics.evaluations))
