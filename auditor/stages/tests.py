"""Runs the repository's tests with pytest and coverage."""

import re
import shlex
from pathlib import Path
from xml.etree import ElementTree

from auditor import files
from auditor.bundle import paths
from auditor.records.base import Site
from auditor.records.execution import FailedTest, Receipt, TestReport
from auditor.sandbox.interface import WORK
from auditor.stages.context import Audit
from auditor.stages.runner import RESULTS, Step
from auditor.wording import shorten

NAME = "mlaudit-tests"
_NO_TESTS_COLLECTED = 5


def run_tests(audit: Audit) -> Receipt | None:
    """In a copy of the tree as the workflows left it, since tests often load the trained model."""
    plan = audit.subject.manifest.plan.tests
    if not plan.files or audit.runner is None:
        return None
    if problem := audit.environment.tools_problem:
        audit.write_redacted(paths.TEST_REPORT, TestReport(not_run=f"pytest could not be installed: {problem}"))
        return None
    audit.progress.detail("running the tests")
    arguments = shlex.join(plan.arguments)
    script = (
        f"export COVERAGE_FILE={RESULTS}/coverage; "
        f"python -m coverage run --rcfile=/dev/null --source={WORK} -m pytest -p no:cacheprovider "
        f"--continue-on-collection-errors -o junit_family=xunit1 --junitxml={RESULTS}/junit.xml {arguments}; "
        f"status=$?; python -m coverage xml --rcfile=/dev/null -q -i -o {RESULTS}/coverage.xml >/dev/null 2>&1; "
        "exit $status"
    )
    step = Step(NAME, script, plan.cwd, role="tests", tools=True, shown=f"python -m pytest {arguments}".strip())
    workspace = audit.runner.workspace(audit.run.workspace.root if audit.run else None)
    command, results = audit.runner.run(step, workspace, paths.EXECUTION, audit.run.receipts if audit.run else ())
    files.remove_tree(workspace.root.parent)
    junit, coverage = (_keep(audit, results, path) for path in (paths.JUNIT, paths.COVERAGE))
    audit.write_redacted(paths.TEST_REPORT, _report(audit, command.receipt, junit, coverage))
    return command.receipt


def _keep(audit: Audit, results: Path, path: str) -> ElementTree.Element | None:
    text = files.read_text(results, Path(path).name)
    if text is None or "<!DOCTYPE" in text:  # pytest writes none, and entities could be made to explode.
        return None
    text = re.sub(r' hostname="[^"]*"', "", audit.redact(text))
    audit.writer.write(path, text)
    try:
        return ElementTree.fromstring(text)
    except ElementTree.ParseError:
        return None


def _report(
    audit: Audit, receipt: Receipt, junit: ElementTree.Element | None, coverage: ElementTree.Element | None
) -> TestReport:
    cases = [] if junit is None else list(junit.iter("testcase"))
    if receipt.stopped_by or (not cases and receipt.exit_code in (0, _NO_TESTS_COLLECTED)):
        why = receipt.failure.message if receipt.stopped_by and receipt.failure else "pytest collected no test"
        return TestReport(not_run=why)
    failed = [_failure(audit, case, fault) for case in cases for fault in case if fault.tag in ("failure", "error")]
    if receipt.failure and not failed:
        failed = [FailedTest(name="pytest", message=receipt.failure.message, site=receipt.failure.site)]
    outcomes = [{child.tag for child in case} for case in cases]
    rate = re.fullmatch(r"[01](\.\d+)?", "" if coverage is None else coverage.get("line-rate", ""))
    return TestReport(
        passed=sum(tags.isdisjoint({"failure", "error", "skipped"}) for tags in outcomes),
        skipped=sum("skipped" in tags for tags in outcomes),
        failed=failed[:200],
        line_coverage=float(rate[0]) if rate else None,
    )


def _failure(audit: Audit, case: ElementTree.Element, fault: ElementTree.Element) -> FailedTest:
    details = fault.text or ""
    cwd = audit.subject.manifest.plan.tests.cwd
    places = re.findall(r"^(\S[^\n:]*\.py):(\d{1,7}):", details, re.M)
    sites = (audit.quote(Site(file=str(Path(cwd, file)), line=int(line))) for file, line in places)
    errors = re.findall(r"^E\s+(.+)", details, re.M)
    message = fault.get("message", "")
    if errors and message.startswith("collection failure"):
        message = errors[-1]
    return FailedTest(name=case.get("name", ""), message=shorten(message, 200), site=next(filter(None, sites), None))
