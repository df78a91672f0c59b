"""The metrics that the auditor can recompute, and the records of recomputing them."""

import re
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from auditor.records.base import Record, Site
from auditor.records.claims import Average, MetricStatement, SplitName, Unread


class MetricKind(NamedTuple):
    title: str
    higher_is_better: bool
    bounded: bool  # At most 1, so that a larger number is a percentage.
    # False where the field computes several things under its name. A number that is not ours may then still be right.
    has_one_definition: bool = True


_NAMED = {
    "accuracy": MetricKind("accuracy", True, True),
    "balanced_accuracy": MetricKind("balanced accuracy", True, True),
    "error_rate": MetricKind("error rate", False, True),
    "precision": MetricKind("precision", True, True),
    "recall": MetricKind("recall", True, True),
    "specificity": MetricKind("specificity", True, True),
    "f1": MetricKind("F1", True, True),
    "mcc": MetricKind("MCC", True, True),
    "kappa": MetricKind("Cohen's kappa", True, True),
    "roc_auc": MetricKind("ROC AUC", True, True),
    "average_precision": MetricKind("average precision", True, True),
    "log_loss": MetricKind("log loss", False, False),
    "brier": MetricKind("Brier score", False, True),
    "r2": MetricKind("R²", True, True),
    "explained_variance": MetricKind("explained variance", True, True, False),  # Also that of components.
    "mse": MetricKind("MSE", False, False),
    "rmse": MetricKind("RMSE", False, False),
    "mae": MetricKind("MAE", False, False),
    "median_ae": MetricKind("median absolute error", False, False),
    "max_error": MetricKind("max error", False, False),
    "mape": MetricKind("MAPE", False, False),
    "msle": MetricKind("MSLE", False, False),
    "rmsle": MetricKind("RMSLE", False, False),
    "quadratic_kappa": MetricKind("quadratic weighted kappa", True, True),
    "hamming_loss": MetricKind("Hamming loss", False, True),
    "loss": MetricKind("loss", False, False, False),  # In a statement alone: the log loss, the MSE or the MAE.
    "adjusted_r2": MetricKind("adjusted R²", True, True, False),  # By the scored rows and the columns that it is given.
    "smape": MetricKind("sMAPE", False, False, False),
    "wape": MetricKind("WAPE", False, False, False),
    "jaccard": MetricKind("Jaccard index", True, True, False),
    "ks": MetricKind("KS statistic", True, True, False),
    "gini": MetricKind("Gini coefficient", True, True, False),
    "c_index": MetricKind("concordance index", True, True, False),
    "mrr": MetricKind("MRR", True, True, False),
    "ndcg": MetricKind("NDCG", True, True, False),
    "ari": MetricKind("adjusted Rand index", True, True, False),
    "nmi": MetricKind("NMI", True, True, False),
    "purity": MetricKind("purity", True, True, False),
    "exact_match": MetricKind("exact match", True, True, False),
    "token_f1": MetricKind("token F1", True, True, False),
    "bleu": MetricKind("BLEU", True, True, False),
    "rouge_1": MetricKind("ROUGE-1", True, True, False),
    "rouge_2": MetricKind("ROUGE-2", True, True, False),
    "rouge_l": MetricKind("ROUGE-L", True, True, False),
    "perplexity": MetricKind("perplexity", False, False, False),
}
PERCENTAGE_ERRORS = ("mape", "smape", "wape")
_WITH_A_NUMBER = {
    "accuracy": "top-{} accuracy",
    "precision": "precision at {}",
    "recall": "recall at {}",
    "mrr": "MRR at {}",
    "ndcg": "NDCG at {}",
    "fbeta": "F{}",
}
_NUMBERED = re.compile(r"(\w+)@([1-9]\d{0,8})|(fbeta)@(\d{1,3}\.\d{1,6})")


class _Metrics(Mapping[str, MetricKind]):
    """A cut-off or a beta is part of the name, as in "precision@10" and "fbeta@0.5". Those are not listed."""

    def __getitem__(self, name: str) -> MetricKind:
        if name in _NAMED:
            return _NAMED[name]
        numbered = _NUMBERED.fullmatch(name or "")
        if not numbered:
            raise KeyError(name)
        family, number = filter(None, numbered.groups())
        return MetricKind(_WITH_A_NUMBER[family].format(number), True, True, has_one_definition=family == "fbeta")

    def __iter__(self) -> Iterator[str]:
        return iter(_NAMED)

    def __len__(self) -> int:
        return len(_NAMED)


METRICS = _Metrics()


def numbered(family: str, number: float) -> str:
    """The name of a metric with this cut-off or beta."""
    name = f"{family}@{number:.9g}"
    return {"accuracy@1": "accuracy", "fbeta@1": "f1"}.get(name, name)


