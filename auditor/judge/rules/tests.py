from auditor.bundle import paths
from auditor.judge.rules.imports import broke_in_our_environment, unanswered
from auditor.judge.rules.interface import Hit, Result, Rule, found, not_applicable, passed, skipped
from auditor.records.base import Level
from auditor.records.evidence import Evidence
from auditor.records.verdict import Severity
from auditor.support.wording import count


def check_failed(evidence: Evidence) -> Result:
    if not evidence.repo.plan.tests.files:
        return not_applicable("there are no tests")
    report = evidence.tests
    if report is None:
        is_installed = evidence.environment.status != "failed" and not evidence.repo.focus
        why = "there is no record of the tests" if is_installed else "the environment could not be installed"
        return skipped(why, escalates=is_installed)
    receipt = next((receipt for receipt in evidence.receipts if receipt.role == "tests"), None)
    if report.not_run:
        return skipped(report.not_run, escalates=receipt is not None and receipt.stopped_by is not None)
    if not report.failed:
        return passed(f"{count(report.passed, 'test')} passed") if report.passed else skipped("every test was skipped")
    # Where pytest named the tests that failed, those that lacked a file are already left out.
    own_causes = ("error",) if report.failed[0].name == "pytest" else ("error", "ignored-file")
    if receipt and receipt.failure and receipt.failure.cause not in own_causes and len(report.failed) == 1:
        return skipped(f"a test could not run: {receipt.failure.message}")
    ours = _errors_of_our_environment(evidence)
    failed = [t for t in report.failed if t.message not in ours and not broke_in_our_environment(t.site, evidence)]
    if not failed:
        return skipped(f"a package does not import in the environment that the audit chose: {report.failed[0].message}")
    first, total = failed[0], report.passed + len(failed)
    notes = [f"{test.name}: {test.message}" for test in failed[:3]]
    message = f"{len(failed)} of {count(total, 'test')} failed"
    lacked = (each.top for each in unanswered(evidence) if str(first.site) in map(str, each.sites))
    fix = next((f"add the package of `{name}` to the requirements" for name in lacked), None)
    return found([Hit(message, first.site, notes, [paths.JUNIT], fix=fix)])


def _errors_of_our_environment(evidence: Evidence) -> set[str]:
    """By message, since a test's own line may import the package only through a module of the repository."""
    tests = evidence.tests.failed if evidence.tests else []
    errors = [(test.message, test.site) for test in tests]
    errors += [(each.failure.message, each.failure.site) for each in evidence.workflows if each.failure]
    return {message for message, site in errors if broke_in_our_environment(site, evidence)}


def check_present(evidence: Evidence) -> Result:
    files = evidence.repo.plan.tests.files
    return found([] if files else [Hit("the repository has no tests")], f"found {count(len(files), 'test file')}")


RULES = [
    Rule(
        name="tests-failed",
        title="The tests pass",
        category="code",
        level=Level.QUICK,
        severity=Severity.MAJOR,
        check=check_failed,
        explanation="The repository's own tests fail under pytest in the sandbox. From the standard level up "
        "they run after the workflows, so they can use the trained model.",
        fix="fix the code or the tests",
    ),
    Rule(
        name="no-tests",
        title="There are tests",
        category="code",
        level=Level.QUICK,
        severity=Severity.MINOR,
        check=check_present,
        explanation="No file defines a test. A script that merely has “test” in its name is none. Tests that "
        "pass are part of the minimal standard, so without them the best gate is CONDITIONAL_PASS.",
        fix="add a few tests of the data preparation and the metrics",
    ),
]
