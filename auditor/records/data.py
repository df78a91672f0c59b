"""The data that a run read, and how it was split."""

from pydantic import JsonValue

from auditor.records.base import Record, Site


class Column(Record):
    name: str
    dtype: str = ""


class DataSource(Record):
    id: str
    loader: str | None = None  # Such as "pandas.read_csv"; None for a file that other code read.
    path: str | None = None
    # "commit", "input" (--input), "run" (a workflow wrote it), "network", "library", "generated" or "other".
    origin: str
    sha256: str  # Of the file; of the values, where there is no file.
    rows: int | None = None
    columns: int | None = None
    workflow: str
    site: Site | None = None


class Schema(Record):
    source: str
    columns: list[Column] = []


class Schemas(Record):
    schemas: list[Schema] = []


class Split(Record):
    id: str
    sources: list[str] = []
    train_rows: int
    test_rows: int
    seed: JsonValue = None
    shuffled: bool = True
    stratified: bool = False
    workflow: str
    site: Site | None = None


class DatasetManifest(Record):
    sources: list[DataSource] = []
    splits: list[Split] = []
