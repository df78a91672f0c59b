"""The metrics that the auditor can recompute, and the records of recomputing them."""

from typing import NamedTuple


class MetricKind(NamedTuple):
    title: str
    higher_is_better: bool
    bounded: bool  # At most 1, so that a larger number is a percentage.


METRICS = {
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
    "explained_variance": MetricKind("explained variance", True, True),
    "mse": MetricKind("MSE", False, False),
    "rmse": MetricKind("RMSE", False, False),
    "mae": MetricKind("MAE", False, False),
    "median_ae": MetricKind("median absolute error", False, False),
    "max_error": MetricKind("max error", False, False),
    "mape": MetricKind("MAPE", False, False),
    "msle": MetricKind("MSLE", False, False),
    "rmsle": MetricKind("RMSLE", False, False),
}
