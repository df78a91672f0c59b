"""Rules on whether the workflows ran, each for one cause of failure."""

import re
from dataclasses import replace

from auditor.bundle import paths
from auditor.records.base import Level
from auditor.records.evidence import Evidence
from auditor.records.execution import Failure, Receipt
from auditor.records.repo import Workflow
from auditor.records.verdict import Severity
from auditor.rules.imports import broke_in_our_environment
from auditor.rules.interface import Hit, Result, Rule, failed, found, passed, skipped
from auditor.rules.startup import check_startup
from auditor.rules.unknown_symbol import cause_of
from auditor.rules.unseen import in_the_workflows
from auditor.wording import listing

# How a script fails when it is started from the wrong folder or without its arguments.
_MISUSE = ("FileNotFoundError", "IndexError", "ImportError", "ModuleNotFoundError", "OSError", None)


def failures(evidence: Evidence, *causes: str) -> list[tuple[Workflow, Receipt, Failure]]:
    plan = {workflow.name: workflow for workflow in evidence.repo.plan.workflows}
    return [
        (plan[receipt.name], receipt, receipt.failure)
        for receipt in evidence.workflows
        if receipt.failure and receipt.failure.cause in causes and receipt.name in plan
    ]


def _hit(message: str, workflow: Workflow, receipt: Receipt, failure: Failure, fix: str | None = None) -> Hit:
    notes = [f"documented at {workflow.site}"] if workflow.site and failure.site and workflow.documented else []
    notes += [f"the audit ran it again with {receipt.stand_in} in that place"] if receipt.stand_in else []
    log = paths.COMMANDS if receipt.stand_in else receipt.stderr  # The logs are those of the second attempt.
    return Hit(message, failure.site or workflow.site, notes, [log], fix=fix)


def _ending(receipt: Receipt) -> str:
    return "failed" if receipt.stand_in else f"exited {receipt.exit_code}"


def _may_be_our_doing(workflow: Workflow, failure: Failure, evidence: Evidence) -> bool:
    """A command that we guessed may have been started wrongly; a package that we left out or chose may not import."""
    lacks_module = re.match(r"ModuleNotFoundError|.*No module named", failure.message) is not None
    left_out = lacks_module and evidence.environment.improvised
    # Beside a script that works, one that fails may be a leftover which nobody is told to run.
    may_be_leftover = any(receipt.failure is None for receipt in evidence.workflows)
    misguessed = not workflow.documented and (may_be_leftover or failure.exception in _MISUSE)
    return misguessed or left_out or broke_in_our_environment(failure.site, evidence)


def check_failed(evidence: Evidence) -> Result:
    if evidence.level == Level.QUICK:
        return check_startup(evidence)
    if not evidence.workflows:
        return skipped(evidence.why_incomplete)
    errors = failures(evidence, "error")
    hits = [
        _hit(f"`{receipt.command}` {_ending(receipt)}: {failure.message}", workflow, receipt, failure)
        for workflow, receipt, failure in errors
        if not _may_be_our_doing(workflow, failure, evidence)
    ]
    if hits:
        return found(replace(hit, site=cause_of(hit.site, evidence)) for hit in hits)
    cut_short = failures(evidence, "limit", "missing-program", "interactive", "documented-input")
    for _, receipt, failure in [*errors, *cut_short]:
        return skipped(f"`{receipt.command}` did not finish: {failure.message}", escalates=True)
    return in_the_workflows(evidence)


def check_network(evidence: Evidence) -> Result:
    online = next((receipt for receipt in evidence.workflows if receipt.later_runs in ("network", "replayed")), None)
    if online and not failures(evidence, "network"):
        return skipped(f"`{online.command}` was allowed the network, and did its work only with it")
    hits = [
        _hit(
            f"`{receipt.command}` needs the network: {failure.message}",
            workflow,
            receipt,
            failure,
            f"commit the data or pass it with --input, or let this step download with --allow-network {workflow.name}",
        )
        for workflow, receipt, failure in failures(evidence, "network")
    ]
    return in_the_workflows(evidence, hits)


def check_inputs(evidence: Evidence) -> Result:
    hits = [
        _hit(
            f"`{receipt.command}` failed: {failure.message}",
            workflow,
            receipt,
            failure,
            f"audit again with --input {failure.path}",
        )
        for workflow, receipt, failure in failures(evidence, "ignored-file")
    ]
    return in_the_workflows(evidence, hits)


def check_documented(evidence: Evidence) -> Result:
    plan = evidence.repo.plan
    documented = [each.command for each in plan.workflows if each.documented]
    if documented := [*documented, *(each.command for each in plan.left_out if each.seconds)]:
        return passed(f"it says to run {listing([f'`{command}`' for command in documented])}")
    if plan.workflows:
        return failed("the documentation gives no command that can run, so the audit had to guess")
    reason = "no command that trains or evaluates was found; name one with --command"
    return failed(reason, escalates=evidence.level.reaches(Level.STANDARD))


RULES = [
    Rule(
        name="workflow-failed",
        title="The workflows run",
        category="code",
        level=Level.QUICK,
        severity=Severity.CRITICAL,
        check=check_failed,
        yields_to=["unknown-symbol", "undeclared-import", "unknown-package"],
        explanation="A documented command exits with an error in a clean copy of the commit. A command that "
        "is stopped by a limit, or needs a display, a GPU or a program that the sandbox lacks, is no finding: "
        "the check is skipped and the gate escalates. A quick audit takes each documented script only through its "
        "imports, and to `--help` where it parses its arguments before doing any work.",
        fix="make the command run in a fresh clone, or correct the documentation",
    ),
    Rule(
        name="network-required",
        title="The workflows run offline",
        category="environment",
        level=Level.STANDARD,
        severity=Severity.MAJOR,
        escalates=True,
        check=check_network,
        explanation="A workflow failed after it tried to reach the network. What it downloads can change or "
        "vanish, and the audit could not have it, so the gate escalates rather than fails.",
        fix="commit the data, pass it with --input, or allow the download with --allow-network WORKFLOW",
    ),
    Rule(
        name="input-required",
        title="The workflows have their data",
        category="data",
        level=Level.STANDARD,
        severity=Severity.MAJOR,
        escalates=True,
        check=check_inputs,
        explanation="A workflow failed for want of a file that is kept out of the commit: ignored, untracked, "
        "or stored with DVC or Git LFS. That is common for data, so the gate escalates rather than fails.",
        fix="bring the file in with --input PATH",
    ),
    Rule(
        name="documented-commands",
        title="The repository says what to run",
        category="auditability",
        level=Level.QUICK,
        check=check_documented,
        explanation="The README, the config, a pipeline file or the operator names a command that can run. "
        "From the standard level up, the gate escalates when there is nothing at all to run.",
        fix="put the commands in the README, or in mlaudit.yaml",
    ),
]
