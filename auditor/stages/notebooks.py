"""Runs a notebook as a workflow, and keeps the executed copy."""

import posixpath
import shlex
from dataclasses import replace
from pathlib import Path

from auditor import files
from auditor.observe.reported import Output
from auditor.records.base import Site
from auditor.repo.notebooks import read_notebook
from auditor.stages.context import Audit
from auditor.stages.runner import PROBE_PACKAGE, RESULTS, Step
from auditor.stages.runs import Command

_EXECUTED = "executed.ipynb"


def as_step(notebook: str, step: Step) -> Step:
    folder, name = posixpath.split(notebook)
    command = shlex.join(["python", "-m", f"{PROBE_PACKAGE}.run_notebook", f"./{name}", f"{RESULTS}/{_EXECUTED}"])
    return replace(step, command=command, cwd=folder or ".", shown=step.command, tools=True)


def collect(audit: Audit, notebook: str, command: Command, results: Path, folder: str) -> Command:
    executed, name = read_notebook(results, _EXECUTED), command.receipt.name
    if executed is None:
        return command
    audit.writer.write(executed_copy(folder, name), audit.redact(files.read_text(results, _EXECUTED) or ""))
    printed = [
        Output(name, "stdout", audit.redact("\n".join(cell.outputs)), True, Site(file=notebook, cell=cell.index))
        for cell in executed.code_cells
        if cell.outputs
    ]
    # The runner's own stderr repeats the failing cell's source, which is no output of the notebook.
    return replace(command, outputs=[*printed, *(output for output in command.outputs if not output.printed)])


def executed_copy(folder: str, workflow: str) -> str:
    return f"{folder}/executed_notebooks/{workflow}.ipynb"
