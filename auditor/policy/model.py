"""A policy: the numbers and lists by which evidence becomes a score and a gate."""

from datetime import date, datetime
from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from auditor.records.base import Level
from auditor.records.verdict import Category, Severity

CATEGORIES: tuple[Category, ...] = get_args(Category)
UNWAIVABLE = ("isolation", "focus")  # Without these checks, the others cannot be relied on.

Score = Annotated[int, Field(ge=0, le=100, strict=True)]
Share = Annotated[float, Field(ge=0, le=1, strict=True)]
Weight = Annotated[float, Field(ge=0, strict=True)]
Count = Annotated[int, Field(ge=0, strict=True)]
Scanner = Literal["capabilities", "contracts", "dead-code", "duplicates", "forks", "hard-coded", "regions", "style"]


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty")
    return text


def _day(value: object) -> date:
    """pydantic would also read a number, as seconds since 1970."""
    try:
        return datetime.strptime(str(value), "%Y-%m-%d").date()
    except ValueError:
        raise ValueError("give a date as year, month and day, such as 2030-01-31") from None


Name = Annotated[str, AfterValidator(_not_blank)]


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


class PolicyWaiver(_Section):
    rule: Name
    file: Name | None = None
    owner: Name
    reason: Name
    expires: Annotated[date, BeforeValidator(_day)]


class Licences(_Section):
    allowed: list[Name] = Field(min_length=1)  # SPDX ids, or the last part of a classifier.
    exempt: list[Name] = []  # Packages.


class CodeGate(_Section):
    priority: Literal["high", "medium"] = "high"  # And above.
    max_candidates: Count = 0
    scanners: list[Scanner] = []  # Empty for all.


class AllowedIdentity(_Section):
    identity: Name
    issuer: Name


class Requirements(_Section):
    level: Level | None = None  # Without one, any level can pass an audit, and a verifier demands standard.
    hermetic: bool = False
    sandboxes: list[Literal["docker", "nix", "bubblewrap", "unshare"]] | None = Field(None, min_length=1)
    gold_standard: bool = False
    recomputed: bool = False  # No headline may rest on the repository's own scorer.
    max_severity: Literal["major", "minor", "none"] = "major"  # The gravest finding that may stand.
    max_claim_tolerance: Share | None = None
    max_rerun_tolerance: Share | None = None
    licences: Licences | None = None
    code_audit: CodeGate | None = None
    # Only a verifier can check the rest.
    signers: list[AllowedIdentity | Name] | None = Field(None, min_length=1)  # Names in the trust store, or key ids.
    max_age_days: Count | None = None
    independent_rebuilds: Count = 0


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
    severities: dict[Name, Severity] = {}
    require: Requirements = Field(default_factory=Requirements)
    waivers: list[PolicyWaiver] = []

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
