from auditor.bundle import paths
from auditor.records.base import Level, Site
from auditor.records.evidence import Evidence
from auditor.records.verdict import Severity
from auditor.rules.interface import Hit, Result, Rule, found, not_applicable, passed
from auditor.wording import count

_MOST_NOTES = 6


def check(evidence: Evidence) -> Result:
    comparison, original = evidence.rebuild, evidence.repo.rebuild_of
    if comparison is None or original is None:
        return not_applicable("this audit is no rebuild")
    # Causes first: a changed file or package explains the changed numbers.
    differences = [f"{change.section}: {change}" for change in comparison.changes]
    differences += [difference.message for difference in comparison.differences]
    if not differences:
        results = count(comparison.compared, "result")
        return passed(f"the rebuild matches audit {original.audit_id[:12]} in code, packages, data and {results}")
    files = [change.subject for change in comparison.changes if change.section == "code"]
    notes = differences[1 : 1 + _MOST_NOTES]
    if more := differences[1 + _MOST_NOTES :]:
        notes.append(f"and {count(len(more), 'more difference')}")
    message = f"the rebuild differs from audit {original.audit_id[:12]} in {differences[0]}"
    return found([Hit(message, Site(file=files[0]) if files else None, notes, [paths.REBUILD_REPORT])])


RULES = [
    Rule(
        name="rebuild-mismatch",
        title="The rebuild matches the original audit",
        category="environment",
        level=Level.QUICK,
        severity=Severity.MAJOR,
        escalates=True,
        check=check,
        explanation="`mlaudit rebuild` got other files, packages, data, models, predictions or metrics than the "
        "bundle records, beyond the original's tolerance. The two audits contradict each other, so the gate "
        "escalates. Another sandbox or another patch release of Python is no difference in itself.",
        fix="rebuild from the same source and inputs; if only numbers differ, fix the seeds or declare a tolerance",
    )
]
