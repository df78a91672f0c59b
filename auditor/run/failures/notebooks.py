"""Causes of failure that only a notebook has: hidden state, and downloads by shell lines that fail in silence."""

import re
from collections.abc import Sequence

from auditor.records.base import Site
from auditor.records.execution import Failure
from auditor.repo.notebooks import Cell, Notebook, python_source
from auditor.repo.source.tree import Text

_DOWNLOAD = re.compile(r"\s*!\s*(wget|curl|gdown|kaggle|git clone|dvc pull|gsutil|aws s3)\b")
_QUOTED = re.compile(r"'([^'\n]{1,200})'")
# What a cell raises when another has not yet added a column, set an attribute or written a file.
_ERRORS_OF_STATE = ("KeyError", "AttributeError", "ValueError", "FileNotFoundError")


def explain_unreadable(failure: Failure, path: str, text: str) -> Failure:
    """For a committed file that is no notebook. The parser's own error names neither the file nor the cause."""
    lines = enumerate(text.split("\n"), 1)
    conflict = next((Site(file=path, line=at, text=line) for at, line in lines if line.startswith("<<<<<<< ")), None)
    message = "it is not a valid notebook" + (", since it holds an unresolved merge conflict" if conflict else "")
    return failure.model_copy(update={"message": message, "site": conflict or Site(file=path)})


def explain_in_notebook(
    failure: Failure, saved: Notebook, not_installed: Sequence[str], lines: Sequence[Site]
) -> Failure:
    """`not_installed` are the packages that it installs for itself and lacks; `lines`, its shell lines that failed."""
    at = failure.site.cell if failure.site and failure.site.file == saved.path else None
    if failure.cause != "error" or at is None or at > len(saved.cells):
        return failure
    if not_installed and failure.exception == "ModuleNotFoundError":
        message = f"it installs {not_installed[0]}, which the declared dependencies do not bring"
        return failure.model_copy(update={"cause": "network", "message": message})
    lacks = (failure.path and failure.access != "write") or failure.exception == "ModuleNotFoundError"
    for site in lines if lacks else ():
        if program := _DOWNLOAD.match(site.text):
            message = f"it downloads with {program[1]}"
            return failure.model_copy(update={"cause": "network", "message": message, "site": site})
    if reason := _hidden_state(failure, saved, saved.cells[at - 1]):
        return failure.model_copy(update={"cause": "out-of-order", "message": reason})
    return failure


def _hidden_state(failure: Failure, saved: Notebook, failed: Cell) -> str | None:
    later = [cell for cell in saved.code_cells if cell.index > failed.index]
    names = _QUOTED.findall(failure.message)
    once_worked = not failed.error and (failed.execution_count is not None or bool(failed.outputs))
    if failure.exception == "NameError" and names:
        if definer := next((cell for cell in later if names[0] in _text(cell).global_names), None):
            return f"cell {failed.index} uses `{names[0]}`, which cell {definer.index} defines"
        # What `import *` brings depends on the package's version.
        earlier = [cell for cell in saved.code_cells if cell.index <= failed.index]
        if once_worked and not any({"*", names[0]} & _text(cell).bound_names for cell in earlier):
            return f"cell {failed.index} was saved as having run, but no cell before it defines `{names[0]}`"
        return None
    if failure.exception == "NotFittedError":
        makes = r"\.fit"
    elif failure.exception in _ERRORS_OF_STATE and names and not _is_refused_option(failure):
        name = "|".join(map(re.escape, names))
        makes = rf"""['"/](?:{name})['"]|\b(?:{name})\s*=(?!=)"""  # As a key or a path, or assigned.
    else:
        return None
    for cell in later if once_worked else ():
        ran_first = 0 < (cell.execution_count or 0) < (failed.execution_count or 0)
        if ran_first and re.search(makes, cell.source):
            return f"cell {failed.index} was last run after cell {cell.index}, and without it gives {failure.message}"
    return None


def _is_refused_option(failure: Failure) -> bool:
    return failure.exception == "ValueError" and failure.may_be_the_environment


def _text(cell: Cell) -> Text:
    return Text("", cell.source, cell.index, python_source(cell))
