"""A policy: the numbers and lists by which evidence becomes a score and a gate."""

from typing import Annotated, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from auditor.records.base import Level
from auditor.records.verdict import Category

CATEGORIES: tuple[Category, ...] = get_args(Category)

Score = Annotated[int, Field(ge=0, le=100, strict=True)]
Share = Annotated[float, Field(ge=0, le=1, strict=True)]
Weight = Annotated[float, Field(ge=0, strict=True)]
Name = Annotated[str, Field(min_length=1)]


class _Section(BaseModel):
    """A misspelt key must not quietly weaken a policy."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Thresholds(_Section):
    passing: Score = Field(alias="pass")
    conditional: Score

    @model_validator(mode="after")
    def _are_in_order(self) -> Self:
        if self.conditional > self.passing:
            raise ValueError("conditional is above pass")
        return self


class Penalties(_Section):
    critical: Share
    major: Share
    minor: Share

    @model_validator(mode="after")
    def _are_in_order(self) -> Self:
        if not self.critical >= self.major >= self.minor:
            raise ValueError("a graver finding must cost at least as much as a lesser one")
        return self


class Band(_Section):
    name: Name
    min_score: Score
    min_level: Level = Level.QUICK
    needs_gold_standard: bool = False


class Policy(_Section):
    version: Literal[1]
    name: Name
    weights: dict[Category, Weight]
    thresholds: Thresholds
    penalties: Penalties
    tolerance_ceiling: Share
    bands: list[Band]
    minimal_standard: list[Name]
    gold_standard: list[Name]  # Beyond the minimal standard.

    @field_validator("weights")
    @classmethod
    def _cover_every_category(cls, weights: dict[Category, float]) -> dict[Category, float]:
        if absent := [category for category in CATEGORIES if category not in weights]:
            raise ValueError(f"no weight for {', '.join(absent)}")
        if not any(weights.values()):
            raise ValueError("every weight is 0")
        return weights

    @field_validator("bands")
    @classmethod
    def _hold_every_audit(cls, bands: list[Band]) -> list[Band]:
        if not bands or bands[0] != Band(name=bands[0].name, min_score=0):
            raise ValueError("the first band must start at 0 and need nothing")
        scores = [band.min_score for band in bands]
        if scores != sorted(set(scores)):
            raise ValueError("each band must start above the one before")
        return bands
