"""The seeds that a run set, and the draws that it made without one."""

from pydantic import JsonValue

from auditor.records.base import Record, Site


class Seed(Record):
    generator: str  # Such as "numpy", "torch" or "train_test_split".
    value: JsonValue
    site: Site | None = None


class Draw(Record):
    generator: str
    what: str  # The call that drew.
    workflow: str
    site: Site | None = None


class Randomness(Record):
    seeds: list[Seed] = []
    unseeded: list[Draw] = []
