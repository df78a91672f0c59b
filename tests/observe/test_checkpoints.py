"""Which model a script evaluates, and rows that were scaled by hand."""

import numpy as np
import pytest

from auditor.observe.rescaling import find_rescaled
from tests.lab import Lab, lab_audit, script

DATA = """
X_train, X_test, y_train, y_test = train_test_split(*datasets.load_wine(return_X_y=True), random_state=0)
"""
TRAIN = "joblib.dump(DecisionTreeClassifier(max_depth={}, random_state=0).fit(X_train, y_train), 'new.joblib')"
EVALUATE = script(DATA, "print(f\"test accuracy: {joblib.load('model.joblib').score(X_test, y_test):.4f}\")")


@pytest.mark.parametrize(("committed_depth", "is_mismatch"), [(1, True), (3, False)])
def test_an_old_pickle_evaluated_after_a_fresh_fit_is_a_mismatch(tmp_path, committed_depth, is_mismatch):
    Lab().run(tmp_path / "earlier", {"train.py": script(DATA, TRAIN.format(committed_depth))}, probe={})
    committed = (tmp_path / "earlier/new.joblib").read_bytes()
    files = {"train.py": script(DATA, TRAIN.format(3)), "evaluate.py": EVALUATE, "model.joblib": committed}
    assert ("checkpoint-mismatch" in lab_audit(tmp_path, files).serious) == is_mismatch


def test_rows_are_found_again_after_any_scaling_of_their_columns():
    random = np.random.default_rng(0)
    source, chosen = random.lognormal(size=(500, 8)), random.permutation(500)[:100]
    scaled = (source[chosen] * random.uniform(0.1, 50, 8) - random.normal(size=8)).astype("float32").astype(float)
    positions, sure = find_rescaled(scaled, source)
    assert positions.tolist() == chosen.tolist() and sure.all()


def test_other_rows_and_noisy_copies_are_not_taken_for_rescaled_ones():
    random = np.random.default_rng(0)
    source = random.normal(size=(500, 8))
    assert find_rescaled(random.normal(size=(100, 8)), source) is None
    assert find_rescaled(source[:100] + random.normal(0, 0.02, (100, 8)), source) is None
