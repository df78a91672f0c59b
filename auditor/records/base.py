from enum import StrEnum
from typing import Literal

from pydantic import BaseModel, ConfigDict

Focus = Literal["data", "training", "metrics"]


class Record(BaseModel):
    """Immutable. Unknown keys are ignored, so a later release may add keys within a format version."""

    model_config = ConfigDict(frozen=True, extra="ignore", defer_build=True, ser_json_inf_nan="strings")


class Level(StrEnum):
    QUICK = "quick"
    STANDARD = "standard"
    FORENSIC = "forensic"

    def reaches(self, other: "Level") -> bool:
        order = list(Level)
        return order.index(self) >= order.index(other)


class Site(Record):
    """A place in the audited repository, with the line's text so that reports need no checkout."""

    file: str
    line: int | None = None
    cell: int | None = None  # In a notebook: the cell, from 1. `line` then counts within the cell.
    text: str = ""

    def __str__(self) -> str:
        cell = f":cell {self.cell}" if self.cell else ""
        return f"{self.file}{cell}:{self.line}" if self.line else f"{self.file}{cell}"
