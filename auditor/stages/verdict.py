"""Verifies the evidence so far, then judges it and writes the report."""

from auditor.attest.chain import verify_chain
from auditor.attest.keys import PublicKey
from auditor.bundle import paths
from auditor.claims.verdicts import decide
from auditor.policy.consistency import verified_evidence
from auditor.policy.score import judge
from auditor.records.claims import ClaimVerdicts
from auditor.records.judgement import Judgement
from auditor.records.verdict import Checks, Findings
from auditor.rules.coverage import not_assessed
from auditor.rules.engine import apply_rules
from auditor.stages.context import Audit
from auditor.stages.documents import write_reports
from auditor.stages.model_card import describe_models


def conclude(audit: Audit, policy_file: bytes, signer: PublicKey) -> None:
    writer = audit.writer
    chain = verify_chain(writer.bundle, [signer], complete=False)
    evidence = verified_evidence(writer.bundle, chain)

    made, findings = apply_rules(evidence)
    claims = decide(evidence, findings)
    declared = [claim.tolerance for claim in evidence.claims if claim.tolerance is not None]
    checks = Checks(
        level=evidence.level,
        focus=evidence.repo.focus,
        checks=made,
        not_assessed=not_assessed(evidence.level),
        tolerance=max(evidence.repo.tolerance.claims, evidence.repo.tolerance.rerun, *declared),
    )
    judgement = Judgement(
        verdict=judge(audit.policy, checks, findings, claims), checks=checks, findings=findings, claims=claims
    )
    writer.write(paths.POLICY, policy_file)
    writer.write_record(paths.CHECKS, checks)
    writer.write_record(paths.FINDINGS, Findings(findings=findings))
    writer.write_record(paths.CLAIM_VERDICTS, ClaimVerdicts(claims=claims))
    writer.write_record(paths.VERDICT, judgement.verdict)
    describe_models(audit, evidence, judgement, chain)
    write_reports(audit, evidence, judgement, chain)
    audit.progress.detail(judgement.verdict.gate)
