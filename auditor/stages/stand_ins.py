"""Finds the commit's copy of data that a workflow looked for on its author's machine."""

import posixpath
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from auditor.observe import events
from auditor.observe.needs import DATA_ENDINGS
from auditor.probe.stand_ins import foreign_name, parts_of
from auditor.records.execution import Receipt
from auditor.repo.snapshot import Snapshot
from auditor.stages.runs import Command

_CAUSES = ("undocumented-input", "documented-input")
_CAUSES_IN_NOTEBOOKS = (*_CAUSES, "error", "earlier-failure")


def offered(failed: Command, snapshot: Snapshot, earlier: Sequence[Receipt], in_notebook: bool) -> dict[str, str]:
    """Data files by name, for a second attempt. Empty where one would not help, or would find work half done."""
    failure = failed.receipt.failure
    if not failure or not failure.path or failure.cause not in (_CAUSES_IN_NOTEBOOKS if in_notebook else _CAUSES):
        return {}
    if failed.receipt.files_written or failed.receipt.files_deleted or failed.trace.of(events.Fitted):
        return {}
    data = [e.path for e in snapshot.inventory if e.kind == "file" and e.path.lower().endswith(DATA_ENDINGS)]
    # A file that has been read for another path may be the training data, and this path the test data.
    others = (r for r in [*earlier, failed.receipt] if not _stood_in_for(failure.path, r))
    taken = {*snapshot.revision.lfs_pointers, *(path for receipt in others for path in receipt.files_read)}
    names = Counter(map(posixpath.basename, data))
    files = {name: path for path in data if names[name := posixpath.basename(path)] == 1 and path not in taken}
    return files if foreign_name(failure.path, in_notebook) in files else {}


def second_attempt(again: Command, failed: Command, files: dict[str, str]) -> Command:
    """The failure stands, since a file of the same name may hold other data: no result is refuted on its word."""
    failure = failed.receipt.failure
    assert failure is not None and failure.path is not None
    stand_in = files[foreign_name(failure.path, in_notebook=True) or ""]
    update = {"failure": failure, "stand_in": stand_in if stand_in in again.receipt.files_read else None}
    return replace(again, receipt=again.receipt.model_copy(update=update))


def _stood_in_for(path: str, receipt: Receipt) -> bool:
    """Whether the command had stand-ins for this path, or for another in its folder."""
    lacked = receipt.failure.path if receipt.stand_in and receipt.failure else None
    return lacked is not None and parts_of(lacked)[:-1] == parts_of(path)[:-1]
