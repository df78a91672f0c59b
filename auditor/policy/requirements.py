"""What a policy requires of the evidence, beyond its score. Like the score, it belongs to the bundle's format."""

import json
from collections.abc import Iterator

from packaging.utils import canonicalize_name

from auditor.bundle import paths
from auditor.bundle.reader import RECORD_LIMIT, Bundle
from auditor.errors import EvidenceError
from auditor.policy.licences import refused_packages
from auditor.policy.model import CodeGate, Licences, Requirements
from auditor.records.code import PRIORITIES, CodeScan
from auditor.records.evidence import Evidence
from auditor.records.verdict import Gate, Objection
from auditor.wording import count, listing, shorten


def objections(require: Requirements, bundle: Bundle, evidence: Evidence) -> list[Objection]:
    failures = [*_sandbox(require, evidence), *(_licences(require.licences, bundle) if require.licences else ())]
    doubts = [
        *_tolerances(require, evidence),
        *(_code(require.code_audit, evidence.code) if require.code_audit else ()),
    ]
    return [*(Objection(Gate.FAIL, each) for each in failures), *(Objection(Gate.ESCALATE, each) for each in doubts)]


def _sandbox(require: Requirements, evidence: Evidence) -> Iterator[str]:
    isolation = evidence.environment.isolation
    if require.hermetic and not isolation.hermetic:
        yield f"The policy requires a hermetic sandbox (docker or nix), and the audit used {isolation.backend}."
    if require.sandboxes and isolation.backend not in require.sandboxes:
        yield f"The policy allows only the sandbox {' or '.join(require.sandboxes)}, not {isolation.backend}."


def _tolerances(require: Requirements, evidence: Evidence) -> Iterator[str]:
    declared = evidence.repo.tolerance
    for_claims = max([declared.claims, *(claim.tolerance or 0 for claim in evidence.claims)])
    for what, used, ceiling in (
        ("claims", for_claims, require.max_claim_tolerance),
        ("reruns", declared.rerun, require.max_rerun_tolerance),
    ):
        if ceiling is not None and used > ceiling:
            yield (
                f"The audit allowed {what} a tolerance of {used * 100:g}%, "
                f"and this policy allows at most {ceiling * 100:g}%."
            )


def _licences(licences: Licences, bundle: Bundle) -> Iterator[str]:
    if not bundle.has(paths.SBOM):
        yield "The policy allows only some licences, and the audit has no SBOM to show them."
        return
    exempt = set(map(canonicalize_name, licences.exempt))
    try:
        found = refused_packages(json.loads(bundle.read_bytes(paths.SBOM, RECORD_LIMIT)), licences.allowed)
        refused = [f"{name} ({shorten(terms, 60)})" for name, terms in found if canonicalize_name(name) not in exempt]
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise EvidenceError(f"{paths.SBOM} is malformed") from error
    if refused:
        yield f"The policy does not allow the licence of {listing(refused, 12)}."


def _code(gate: CodeGate, scan: CodeScan | None) -> Iterator[str]:
    if scan is None:
        yield "The policy limits the candidates of the code audit, and this audit holds no scan."
        return
    pressing = PRIORITIES[: PRIORITIES.index(gate.priority) + 1]
    found = [c for c in scan.shown() if c.priority in pressing and (not gate.scanners or c.scanner in gate.scanners)]
    if len(found) > gate.max_candidates:
        places = listing(
            [f"{candidate.scanner} at {candidate.locations[0]}" for candidate in found if candidate.locations]
        )
        yield (
            f"The code audit has {count(len(found), 'candidate')} of {' or '.join(pressing)} priority to review, "
            f"and the policy allows {gate.max_candidates}: {places}."
        )
