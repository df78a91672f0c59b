"""Checks a bundle's Statements and ML-BOM against its evidence."""

import json
from collections.abc import Iterator
from typing import Any

from auditor.attest import predicates, statement
from auditor.attest.layout import key_of
from auditor.bundle import paths
from auditor.bundle.reader import RECORD_LIMIT, Bundle
from auditor.records.attestation import Chain
from auditor.records.evidence import Evidence
from auditor.records.judgement import Judgement

PROVENANCE_CHECK = "signed-provenance"
_KNOWN_TYPES = (predicates.VERDICT, predicates.SUMMARY, predicates.PROVENANCE, predicates.TEST_RESULT, predicates.BOM)


def statement_problems(bundle: Bundle, evidence: Evidence, judgement: Judgement, chain: Chain) -> Iterator[str]:
    if not bundle.has(paths.STATEMENTS):
        # The first bundles of format 1 have no Statements, and no check that says they do.
        if any(check.name == PROVENANCE_CHECK for check in judgement.checks.checks):
            yield f"{paths.STATEMENTS} is missing"
        return
    try:
        yield from _statements(bundle, evidence, judgement, chain)
        if bundle.has(paths.ML_BOM):
            yield from _ml_bom(bundle, evidence, judgement)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        yield f"{paths.STATEMENTS} or {paths.ML_BOM} is malformed"


def _statements(bundle: Bundle, evidence: Evidence, judgement: Judgement, chain: Chain) -> Iterator[str]:
    signer = [key_of(bundle, chain)]
    due = {_about(each): each for each in predicates.Attestations(bundle, evidence, judgement, chain).statements()}
    for number, line in enumerate(bundle.read_bytes(paths.STATEMENTS, RECORD_LIMIT).splitlines(), 1):
        where = f"{paths.STATEMENTS}:{number}"
        said, _ = statement.verify(line, signer, where)
        if derived := due.pop(_about(said), None):
            if key := _disagreement(said.predicate, derived.predicate, "predicate"):
                yield f"{where} says otherwise than the bundle in {key}"
        elif said.predicate_type in _KNOWN_TYPES:
            yield f"{where} is about something that this audit does not vouch for"
    for absent in due.values():
        yield f"{paths.STATEMENTS} lacks the statement {absent.predicate_type} about {absent.subject[0].name}"


def _about(said: statement.Statement) -> str:
    return json.dumps([said.predicate_type, [(each.name, each.digest) for each in said.subject]], sort_keys=True)


def _disagreement(said: Any, derived: Any, where: str) -> str | None:
    """A key that only one side has is none, since each may be of another release."""
    if isinstance(said, dict) and isinstance(derived, dict):
        parts = [(said[key], derived[key], f"{where}.{key}") for key in said if key in derived]
    elif isinstance(said, list) and isinstance(derived, list) and len(said) == len(derived):
        parts = [(item, derived[index], f"{where}[{index}]") for index, item in enumerate(said)]
    else:
        return None if said == derived else where
    return next(filter(None, (_disagreement(*part) for part in parts)), None)


def _ml_bom(bundle: Bundle, evidence: Evidence, judgement: Judgement) -> Iterator[str]:
    """Releases may differ in what they choose to list. What is listed must be in the evidence."""
    bom, sbom = (json.loads(bundle.read_bytes(path, RECORD_LIMIT)) for path in (paths.ML_BOM, paths.SBOM))
    own = [c for c in bom["components"] if c["type"] in ("machine-learning-model", "data")]
    if [c for c in bom["components"] if c not in own] != sbom.get("components", []):
        yield f"{paths.ML_BOM} lists other packages than {paths.SBOM}"
    digests = {source.sha256 for source in evidence.data.sources}
    digests |= {node.digest for node in evidence.lineage.nodes if node.digest} if evidence.lineage else set()
    values = {value.value for evaluation in evidence.metrics.evaluations for value in evaluation.values}
    for component in own:
        if any(entry["content"] not in digests for entry in component.get("hashes", [])):
            yield f"{paths.ML_BOM} gives {component['name']} a digest that the evidence does not"
        metrics = component.get("modelCard", {}).get("quantitativeAnalysis", {}).get("performanceMetrics", [])
        if any(float(metric["value"]) not in values for metric in metrics):
            yield f"{paths.ML_BOM} gives {component['name']} a metric that was not recomputed"
    verdicts = {f"claim:{claim.claim_id}": claim.verdict for claim in judgement.claims}
    for claim in bom.get("declarations", {}).get("claims", []):
        if claim["reasoning"].partition(":")[0] != verdicts.get(claim["bom-ref"]):
            yield f"{paths.ML_BOM} gives {claim['bom-ref']} another verdict than {paths.CLAIM_VERDICTS}"