def has_one_definition(metric: str) -> bool:
    return metric not in METRICS or METRICS[metric].has_one_definition


Averaging = Average | Literal["one-vs-one", "samples"]
Task = Literal["classification", "multilabel", "regression", "clustering", "text", "language", "other"]
ModalLayer = Literal["dropout", "batch normalisation"]


class Interval(Record):
    """A 95% percentile bootstrap interval over the rows: what another sample of that size might have given."""

    low: float
    high: float


class PairedTest(Record):
    """One metric of two models on the same rows."""

    rows: int
    first: float
    second: float
    lead: float  # Positive where the first is the better, whichever way the metric runs.
    low: float  # The ends of the lead's 95% bootstrap interval.
    high: float
    p_value: float  # Two-sided.

    @property
    def is_significant(self) -> bool:
        return self.p_value < 0.05


class MetricOptions(Record):
    """The options of a call that change its value. The defaults are scikit-learn's."""

    sample_weight: bool = False  # The weights are in predictions.parquet.
    labels: tuple[int, ...] | None = None  # Positions among the classes.
    zero_division: Literal["0", "1", "nan"] = "0"
    normalize: bool = True
    adjusted: bool = False
    kappa_weights: Literal["linear", "quadratic"] | None = None
    output_weights: tuple[float, ...] | None = None
    variance_weighted: bool = False

    def __str__(self) -> str:
        given = (
            (self.sample_weight, "sample weights"),
            (self.labels is not None, "chosen classes"),
            (self.zero_division != "0", f"zero_division={self.zero_division}"),
            (not self.normalize, "normalize=False"),
            (self.adjusted, "adjusted=True"),
            (self.kappa_weights, f"{self.kappa_weights} weights"),
            (self.output_weights, f"outputs weighted {':'.join(f'{each:g}' for each in self.output_weights or ())}"),
            (self.variance_weighted, "outputs weighted by variance"),
        )
        return " and ".join(words for is_given, words in given if is_given)


# What tells an evaluation's values apart: the metric, its average, its class and its options.
Variant = tuple[str, Averaging | None, str | None, MetricOptions | None]


class MetricValue(Record):
    metric: str
    average: Averaging | None = None
    class_label: str | None = None
    options: MetricOptions | None = None  # None for the defaults. Such values come before all others.
    value: float
    spread: float | None = None  # Over folds, as a population standard deviation.
    folds: list[float] = []
    pooled: float | None = None  # Of all folds' predictions taken together.
    interval: Interval | None = None  # For a held-out set.

    @property
    def variant(self) -> Variant:
        return self.metric, self.average, self.class_label, self.options


class BatchMeans(Record):
    """The plain means of the scores of unequal batches. They are not the metrics of all the rows."""

    batches: int
    smallest: int  # In rows; for a language model, in tokens.
    largest: int
    values: list[MetricValue] = []


class AskedMetric(Record):
    """One that is not standard for the task, or a standard one with a call's options."""

    metric: str
    options: MetricOptions | None = None


class ScorerSpec(Record):
    """All that recomputing one evaluation needs, besides its rows in predictions.parquet."""

    evaluation: str
    task: Task
    classes: list[str] = []  # What the class numbers and the score columns stand for.
    probabilities: bool = False  # Whether the scores are probabilities.
    outputs: int = 1
    positive: Literal[0, 1] = 1  # Of two classes, the one that binary metrics are about.
    asked: list[AskedMetric] = []
    predictors: int | None = None  # How many columns a model of amounts was given.
    version: int = 1  # From 2, the digest of its rows depends neither on their order nor on the classes' names.


class ScorerSpecs(Record):
    scorers: list[ScorerSpec] = []


REPORT_FUNCTIONS = ("classification_report", "precision_recall_fscore_support")
BY_HAND = "the repository's code"  # For a calculation that is no function of its own.
BLEND = "The blend"  # The estimator of a sum of several models' predictions.
HARNESS = "lm-evaluation-harness"


class MetricCall(Record):
    """A call of a library's metric by the repository, or a calculation of its own."""

    function: str
    metric: str | None = None
    average: str | None = None
    value: float | None = None
    evaluation: str | None = None  # None when what it scored was no observed prediction.
    swapped: bool = False  # The predictions were passed as the labels.
    hard_labels: bool = False  # Classes were passed where the metric takes scores.
    by_hand: bool = False
    text: str = ""  # In which the value of one by hand was shown.
    site: Site | None = None

    @property
    def is_report(self) -> bool:
        """Whether it gives several metrics at once."""
        return self.function in REPORT_FUNCTIONS


# A `derivation`: scores that were mapped to others in the same order, by a map that may have been fitted on labels.
CALIBRATED = "calibrated"


