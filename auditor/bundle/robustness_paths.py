"""Where each piece of evidence lies in the bundle of a robustness audit."""

PLAN = "plan.json"
FROZEN_INPUTS = "plan"

BASELINE = "baseline"
BASELINE_REPORT = "baseline/diagnostics.json"
SETUP = "baseline/setup"
EXACT_RERUN = "exact_rerun"
ALTERNATIVES = "alternatives"

RESULTS = "results.csv"
DECISION = "decision.json"
REPORT = "docs/robustness_report.html"


def alternative(identifier: str) -> str:
    return f"{ALTERNATIVES}/{identifier}"


def result(folder: str) -> str:
    return f"{folder}/result.json"


def evidence(folder: str) -> str:
    """The folder for what an adapter keeps of one specification."""
    return f"{folder}/evidence"
