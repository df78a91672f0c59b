"""Runs a notebook from top to bottom in a fresh kernel: `python -m ...run_notebook NOTEBOOK EXECUTED`."""

from __future__ import annotations

import importlib
import json
import os
import re
import sys
from typing import Any

from . import recorder


def main(path: str, executed: str) -> int:
    nbformat, nbclient = importlib.import_module("nbformat"), importlib.import_module("nbclient")
    notebook = nbformat.read(path, as_version=4)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
            cell.metadata.pop("tags", None)  # Tags can skip a cell or excuse its error.

    def announce(cell: Any, cell_index: int) -> None:
        # The kernel is not told which cell it runs, so its probe reads that here.
        with open(os.path.join(recorder.settings["events"], recorder.CURRENT_CELL), "w") as file:
            json.dump([recorder.in_repository(path), cell_index + 1], file)

    client = nbclient.NotebookClient(
        notebook, timeout=None, kernel_name="python3", record_timing=False, on_cell_execute=announce
    )
    try:
        client.execute()
    except (nbclient.exceptions.CellExecutionError, nbclient.exceptions.DeadKernelError) as error:
        sys.stderr.write(re.sub(r"\x1b\[[\d;]*m", "", str(error)) + "\n")
        return 1
    finally:
        with open(executed, "w", encoding="utf-8") as file:
            json.dump(notebook, file, indent=1)
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
