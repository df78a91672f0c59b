"""Whose defect it is when a package fails while it is imported."""

import pytest

from auditor.records.execution import FailedTest, Failure, TestReport
from auditor.records.repo import Plan, TestPlan
from auditor.records.source import ImportedPackage, Inspection, SourceFacts
from tests.judge.rules.builders import environment, receipt, repo, result, site, workflow

ERROR = "AttributeError: module 'collections' has no attribute 'Mapping'"
IMPORT = site(text="from tool.models import Tree")
SOURCE = SourceFacts(imports=[ImportedPackage(module="tool.models", sites=[IMPORT])])


@pytest.mark.parametrize(
    ("status", "line", "is_finding"),
    [
        ("repaired", IMPORT.text, False),
        ("installed", IMPORT.text, True),
        ("repaired", "from helpers import load", True),
        ("repaired", "tool.fit(rows)", True),
    ],
)
def test_a_package_that_does_not_import_among_versions_that_the_audit_chose_is_no_finding(status, line, is_finding):
    failure = Failure(cause="error", message=ERROR, exception="AttributeError", site=site(text=line))
    outcome = result(
        "workflow-failed", receipts=[receipt(failure=failure)], source=SOURCE, environment=environment(status=status)
    )
    assert (bool(outcome.hits), outcome.escalates) == (is_finding, True)


def test_only_the_tests_that_fail_for_another_reason_are_counted():
    ours = [
        FailedTest(name="direct", message=ERROR, site=IMPORT),
        FailedTest(name="indirect", message=ERROR, site=site(text="import helpers")),
    ]
    own = FailedTest(name="sums", message="assert 1 == 2", site=site(text="assert total == 2"))
    plan = Plan(workflows=[workflow()], tests=TestPlan(files=["test_all.py"]))
    given = {"repo": repo(plan=plan), "source": SOURCE, "environment": environment(status="repaired")}

    assert result("tests-failed", tests=TestReport(failed=ours), **given).status == "skipped"
    (hit,) = result("tests-failed", tests=TestReport(passed=1, failed=[*ours, own]), **given).hits
    assert (hit.message, hit.site) == ("1 of 2 tests failed", own.site)


def test_tests_that_fail_on_an_undeclared_import_are_told_to_declare_it():
    report = TestReport(failed=[FailedTest(name="direct", message="No module named 'tool'", site=IMPORT)])
    plan = Plan(workflows=[workflow()], tests=TestPlan(files=["test_all.py"]))
    given = {"repo": repo(plan=plan), "source": SOURCE, "inspection": Inspection(absent=["tool.models"])}

    (hit,) = result("tests-failed", tests=report, **given).hits

    assert hit.fix == "add the package of `tool` to the requirements"


def test_withheld_messages_do_not_let_one_broken_import_excuse_every_test():
    sites = enumerate([IMPORT, site(text="assert total == 2")], 1)
    tests = [FailedTest(name="test", message=f"[withheld {number}]", site=each) for number, each in sites]
    plan = Plan(workflows=[workflow()], tests=TestPlan(files=["test_all.py"]))
    given = {"repo": repo(plan=plan), "source": SOURCE, "environment": environment(status="repaired")}

    (hit,) = result("tests-failed", tests=TestReport(failed=tests), **given).hits

    assert hit.site == tests[1].site
