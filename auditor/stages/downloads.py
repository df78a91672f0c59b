"""What a workflow with network access fetched."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from auditor import files
from auditor.records.execution import Receipt, WrittenFile
from auditor.stages.workspace import Workspace, describe, make_room

_HOME = "~/"


def fetched_files(receipt: Receipt, workspace: Workspace) -> list[WrittenFile]:
    """All that it wrote. Libraries keep their downloads in the home folder."""
    files.make_accessible(workspace.home)
    at_home = describe(workspace.home, dict(files.walk(workspace.home)))
    return [*receipt.files_written, *(f.model_copy(update={"path": _HOME + f.path}) for f in at_home)]


def keep(fetched: Sequence[WrittenFile], workspace: Workspace, folder: Path) -> Path:
    for file in fetched:
        root = workspace.home if file.path.startswith(_HOME) else workspace.root
        _copy(root, folder / root.name, file.path.removeprefix(_HOME))
    return folder


def restore(folder: Path, workspace: Workspace) -> None:
    for root in (workspace.root, workspace.home):
        for path, _ in files.walk(folder / root.name):
            _copy(folder / root.name, root, path)


def _copy(source: Path, destination: Path, path: str) -> None:
    destination.mkdir(exist_ok=True)
    try:
        with files.open_inside(source, path) as original:
            if make_room(destination, path, folder=False):
                with (destination / path).open("wb") as copy:
                    shutil.copyfileobj(original, copy)
    except OSError:
        return  # A link; the workflows that need it will fail and say so.
