"""The cross-validations and hyperparameter searches of a run. Their single scores are in cv_results.parquet."""

from typing import Literal

from pydantic import Field, JsonValue

from auditor.records.base import Record, Site

Direction = Literal["maximize", "minimize"]


class TunerTrial(Record):
    """One candidate's try. Its score is the library's own; only a frozen evaluation is recomputed."""

    number: int = Field(ge=0, lt=2**31)
    parameters: dict[str, JsonValue] = {}
    state: Literal["complete", "pruned", "failed"] = "complete"
    score: float | None = None  # The mean over its folds, or the objective's value.
    spread: float | None = None  # Over its folds, as a population standard deviation.
    folds: dict[str, list[float | None]] = {}  # By scoring. The summary keeps them for the best trial.
    round: int | None = Field(default=None, ge=0, lt=2**31)  # In successive halving.


class Tuning(Record):
    """A search, or a plain cross-validation, which has one trial."""

    id: str
    kind: Literal["cross-validation", "search"]
    tool: str  # Such as "cross_validate", "GridSearchCV", "xgboost.cv" or "optuna".
    estimator: str | None = None
    scoring: str | None = None  # What its scores are of.
    direction: Direction = "maximize"
    folds: int = 0  # Of each trial; 0 where the objective is the repository's own.
    trial_count: int = 0
    trials: list[TunerTrial] = []  # Of a very long search, the first and the best.
    best: int | None = None  # The number of the trial that won.
    fit: str | None = None  # The refit with the winning parameters.
    evaluations: list[str] = []  # Those that hold its frozen fold predictions.
    workflow: str
    site: Site | None = None

    @property
    def best_trial(self) -> TunerTrial | None:
        return next((trial for trial in self.trials if trial.number == self.best), None)


class TunerSummary(Record):
    version: int = 1
    tunings: list[Tuning] = []
