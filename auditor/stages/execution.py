"""Runs the workflows and the tests."""

import importlib

from auditor.bundle import paths
from auditor.records.base import Level
from auditor.records.execution import Receipt
from auditor.report.page import template
from auditor.rules.engine import all_rules
from auditor.stages.background import in_background
from auditor.stages.code_audit import record_code_scan
from auditor.stages.context import Audit
from auditor.stages.inspection import start_inspection
from auditor.stages.startup import check_startup
from auditor.stages.tests import run_tests
from auditor.stages.workflows import run_workflows
from auditor.wording import count


def gather(audit: Audit) -> str | None:
    if audit.request.focus:
        return _run_workflows_alone(audit)
    scanned = in_background(lambda: record_code_scan(audit))
    skipped = _run_commands(audit)
    scanned()
    return skipped


def _run_workflows_alone(audit: Audit) -> str | None:
    if audit.runner is None or not audit.subject.manifest.plan.workflows:
        return audit.why_no_run
    preloaded = in_background(lambda: _preload(audit))
    audit.run = run_workflows(audit, paths.EXECUTION)
    preloaded()
    _record(audit, audit.run.receipts)
    return None


def _run_commands(audit: Audit) -> str | None:
    if audit.runner is None:
        return audit.why_no_run
    finish_inspection = start_inspection(audit)
    preloaded = in_background(lambda: _preload(audit))
    started = in_background(lambda: check_startup(audit) if audit.request.level == Level.QUICK else [])
    if audit.request.level.reaches(Level.STANDARD) and audit.subject.manifest.plan.workflows:
        audit.run = run_workflows(audit, paths.EXECUTION)
    tests = run_tests(audit)
    receipts = [*(audit.run.receipts if audit.run else []), *started(), *([tests] if tests else [])]
    preloaded()
    finish_inspection()
    _record(audit, receipts)
    return None


def _record(audit: Audit, receipts: list[Receipt]) -> None:
    if not receipts:
        audit.progress.detail("no command to run")
        return
    audit.writer.write_records(paths.COMMANDS, receipts)
    failed = sum(receipt.failure is not None for receipt in receipts)
    audit.progress.detail(count(len(receipts), "command") + (f", {failed} failed" if failed else ""))


def _preload(audit: Audit) -> None:
    """Later steps need seconds of imports and compiling. While commands run, this process only waits."""
    installed = {package.name for package in audit.environment.report.packages}
    if audit.request.level.reaches(Level.STANDARD) and "scikit-learn" in installed:
        importlib.import_module("sklearn.metrics")
    all_rules()
    template()
