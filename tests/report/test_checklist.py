import pytest

from auditor.records.verdict import Check
from auditor.report.checklist import LINES, checklist


def state_of_leakage(**statuses):
    checks = [
        Check(name=name.replace("_", "-"), title=name, category="data", status=status)
        for name, status in statuses.items()
    ]
    line = next(line for line in checklist(checks, []) if line.title == "Silent leakage")
    return line.state, line.rules


@pytest.mark.parametrize(
    ("statuses", "expected"),
    [
        ({"leak_overlap": "failed", "leak_group": "skipped"}, ("found", ["leak-overlap"])),
        ({"leak_overlap": "passed", "leak_group": "not_applicable"}, ("clear", ["leak-overlap"])),
        ({"leak_overlap": "passed", "leak_group": "skipped"}, ("partly checked", ["leak-group"])),
        ({"leak_overlap": "skipped"}, ("not checked", ["leak-overlap"])),
        ({"leak_overlap": "not_applicable"}, ("not applicable", ["leak-overlap"])),
        ({"overclaim": "passed"}, ("not assessed", [])),
    ],
)
def test_a_line_takes_its_state_from_its_checks(statuses, expected):
    assert state_of_leakage(**statuses) == expected


def test_the_report_shows_all_twelve_lines(honest):
    report = honest.text("docs/audit_report.md")
    assert sum(f"| {title} | " in report for title in LINES) == 12
    assert "| Notebook state illusions | not applicable | `stale-notebook` |" in report
