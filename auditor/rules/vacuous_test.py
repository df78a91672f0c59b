from auditor.bundle import paths
from auditor.records.base import Level
from auditor.records.evidence import Evidence
from auditor.records.verdict import Severity
from auditor.rules.interface import Hit, Result, Rule, found, not_applicable


def check(evidence: Evidence) -> Result:
    if not evidence.repo.plan.tests.files:
        return not_applicable("there are no tests")
    return found(
        Hit(f"`{test.name}` {test.problem}", test.site, [], [paths.SOURCE_FACTS])
        for test in evidence.source.vacuous_tests
    )


RULES = [
    Rule(
        name="vacuous-test",
        title="Every test can fail",
        category="code",
        level=Level.QUICK,
        severity=Severity.MINOR,
        check=check,
        explanation="A test is empty, asserts only what is always true, catches its own failure, or compares without "
        "asserting. It passes whatever the code does. A test that only calls the code does not count, since it "
        "fails when that raises.",
        fix="assert something about the result, and let the failure through",
    )
]
