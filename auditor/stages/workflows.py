"""Runs the planned workflows, in order, in a fresh copy of the commit."""

import time
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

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
        attempt = partial(_with_stand_ins, audit, runner, workflow)
        if network:
            run.commands.append(downloads.run_step(audit, runner, step, run, folder, attempt))
        else:
            run.commands.append(attempt(step, run, folder))
    return run


def _with_stand_ins(audit: Audit, runner: Runner, workflow: Workflow, step: Step, run: Run, folder: str) -> Command:
    command = _attempt(audit, runner, workflow, step, run, folder)
    in_notebook = bool(workflow.notebook)
    if files := stand_ins.offered(command, audit.subject.snapshot, run.receipts, in_notebook):
        step = replace(step, probe={**(step.probe or {}), "stand_ins": files, "in_notebook": in_notebook})
        command = stand_ins.second_attempt(_attempt(audit, runner, workflow, step, run, folder), command, files)
    return command


def _attempt(audit: Audit, runner: Runner, workflow: Workflow, step: Step, run: Run, folder: str) -> Command:
    command, results = runner.run(step, run.workspace, folder, run.receipts)
    if workflow.notebook:
        command = notebooks.collect(audit, workflow.notebook, command, results, folder)
    return needs.explained(audit, command, run)
