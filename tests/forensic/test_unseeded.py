"""Randomness without a seed is a finding when, and only when, a result depends on it."""

import pytest

from tests.lab import lab_audit, script
from tests.observe.samples import CANCER, DIABETES, NB

LOAD = "X, y = datasets.load_diabetes(return_X_y=True, as_frame=True)"
SPLIT = "X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)"
RIDGE = "model = Ridge().fit(X_train, y_train)"
SCORE = "print(f'Test MAE: {mean_absolute_error(y_test, model.predict(X_test)):.2f}')"
FOREST = "model = RandomForestRegressor(20).fit(X_train, y_train)"


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ([LOAD, "print(X.sample(3))", SPLIT.replace(", random_state=0", ""), RIDGE, SCORE], "train_test_split(X, y)"),
        ([LOAD, "X = X.sample(frac=1)\ny = y[X.index]", SPLIT, RIDGE, SCORE], "frac=1"),
        ([DIABETES, "np.random.rand(3)", FOREST, SCORE], "RandomForestRegressor"),
        ([LOAD, "print('CV R2:', cross_val_score(Ridge(), X, y, cv=KFold(3, shuffle=True)).mean())"], "KFold"),
        ([DIABETES, "import os\nnp.random.seed(os.getpid())", FOREST, SCORE], "getpid"),
    ],
)
def test_the_finding_points_at_the_draw_that_changed_the_result(tmp_path, parts, cause):
    audited = lab_audit(tmp_path, {"run.py": script(*parts)})

    assert cause in audited.finding("unseeded")["source_line"]


def test_a_global_seed_covers_what_follows_and_a_draw_for_show_needs_none(tmp_path):
    parts = [DIABETES, "print(np.random.rand(3), random.random())", "np.random.seed(4)", FOREST, SCORE]

    audited = lab_audit(tmp_path, {"run.py": script(*parts)})

    assert audited.check("unseeded")["status"] == "passed"
    assert {"numpy": 4}.items() <= {
        s["generator"]: s["value"] for s in audited.json("training/randomness.json")["seeds"]
    }.items()


def test_a_claim_is_judged_against_the_spread_of_an_unseeded_result(tmp_path):
    jitter = "model = Ridge(0.05 + np.random.rand() / 10).fit(X_train, y_train)"
    files = {"run.py": script(DIABETES, jitter, SCORE)}
    first = lab_audit(tmp_path / "first", files, "Test MAE: 20.00")
    near = first.json("claim_verdicts.json")["claims"][0]["observed"]

    second = lab_audit(tmp_path / "second", files, f"Test MAE: {near:.0f}")

    assert first.verdicts == ["REFUTED"] and "over 6 runs" in first.claims[0]["reason"]
    assert second.verdicts == ["INCONCLUSIVE"]
    assert len(first.json("reruns/rerun-1/delta.json")["repeats"]) == 5


def test_an_estimator_that_never_uses_its_generator_has_drawn_nothing(tmp_path):
    audited = lab_audit(tmp_path, {"run.py": script(CANCER, NB, "LogisticRegression().fit(X_train, y_train)")})

    assert audited.json("training/randomness.json")["unseeded"] == []
