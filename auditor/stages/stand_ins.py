"""Finds the commit's copy of data that a workflow looked for on its author's machine."""

import posixpath
from collections import Counter
from dataclasses import replace

from auditor.observe import events
from auditor.observe.needs import DATA_ENDINGS
from auditor.probe.stand_ins import foreign_name
from auditor.repo.snapshot import Snapshot
from auditor.stages.runs import Command


def offered(failed: Command, snapshot: Snapshot) -> dict[str, str]:
    """Data files by name, for a second attempt. Empty where one would not help, or would find work half done."""
    failure = failed.receipt.failure
    if not failure or not failure.path or failure.cause not in ("undocumented-input", "documented-input"):
        return {}
    if failed.receipt.files_written or failed.receipt.files_deleted or failed.trace.of(events.Fitted):
        return {}
    data = [e.path for e in snapshot.inventory if e.kind == "file" and e.path.lower().endswith(DATA_ENDINGS)]
    names, pointers = Counter(map(posixpath.basename, data)), set(snapshot.revision.lfs_pointers)
    files = {name: path for path in data if names[name := posixpath.basename(path)] == 1 and path not in pointers}
    return files if foreign_name(failure.path) in files else {}


def second_attempt(again: Command, failed: Command, files: dict[str, str]) -> Command:
    """The failure stands, since a file of the same name may hold other data: no result is refuted on its word."""
    failure = failed.receipt.failure
    assert failure is not None and failure.path is not None
    stand_in = files[foreign_name(failure.path) or ""]
    update = {"failure": failure, "stand_in": stand_in if stand_in in again.receipt.files_read else None}
    return replace(again, receipt=again.receipt.model_copy(update=update))
