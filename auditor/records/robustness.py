"""A robustness audit: its plan, the result of each specification, and the decision."""

from enum import StrEnum
from typing import Literal

from pydantic import JsonValue

from auditor.records.base import Record

PLAN_FORMAT = 1
BASELINE = "baseline"

Settings = dict[str, JsonValue]
Track = Literal["association", "causal"]
Scope = Literal["pointwise", "whole_path"]
Intervals = Literal["pointwise", "simultaneous"]
Timing = Literal["pre_result_bound", "post_result_exploratory", "unknown"]
Assessment = Literal["passed_declared_checks", "sensitive", "inconclusive", "not_assessed"]
Release = Literal["proceed", "review_required", "stop_ship"]
Action = Literal["none", "stop_ship", "retain_all_results", "label_post_result", "block_claim"]
RunStatus = Literal["completed", "failed", "timed_out", "invalid"]
CheckStatus = Literal["passed", "sensitive", "missing", "error"]
ThreatStatus = Literal["unexamined", "partially_examined", "no_sensitivity_detected", "sensitivity_detected"]
IssueCode = Literal[
    "exact_rerun_failed",
    "required_check_missing",
    "unfavorable_result_retained",
    "post_result_plan_cannot_be_pre_registered",
    "causal_upgrade_forbidden",
    "simultaneous_inference_required",
    "band_coverage_not_shown",
]


class Eligibility(StrEnum):
    """The strongest claim that a result may be used for, from the weakest up. The author declares it."""

    NOT_ELIGIBLE = "not_eligible"
    ASSOCIATIONAL_ONLY = "associational_only"
    CAUSAL_CANDIDATE = "causal_candidate"
    CAUSAL_CONFIRMATORY = "causal_confirmatory"

    def at_most(self, ceiling: "Eligibility") -> "Eligibility":
        return min(self, ceiling, key=list(Eligibility).index)

    @property
    def is_causal(self) -> bool:
        return self.at_most(Eligibility.ASSOCIATIONAL_ONLY) != self


class PlannedClaim(Record):
    eligibility: Eligibility
    scope: Scope
    offered_as: Track


class Source(Record):
    """An input, without its place on the planner's machine."""

    name: str
    label: str  # Such as the file's own name.
    sha256: str


class Specification(Record):
    id: str
    changes: Settings  # Where it differs from the baseline.


class PlannedCheck(Record):
    name: str
    kind: Literal["completion", "choice", "diagnostic"]
    required: bool
    threats: list[str]
    choice: str | None = None  # Of a choice check.
    threshold: str | None = None  # Of a diagnostic: its key in the plan's thresholds,
    fires: Literal["above", "below"] | None = None  # and on which side of that it fires.


class RobustnessPlan(Record):
    """All that is fixed before any result exists."""

    adapter: str
    adapter_version: int
    estimand: Settings
    estimand_title: str
    track: Track
    claim: PlannedClaim
    intervals: Intervals
    options: Settings  # The adapter's own; no alternative can change them.
    sources: list[Source]
    frozen: dict[str, str]  # The SHA-256 of each input that the bundle keeps, by name.
    baseline: Settings
    allowed: list[str]
    alternatives: list[Specification]
    checks: list[PlannedCheck]
    thresholds: dict[str, float | None]
    threats: dict[str, str]  # What each one is, by name.
    timeout: float | None  # Seconds for each specification.
    seen_results: bool
    existing_baseline: str | None  # The SHA-256 of that bundle's manifest.

    def settings_of(self, specification: Specification) -> Settings:
        return self.baseline | specification.changes


class SignedPlan(Record):
    format_version: int
    plan_id: str
    created: str  # ISO 8601, in UTC, by the planner's clock.
    plan: RobustnessPlan
    signature: Settings  # A DSSE envelope around an in-toto statement on the plan and its inputs.


class PlanFile(SignedPlan):
    # Where each source lies, relative to this file. Unsigned, since digests identify them, and never in a bundle.
    locations: dict[str, str] = {}


class Estimate(Record):
    horizon: int = 0
    estimate: float
    std_error: float | None = None
    low: float | None = None  # The pointwise interval.
    high: float | None = None
    band_low: float | None = None  # The simultaneous band.
    band_high: float | None = None
    observations: int | None = None


class SpecificationResult(Record):
    plan_id: str
    specification: str
    settings: Settings
    status: RunStatus
    problem: str | None = None
    started: str
    seconds: float
    estimates: list[Estimate] = []
    evidence: dict[str, str] = {}  # The SHA-256 of each file beside this one.
    result_id: str = ""  # Of all the above.


class Measurement(Record):
    """A diagnostic of the baseline. Without a value, `detail` says what went wrong."""

    check: str
    value: float | None
    detail: str


class BaselineReport(Record):
    measurements: list[Measurement]
    # The SHA-256 of the manifest of a bundle, found at --out, that held this baseline before the plan was made.
    earlier_bundle: str | None = None


class Breach(Record):
    """A threshold that an alternative went past, with the worst value and each horizon at fault."""

    threshold: str
    value: float
    horizons: list[int]


class AlternativeOutcome(Record):
    id: str
    result_id: str
    outcome: Literal["within_thresholds", "unfavorable", "not_compared", "failed", "timed_out", "invalid"]
    breaches: list[Breach] = []


class CheckOutcome(Record):
    name: str
    required: bool
    status: CheckStatus
    value: float | None = None  # Of a diagnostic.
    examined: int = 0  # How many alternatives bear on it,
    unfinished: list[str] = []  # which of them gave no result,
    unfavorable: list[str] = []  # and which made it fire.


class ThreatOutcome(Record):
    name: str
    status: ThreatStatus
    checks: list[str]


class Influence(Record):
    """How far one choice moves the result, at the horizon where it moves it most."""

    choice: str
    estimate_shift: float
    horizon: int
    interval_shift: float | None
    isolated: bool  # False when the plan never changes it alone, so that other choices share in the shift.


class Decision(Record):
    """Holds no prose, so that every later release derives the same record."""

    format_version: int
    plan_id: str
    action: Action
    plan_timing: Timing
    assessment: Assessment
    release: Release
    claim_eligibility: Eligibility
    issue_codes: list[IssueCode]
    exact_rerun: Literal["matched", "failed"]
    baseline_result_id: str
    checks: list[CheckOutcome]
    threats: list[ThreatOutcome]
    alternatives: list[AlternativeOutcome]
    influence: list[Influence]  # The strongest first.
    band_doubt: str | None = None  # With `band_coverage_not_shown`: the adapter's code for the cause.

    @property
    def exit_code(self) -> int:
        return {"proceed": 0, "stop_ship": 1, "review_required": 3}[self.release]
