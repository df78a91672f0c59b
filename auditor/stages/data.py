"""Records the data that the run read, and its splits."""

import io
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from auditor.bundle import paths
from auditor.files import sha256_bytes
from auditor.observe import events
from auditor.observe.observation import Observation
from auditor.observe.training import sources_of
from auditor.records.data import Column, DatasetManifest, DataSource, Schema, Schemas, Split
from auditor.stages.context import Audit
from auditor.stages.runs import Run
from auditor.wording import count

_DATA_SUFFIXES = (
    *(".csv", ".tsv", ".parquet", ".feather", ".arrow", ".xls", ".xlsx", ".jsonl", ".npy", ".npz"),
    *(".data", ".dat", ".arff", ".dta", ".mat", ".sqlite", ".db", ".hdf5", ".zip", ".gz"),
)


def gather(audit: Audit) -> str | None:
    if audit.run is None:
        return audit.why_no_run
    seen = audit.run.observation
    loaded = list(_loaded(audit, audit.run))
    sources = [source for source, _ in loaded]
    sources += _other_files(audit, audit.run, sources)
    splits = [
        Split(
            id=f"split-{number}",
            sources=sources_of(split.rows, seen.sources),
            train_rows=len(split.train),
            test_rows=len(split.test),
            seed=split.event.seed,
            shuffled=split.event.shuffled,
            stratified=split.event.stratified,
            workflow=split.event.workflow,
            site=split.event.site,
        )
        for number, split in enumerate(seen.tracker.splits, 1)
    ]
    if not sources and not splits:
        return "the run was seen to read no data"
    audit.write_redacted(paths.DATASET_MANIFEST, DatasetManifest(sources=sources, splits=splits))
    if loaded:
        audit.write_redacted(paths.SCHEMAS, Schemas(schemas=[schema for _, schema in loaded]))
    if sources:
        audit.writer.write(paths.DATA_HASHES, "".join(f"{s.sha256}  {s.path or s.loader}\n" for s in sources))
    if splits:
        audit.writer.write(paths.SPLIT_MANIFEST, _split_manifest(seen, splits))
    audit.progress.detail(f"{count(len(sources), 'source')}, {count(len(splits), 'split')}")
    return None


def _file_origin(audit: Audit, run: Run, path: str, workflow: str, rewritten: bool) -> tuple[str, str] | None:
    """Where the file that `workflow` read came from, and its digest."""
    names = [receipt.name for receipt in run.receipts]
    for receipt in reversed(run.receipts[: names.index(workflow) + rewritten]):
        if file := next((file for file in receipt.files_written if file.path == path), None):
            return "network" if receipt.network else "run", file.sha256
    for origin, entries in (
        ("input", audit.subject.manifest.inputs),
        ("commit", audit.subject.snapshot.inventory),
    ):
        if entry := next((entry for entry in entries if entry.path == path), None):
            return origin, entry.sha256
    return None


def _loaded(audit: Audit, run: Run) -> Iterator[tuple[DataSource, Schema]]:
    seen = run.observation
    writes = [event for event in seen.trace.of(events.Open) if event.write]
    for name, (load, rows) in zip(seen.sources, seen.tracker.distinct_loads, strict=True):
        tables = [table for table in map(seen.trace.table, load.tables) if table]
        rewritten = any(w.path == load.path and w.workflow == load.workflow and w.time < load.time for w in writes)
        file = _file_origin(audit, run, load.path, load.workflow, rewritten) if load.path else None
        origin = "generated" if ".make_" in load.loader else "library" if load.loader.startswith("sklearn") else "other"
        origin, digest = file or (origin, sha256_bytes(b"".join(table.hashes.tobytes() for table in tables)))
        first = tables[0].seen
        names = first.names or load.names or [str(position) for position in range(min(first.width, 512))]
        dtypes = first.dtypes if len(first.dtypes) == len(names) else (first.dtypes or [""])[:1] * len(names)
        source = DataSource(
            id=name,
            loader=load.loader,
            path=load.path if file else None,
            origin=origin,
            sha256=digest,
            rows=len(rows),
            columns=first.width,
            workflow=load.workflow,
            site=load.site,
        )
        columns = [Column(name=column, dtype=dtype) for column, dtype in zip(names, dtypes, strict=True)]
        yield source, Schema(source=name, columns=columns)


def _other_files(audit: Audit, run: Run, loaded: list[DataSource]) -> list[DataSource]:
    """Data files that code other than a known loader read."""
    known = {source.path for source in loaded}
    given = {entry.path for entry in audit.subject.manifest.inputs}
    sources: list[DataSource] = []
    for receipt in run.receipts:
        for path in receipt.files_read:
            if path in known or not (path in given or path.lower().endswith(_DATA_SUFFIXES)):
                continue
            known.add(path)
            if file := _file_origin(audit, run, path, receipt.name, rewritten=False):
                name = f"source-{len(loaded) + len(sources) + 1}"
                sources.append(DataSource(id=name, path=path, origin=file[0], sha256=file[1], workflow=receipt.name))
    return sources


def _split_manifest(seen: Observation, splits: list[Split]) -> bytes:
    tables = [
        pa.table(
            {
                "split": pa.repeat(record.id, len(selection)),
                "side": pa.repeat(side, len(selection)),
                "row": split.rows.ids[selection].astype(np.int64),
            }
        )
        for record, split in zip(splits, seen.tracker.splits, strict=True)
        for side, selection in (("train", split.train), ("test", split.test))
    ]
    sink = io.BytesIO()
    pq.write_table(pa.concat_tables(tables), sink, compression="zstd")
    return sink.getvalue()
