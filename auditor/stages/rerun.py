"""Runs the workflows again in a fresh copy, and compares the two runs."""

from auditor.bundle import paths
from auditor.recompute.compare import Side, compare_runs
from auditor.records.outputs import RerunDelta
from auditor.stages import staleness
from auditor.stages.context import Audit
from auditor.stages.outputs import outputs_of
from auditor.stages.workflows import run_workflows
from auditor.wording import count


def gather(audit: Audit) -> str | None:
    first = audit.run
    if first is None:
        return audit.why_no_run
    if any(receipt.stopped_by for receipt in first.receipts):
        return "the first run was cut short"
    if all(receipt.failure for receipt in first.receipts) and not first.observation.results.metrics.evaluations:
        return "the first run gave no result"

    second = run_workflows(audit, paths.RERUN)
    seen, tolerance = second.observation, audit.subject.manifest.tolerance.rerun
    audit.writer.write_records(f"{paths.RERUN}/commands.jsonl", second.receipts)
    audit.write_redacted(paths.RERUN_RESULTS, seen.results)
    if seen.parquet:
        audit.writer.write(paths.RERUN_PREDICTIONS, seen.parquet)
        audit.writer.write_record(paths.RERUN_SCORER_SPEC, seen.specs)

    stopped = next((receipt.failure for receipt in second.receipts if receipt.stopped_by), None)
    sides = [Side(audit.redact.record(s.results), s.predictions) for s in (first.observation.side, seen.side)]
    compared, differences = (0, []) if stopped else compare_runs(sides[0], sides[1], tolerance)
    again = {output.path: output.sha256 for output in outputs_of(audit, second)}
    outputs = outputs_of(audit, first)
    delta = RerunDelta(
        tolerance=tolerance,
        compared=compared,
        differences=differences,
        outputs_identical=[output.path for output in outputs if again.get(output.path) == output.sha256],
        outputs_changed=[output.path for output in outputs if again.get(output.path) != output.sha256],
        incomplete=stopped.message if stopped else None,
    )
    audit.writer.write_record(paths.RERUN_DELTA, delta)
    staleness.gather(audit, first, second)
    summary = count(len(differences), "difference") if differences else "matches" if compared else "nothing to compare"
    audit.progress.detail("cut short" if stopped else summary)
    return None