class LabelChange(Record):
    """How the amounts that were scored follow from a column of the data."""

    kind: Literal["scaled", "shifted", "curved", "clipped"]  # Times a factor; a z-score; a logarithm; winsorised.
    unit: float | None = None  # For the first two: how many of the data's units make one of theirs.


class Evaluation(Record):
    """One model's predictions for one set of rows."""

    id: str
    estimator: str
    model_seen: bool = True  # False where it is known only from the pair in which it was scored.
    known_by_labels: bool = False  # Its rows could not be traced, but its labels are all those of one loaded table.
    fit: str | None = None  # None for a model that this run did not fit.
    state: str | None = None  # The digest of the weights that predicted.
    step: int | None = None  # For a network: how far its fit had come.
    interim: bool = False  # Made while training went on, on weights that were not kept.
    training_layers: list[ModalLayer] | None = []  # Those that ran in training mode; None where that was hidden.
    carried: bool = False  # Its folds were scored by one network, which went on training from fold to fold.
    batch_means: BatchMeans | None = None
    doubt: str | None = None  # Why its rows cannot be shown to be held out.
    split: SplitName | Literal["mixed", "fold", "unknown"]
    rows: int
    sources: list[str] = []  # The data that they are from.
    rows_digest: str = ""  # Equal for evaluations on the same rows.
    fitted_rows: int = 0  # How many of them the model was fitted on.
    seen_by: list[str] = []  # For a model that this run did not fit: the fits that were given most of these rows.
    whole: bool = True  # False for a part of a split.
    folds: int = 0
    classes: int | None = None
    # Where its labels are from: the data, only the repository's own metric call, or nowhere.
    labels: Literal["data", "script", "none"]
    rescaled_labels: bool = False  # They rise with a loaded column, and are not its values: a logarithm, a z-score.
    label_change: LabelChange | None = None
    derivation: str | None = None  # How the repository turned the model's output into these predictions.
    predictions_sha256: str
    values: list[MetricValue] = []
    baselines: list[MetricValue] = []  # Of always predicting the commonest class, or the mean.
    workflow: str
    repeated_in: list[str] = []  # Later workflows in which an equal model predicted the same rows.
    site: Site | None = None

    @property
    def rests_on_experiments(self) -> bool:
        """Whether row identity cannot show what its model learnt from."""
        return not self.model_seen or self.known_by_labels

    @property
    def is_of_language(self) -> bool:
        """Whether its rows are sequences, and its estimates the likelihoods of their tokens."""
        return any(value.metric == "perplexity" for value in self.values)


class ValueOrigin(Record):
    """How a reported number was made, where that was not from predictions alone."""

    kind: Literal["literal", "random", "padded", "labels"]
    site: Site
    amount: float | None = None  # Of a constant padding.


class ReportedValue(Record):
    """A labelled number that a workflow printed or saved. It is a claim, never evidence."""

    statement: MetricStatement
    workflow: str
    place: str  # "stdout", "stderr", "tracker" or the file.
    text: str
    site: Site | None = None
    explained_by: Literal[
        "recomputation",
        "another-metric",  # A recomputed metric, but not the one on its label.
        "metric-call",  # The result of a metric call that we do not recompute as it was made.
        "estimator",  # A score that the estimator holds, such as out-of-bag accuracy.
        "baseline",
        "other-definition",  # Its name stands for several things, as "loss" does, and it is not ours.
        "nothing",
    ]
    exact: float | None = None  # The float behind its digits.
    evaluations: list[str] = []  # The one that it was computed from; several where that cannot be told.
    equals_metric: str | None = None
    equals_in: str | None = None  # The evaluation whose `equals_metric` it is, where no call gave it.
    call: MetricCall | None = None  # The call that gave it, where no recomputation does.
    origin: ValueOrigin | None = None
    # What it did in the run with perturbed predictions.
    response: Literal["unchanged", "kept-offset", "followed", "moved", "unknown"] | None = None
    perturbed_value: float | None = None
    offset: float | None = None  # From a recomputation, where that stayed the same.
    recomputed: float | None = None  # The nearest recomputation of the metric on its label.


class ModelComparison(Record):
    """A sentence which says that one model beats another, or its nearest rival, and the test of it."""

    site: Site
    better_evaluation: str
    worse_evaluation: str
    metric: str
    test: PairedTest | None = None  # None where the predictions cannot be paired.
    rivals: int = 2  # How many models predicted those rows.
    expected: float | None = None  # For the best of them: its likely score on rows that did not choose it.


class MetricsReport(Record):
    evaluations: list[Evaluation] = []
    calls: list[MetricCall] = []
    reported: list[ReportedValue] = []
    unread: list[Unread] = []  # Logs and files whose numbers are not all in `reported`.
    notes: list[str] = []
    comparisons: list[ModelComparison] = []
