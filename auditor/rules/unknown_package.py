from auditor.bundle import paths
from auditor.records.base import Level
from auditor.records.evidence import Evidence
from auditor.records.verdict import Severity
from auditor.rules.interface import Hit, Result, Rule, found


def check(evidence: Evidence) -> Result:
    problems = [problem for problem in evidence.environment.problems if problem.kind == "unknown-package"]
    return found(Hit(problem.message, problem.site, evidence_refs=[paths.ENVIRONMENT_REPORT]) for problem in problems)


RULES = [
    Rule(
        name="unknown-package",
        title="Every package exists",
        category="dependencies",
        level=Level.QUICK,
        severity=Severity.CRITICAL,
        check=check,
        explanation="A declared package is on no configured index. Assistants invent plausible names, and "
        "whoever registers such a name later gets their code installed.",
        fix="correct the name or remove it; for a private package, configure its index",
    )
]
