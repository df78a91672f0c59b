"""Runs the planned workflows, in order, in a fresh copy of the commit."""

from dataclasses import replace

from auditor.observe import events
from auditor.stages import downloads, needs, notebooks
from auditor.stages.context import Audit
from auditor.stages.runner import Step
from auditor.stages.runs import Command, Run


def run_workflows(audit: Audit, folder: str, *, perturb: bool = False) -> Run:
    """The logs go under `folder` of the bundle."""
    assert audit.runner is not None
    run = Run(audit.runner.workspace())
    for workflow in audit.subject.manifest.plan.workflows:
        if audit.run and workflow.name in audit.downloads:
            downloads.restore(audit.downloads[workflow.name], run.workspace)
            run.commands.append(next(c for c in audit.run.commands if c.receipt.name == workflow.name))
            continue
        network = workflow.name in audit.request.allow_network
        step = Step(workflow.name, workflow.command, workflow.cwd, network=network, probe={"perturb": perturb})
        if workflow.notebook:
            step = notebooks.as_step(workflow.notebook, step)
        audit.progress.detail(f"running {workflow.command}")
        command, results = audit.runner.run(step, run.workspace, folder, run.receipts)
        if workflow.notebook:
            command = notebooks.collect(audit, workflow.notebook, command, results, folder)
        if network:
            command = _with_downloads(audit, command, run)
        run.commands.append(needs.explained(audit, command, run))
    return run


def _with_downloads(audit: Audit, command: Command, run: Run) -> Command:
    """Later runs get a download's files and stay offline. A workflow that also trains has to run again."""
    assert audit.runner is not None
    fetched = downloads.fetched_files(command.receipt, run.workspace)
    trains = command.trace.of(events.Predicted) or any(f.task != "transformer" for f in command.trace.of(events.Fitted))
    if not trains and not command.receipt.failure:
        audit.downloads[command.receipt.name] = downloads.keep(fetched, run.workspace, audit.runner.new_folder())
    return replace(command, receipt=command.receipt.model_copy(update={"files_fetched": fetched}))
