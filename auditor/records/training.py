"""Every fit of a run, and the files that hold the fitted models."""

from pydantic import JsonValue

from auditor.records.base import Record, Site


class Weights(Record):
    state: str  # A digest of the fitted estimator that survives saving and loading.
    count: int = 0  # How many floating-point values it holds,
    magnitude: float = 0.0  # and the sum of their absolute values.
    trees: str = ""  # A digest of a booster's trees, which expose no arrays.


class Part(Record):
    estimator: str
    from_library: bool = True  # False for a class of the repository's own.
    parameters: dict[str, JsonValue] = {}


class Fit(Record):
    id: str
    estimator: str  # The class that predicts, inside any pipeline or search.
    module: str = ""
    task: str  # "classifier", "regressor", "transformer" and so on.
    parameters: dict[str, JsonValue] = {}
    parts: list[Part] = []  # The pipeline or search with all that it holds, outermost first.
    seed: JsonValue = None
    rows: int | None = None
    features: int | None = None
    classes: int | None = None
    sources: list[str] = []
    weights: Weights | None = None  # None for the fit of one fold.
    group: str | None = None  # The cross-validation or search that it is a fold of.
    workflow: str
    site: Site | None = None


class SavedModel(Record):
    estimator: str
    state: str
    fit: str | None = None  # None when no fit of this run reached that state.
    changed_after_fit: bool = False  # Then `state` is not that of the fit.


class Checkpoint(Record):
    path: str
    sha256: str
    models: list[SavedModel] = []  # Empty for a model file whose saving the probe did not see.
    workflow: str
    site: Site | None = None


class WeightDeltas(Record):
    pass


class RunManifest(Record):
    fits: list[Fit] = []
    checkpoints: list[Checkpoint] = []
