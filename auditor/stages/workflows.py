"""Runs the planned workflows, in order, in a fresh copy of the commit."""

import time
from collections.abc import Mapping
from dataclasses import replace

from auditor.observe import events
from auditor.records.repo import Workflow
from auditor.stages import downloads, needs, notebooks, stand_ins
from auditor.stages.context import Audit
from auditor.stages.runner import Runner, Step
from auditor.stages.runs import Command, Run

_A_MOMENT = 0.01


def run_workflows(
    audit: Audit,
    folder: str,
    *,
    probe: Mapping[str, object] | None = None,
    deadline: float | None = None,
    runner: Runner | None = None,
    env: Mapping[str, str] | None = None,
) -> Run:
    """The logs go under `folder` of the bundle. `deadline` is on the clock of `time.monotonic`."""
    runner = runner or audit.runner
    assert runner is not None
    run = Run(runner.workspace())
    for workflow in audit.subject.manifest.plan.workflows:
        if audit.run and workflow.name in audit.downloads:
            downloads.restore(audit.downloads[workflow.name], run.workspace)
            run.commands.append(next(c for c in audit.run.commands if c.receipt.name == workflow.name))
            run.replayed.add(workflow.name)
            continue
        network = workflow.name in audit.request.allow_network
        step = Step(
            workflow.name,
            workflow.command,
            workflow.cwd,
            network=network,
            probe=probe or {},
            seconds=None if deadline is None else max(deadline - time.monotonic(), _A_MOMENT),
            env=env or {},
        )
        if workflow.notebook:
            step = notebooks.as_step(workflow.notebook, step)
        audit.progress.detail(f"running {workflow.command}")
        command = _attempt(audit, runner, workflow, step, run, folder)
        in_notebook = bool(workflow.notebook)
        if files := stand_ins.offered(command, audit.subject.snapshot, run.receipts, in_notebook):
            step = replace(step, probe={**(probe or {}), "stand_ins": files, "in_notebook": in_notebook})
            command = stand_ins.second_attempt(_attempt(audit, runner, workflow, step, run, folder), command, files)
        failure = command.receipt.failure
        if failure and failure.may_be_the_environment and audit.run is None and audit.mend_environment:
            audit.mend_environment(command.receipt)
        run.commands.append(command)
    return run


def _attempt(audit: Audit, runner: Runner, workflow: Workflow, step: Step, run: Run, folder: str) -> Command:
    command, results = runner.run(step, run.workspace, folder, run.receipts)
    if workflow.notebook:
        command = notebooks.collect(audit, workflow.notebook, command, results, folder)
    if step.network:
        command = _with_downloads(audit, command, run)
    return needs.explained(audit, command, run)


def _with_downloads(audit: Audit, command: Command, run: Run) -> Command:
    """Later runs get a download's files and stay offline. A workflow that also trains has to run again."""
    assert audit.runner is not None
    fetched = downloads.fetched_files(command.receipt, run.workspace)
    trains = command.trace.of(events.Predicted) or any(f.task != "transformer" for f in command.trace.of(events.Fitted))
    if not trains and not command.receipt.failure:
        audit.downloads[command.receipt.name] = downloads.keep(fetched, run.workspace, audit.runner.new_folder())
    return replace(command, receipt=command.receipt.model_copy(update={"files_fetched": fetched}))
