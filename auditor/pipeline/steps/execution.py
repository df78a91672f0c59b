"""Runs the workflows and the tests. Meanwhile it inspects the installed packages and scans the code."""

import contextlib
import importlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from auditor.attest.seal import steps_for
from auditor.bundle import paths
from auditor.pipeline.facts.inspection import inspect_packages, record_inspection
from auditor.pipeline.facts.startup import check_startup
from auditor.pipeline.steps import Skipped
from auditor.pipeline.steps.environment import Installation
from auditor.records.base import Level
from auditor.records.execution import Receipt
from auditor.records.source import Inspection
from auditor.run.ahead import RunOrder
from auditor.run.context import AuditContext
from auditor.run.runner import Runner
from auditor.run.runs import Run
from auditor.run.subject import Subject
from auditor.run.tests import run_tests
from auditor.run.workflows import open_runs_ahead, run_workflows
from auditor.support.background import in_background
from auditor.support.wording import count


@dataclass(frozen=True)
class Execution:
    """The product of the execution step."""

    run: Run | None  # None at the quick level, and where there is no workflow.
    receipts: Sequence[Receipt]  # Also those of the tests and the start-up check.


def record(audit: AuditContext, subject: Subject, installed: Installation) -> Execution | Skipped:
    runner, focus = installed.runner, audit.request.focus
    if runner is None or (focus and not subject.manifest.plan.workflows):
        if not focus:
            _record_code_scan(audit, subject)
        return installed.no_run
    inspected = installed.trials.current.inspection if installed.trials else None
    executed = _run_workflows_alone(runner) if focus else _run_everything(runner, inspected)
    if subject.hub and (fetched := subject.hub.mirror.inputs).repositories:
        audit.writer.write_record(paths.HUB_INPUTS, fetched)
        for digest, file in subject.hub.mirror.public_files().items() if audit.request.vendor else ():
            audit.writer.copy(f"{paths.VENDORED_HUB}/{digest}", file)
    if receipts := executed.receipts:
        audit.writer.write_records(paths.COMMANDS, receipts)
        failed = sum(receipt.failure is not None for receipt in receipts)
        audit.progress.detail(count(len(receipts), "command") + (f", {failed} failed" if failed else ""))
    else:
        audit.progress.detail("no command to run")
    return executed


def _run_workflows_alone(runner: Runner) -> Execution:
    imported = in_background(lambda: _import_later_steps(runner))
    run = run_workflows(runner, paths.EXECUTION)
    imported()
    return Execution(run, run.receipts)


def _run_everything(runner: Runner, inspected: Inspection | None) -> Execution:
    request = runner.audit.request
    inspection = in_background(lambda: inspected or inspect_packages(runner))
    prepared = in_background(lambda: _prepare(runner))
    started = in_background(lambda: check_startup(runner) if request.level == Level.QUICK else [])
    runs_workflows = request.level.reaches(Level.STANDARD) and runner.subject.manifest.plan.workflows
    run = run_workflows(runner, paths.EXECUTION) if runs_workflows else None
    if run and (ahead := open_runs_ahead(run)):
        ahead.start(RunOrder(paths.RERUN))
    # An observation that outlasts the time limit must not cost this step's evidence, so it then waits for the next.
    observed = in_background(lambda: _observe(None if request.time_limit else run, prepared))
    tests = run_tests(runner, run)
    if tests and tests.stopped_by and run and run.ahead:  # It may have been for the runs beside them.
        run.ahead.close()
        tests = run_tests(runner, run)
    receipts = [*(run.receipts if run else []), *started(), *([tests] if tests else [])]
    observed()
    record_inspection(runner, inspection())
    return Execution(run, receipts)


def _prepare(runner: Runner) -> None:
    """In one thread, since two that import at once can deadlock."""
    _record_code_scan(runner.audit, runner.subject)
    _import_later_steps(runner)


def _observe(run: Run | None, prepared: Callable[[], None]) -> object:
    """The run keeps its observation for the later steps."""
    prepared()
    if run and run.ahead:
        from auditor.run.experiments.foresight import likely_first_experiment

        with contextlib.suppress(Exception):  # It will be met again in its turn.
            if order := likely_first_experiment(run):
                run.ahead.start(order)
    return run and run.observation


def _import_later_steps(runner: Runner) -> None:
    """They need seconds of imports, which cost nothing while this process waits for the audited code."""
    from auditor.judge.rules.engine import all_rules
    from auditor.report.page import template

    level = runner.audit.request.level
    for step in steps_for(level):
        importlib.import_module(f"auditor.pipeline.steps.{step}")
    if level.reaches(Level.STANDARD):
        importlib.import_module("pandas")  # Arrow does, at its first conversion.
    all_rules()
    template()


def _record_code_scan(audit: AuditContext, subject: Subject) -> None:
    """With the default settings and no ignore list: a policy may gate on this, so the repository has no say in it."""
    # Here, so that they load in the background too.
    from auditor.scan.drift.project import ScannedProject
    from auditor.scan.drift.scan import scan_project

    try:
        report = scan_project(ScannedProject(subject.snapshot.tree, parsed=subject.snapshot.source))
    except Exception:
        # Our failure must not cost the audit. Without this file, reports and policies say that nothing was scanned.
        if os.environ.get("MLAUDIT_DEBUG"):
            raise
        return
    # A bundle holds the source only when the operator asks for it, so the diffs stay out.
    notable = [each.model_copy(update={"diff": None}) for each in report.shown()]
    kept = {"candidates": notable, "left_out": len(report.candidates) - len(notable), "files": {}}
    audit.write_redacted(paths.CODE_SCAN, report.model_copy(update=kept))
