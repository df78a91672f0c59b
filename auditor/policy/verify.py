"""Verifies a finished bundle, and applies the verifier's own policy and demands."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from auditor.attest.chain import verify_chain
from auditor.attest.keys import PublicKey
from auditor.bundle import paths
from auditor.bundle.reader import Bundle
from auditor.errors import AuditError, EvidenceError, InputError
from auditor.policy.consistency import verified_evidence
from auditor.policy.load import load_policy, parse_policy
from auditor.policy.score import judge
from auditor.records.attestation import Chain
from auditor.records.base import Level
from auditor.records.claims import ClaimVerdicts
from auditor.records.environment import EnvironmentReport
from auditor.records.evidence import Evidence
from auditor.records.judgement import AuditResult
from auditor.records.repo import RepoManifest
from auditor.records.verdict import AuditVerdict, Checks, Findings, Gate


@dataclass(frozen=True)
class Demands:
    policy: str = "default"
    commit: str | None = None
    min_level: Level | None = None
    artifacts: Sequence[Path] = ()


def read_result(bundle: Bundle, chain: Chain | None = None) -> AuditResult:
    """What the bundle says of itself."""
    verdict = bundle.record(paths.VERDICT, AuditVerdict)
    return AuditResult(
        bundle=str(bundle.root),
        gate=verdict.gate,
        score=verdict.score,
        level=verdict.level,
        reasons=verdict.reasons,
        verdict=verdict,
        checks=bundle.record(paths.CHECKS, Checks),
        findings=bundle.record(paths.FINDINGS, Findings).findings,
        claims=bundle.record(paths.CLAIM_VERDICTS, ClaimVerdicts).claims,
        revision=bundle.record(paths.REPO_MANIFEST, RepoManifest).revision,
        isolation=bundle.record(paths.ENVIRONMENT_REPORT, EnvironmentReport).isolation,
        chain=chain,
    )


def verify_bundle(bundle: Bundle, keys: Sequence[PublicKey], demands: Demands) -> tuple[AuditResult, Evidence]:
    """Raises EvidenceError when the bundle does not verify, or is about another commit or artifact."""
    own_policy, _ = load_policy(demands.policy)
    digests = {artifact: _digest(artifact) for artifact in demands.artifacts}
    if demands.commit is not None and not re.fullmatch(r"[0-9a-fA-F]{7,64}", demands.commit):
        raise AuditError("--commit takes a commit id of at least 7 digits, as from `git rev-parse HEAD`")

    chain = verify_chain(bundle, keys)
    evidence = verified_evidence(bundle, chain)
    result = read_result(bundle, chain)
    _check_verdict(bundle, result, chain)
    if problems := [*_commit_problems(evidence, demands.commit), *_artifact_problems(evidence, digests)]:
        raise EvidenceError(*problems)

    own = judge(own_policy, result.checks, result.findings, result.claims)
    outcomes = [
        (result.gate, result.reasons),
        (own.gate, [f"Under policy {own.policy}: {r}" for r in own.reasons]),
    ]
    if demands.min_level and not chain.level.reaches(demands.min_level):
        outcomes.append((Gate.FAIL, [f"This is a {chain.level} audit, and a {demands.min_level} one is required."]))
    gate, reasons = max(outcomes, key=lambda outcome: list(Gate).index(outcome[0]))
    return result.model_copy(update={"gate": gate, "reasons": reasons}), evidence


def _check_verdict(bundle: Bundle, result: AuditResult, chain: Chain) -> None:
    try:
        policy = parse_policy(bundle.read_bytes(paths.POLICY))
    except InputError as error:
        raise EvidenceError(f"{paths.POLICY} is malformed ({error})") from error
    derived, recorded = judge(policy, result.checks, result.findings, result.claims), result.verdict
    if (derived.gate, derived.score, derived.band, chain.level) != (
        recorded.gate,
        recorded.score,
        recorded.band,
        recorded.level,
    ):
        raise EvidenceError(
            f"{paths.VERDICT} says {recorded.gate} with score {recorded.score} ({recorded.level}), but the "
            f"bundle's policy and findings give {derived.gate} with score {derived.score} ({chain.level})"
        )
    if result.checks.level != chain.level:
        raise EvidenceError(
            f"{paths.CHECKS} is for a {result.checks.level} audit, and the links for a {chain.level} one"
        )


def _commit_problems(evidence: Evidence, commit: str | None) -> Iterator[str]:
    revision = evidence.repo.revision
    if commit is None:
        return
    if revision.origin != "commit" or not revision.commit:
        yield f"the bundle is the audit of a {revision.origin}, not of commit {commit}"
    elif not revision.commit.startswith(commit.lower()):
        yield f"the bundle is the audit of commit {revision.commit}, not of {commit}"


def _artifact_problems(evidence: Evidence, digests: dict[Path, str]) -> Iterator[str]:
    """An artifact is audited when the run wrote it, or read it from the commit or an input."""
    outputs = evidence.outputs.outputs if evidence.outputs else []
    read = {path for receipt in evidence.workflows for path in receipt.files_read} - {o.path for o in outputs}
    audited = {output.sha256 for output in outputs}
    audited |= {entry.sha256 for entry in (*evidence.inventory, *evidence.repo.inputs) if entry.path in read}
    for artifact, digest in digests.items():
        if digest not in audited:
            yield f"{artifact} (sha256 {digest[:12]}…) is no file that the audited run wrote or read"


def _digest(artifact: Path) -> str:
    try:
        with artifact.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise AuditError(f"cannot read the artifact {artifact}: {error.strerror}") from error
