import numpy as np
import pytest
from sklearn import metrics

from auditor.recompute.metrics import recompute
from tests.recompute.samples import by_name, classification, regression


def test_metrics_of_probabilities_equal_scikit_learns_for_every_way_of_averaging():
    frozen = classification(classes=4, shares=[0.5, 0.3, 0.1, 0.1])
    pair, values = (frozen.truth[:, 0], frozen.scores), by_name(recompute(frozen))

    expected = {
        "roc_auc macro": metrics.roc_auc_score(*pair, multi_class="ovr"),
        "roc_auc weighted": metrics.roc_auc_score(*pair, multi_class="ovr", average="weighted"),
        "roc_auc one-vs-one": metrics.roc_auc_score(*pair, multi_class="ovo"),
        "average_precision macro": metrics.average_precision_score(*pair),
        "brier": metrics.brier_score_loss(*pair),
        "log_loss": metrics.log_loss(*pair),
    }
    assert {name: values[name].value for name in expected} == pytest.approx(expected)


def test_a_cross_validation_has_its_mean_its_spread_and_its_pooled_value():
    frozen = regression(rows=50, folds=3)
    errors = [np.mean((frozen.truth - frozen.predicted)[fold::3] ** 2) for fold in range(3)]
    values = by_name(recompute(frozen))

    assert (values["mse"].value, values["mse"].spread) == pytest.approx((np.mean(errors), np.std(errors)))
    assert values["mse"].pooled == pytest.approx(metrics.mean_squared_error(frozen.truth, frozen.predicted))
    assert values["rmse"].value == pytest.approx(np.sqrt(errors).mean())
    assert values["rmse micro"].value == pytest.approx(np.sqrt(np.mean(errors)))


def test_folds_of_one_row_leave_only_the_pooled_r_squared():
    frozen = regression(rows=6, folds=6)
    r2 = by_name(recompute(frozen))["r2"]

    assert (r2.value, r2.folds) == (pytest.approx(metrics.r2_score(frozen.truth, frozen.predicted)), [])
