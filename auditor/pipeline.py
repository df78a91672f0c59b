"""Runs the stages in order and seals each."""

import tempfile
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from auditor.attest.chain import verify_chain
from auditor.attest.seal import steps_for
from auditor.bundle.writer import BundleWriter
from auditor.errors import AuditError
from auditor.files import remove_tree
from auditor.policy.load import load_policy
from auditor.policy.verify import read_result
from auditor.records.base import Level
from auditor.records.judgement import AuditResult
from auditor.stages import data, environment, execution, metrics, outputs, rerun, snapshot, training
from auditor.stages.context import Audit
from auditor.stages.request import AuditRequest, Progress
from auditor.stages.signing import Signing
from auditor.stages.verdict import conclude
from auditor.stages.withholding import WithholdingWriter

Stage = Callable[[Audit], str | None]

STAGES: Mapping[str, Stage] = {
    "snapshot": snapshot.gather,
    "environment": environment.gather,
    "execution": execution.gather,
    "data": data.gather,
    "training": training.gather,
    "metrics": metrics.gather,
    "outputs": outputs.gather,
    "rerun": rerun.gather,
}


@dataclass(frozen=True)
class Published:
    result: AuditResult
    earlier_bundle: Path | None  # Where the bundle that was at --out went.


def run_audit(request: AuditRequest, progress: Progress, stages: Mapping[str, Stage] = STAGES) -> Published:
    """A stage named "verdict" runs before the judgement, as part of that step."""
    if request.level == Level.FORENSIC:
        raise AuditError("this release cannot make a forensic audit; use --level standard")
    policy, policy_file = load_policy(request.policy)
    signing = Signing(request)
    with (WithholdingWriter if request.redact else BundleWriter)(request.out) as writer:
        sealer = signing.sealer(writer)
        with ExitStack() as cleanup:
            scratch = Path(tempfile.mkdtemp(prefix="mlaudit-")).resolve()
            cleanup.callback(remove_tree, scratch)
            audit = Audit(request, policy, writer, scratch, progress, cleanup)
            audit.redact.hide(str(scratch), "<scratch>")
            for step in steps_for(request.level):
                progress.start(step)
                skipped = stages[step](audit) if step in stages else None
                if step == "verdict":
                    conclude(audit, policy_file, signing.public_key)
                sealer.seal(step, skipped)
                progress.finish(skipped)
        result = read_result(writer.bundle, verify_chain(writer.bundle, [signing.public_key]))
        return Published(result.model_copy(update={"bundle": str(request.out)}), writer.publish())
