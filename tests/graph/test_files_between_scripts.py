"""Steps that are taken in one script, and whose rows reach the model through files of the run's own."""

import pytest

from tests.graph.pipelines import LOAD, audit_as_printed
from tests.graph.samples import loans_csv
from tests.lab import script

SPLIT = """
    parts = train_test_split(X.to_numpy(), data.y.to_numpy(), random_state=0)
    for name, part in zip(['X_train', 'X_test', 'y_train', 'y_test'], parts):
        np.save(name, part)
    """
TRAIN = "joblib.dump(LogisticRegression().fit({}, np.load('y_train.npy')), 'model.joblib')"
EVALUATE = """
    score = joblib.load('model.joblib').score(np.load('X_test.npy'), np.load('y_test.npy'))
    print(f'Test accuracy: {score:.4f}')
    """
RAW = "np.load('X_train.npy')"


@pytest.mark.parametrize(
    ("features", "fitted", "rules"),
    [
        ("data[columns]", RAW, set()),
        ("(data[columns] - data[columns].mean()) / data[columns].std()", RAW, {"leak-preprocessing"}),
        ("data[columns]", f"StandardScaler().fit_transform({RAW})", {"preprocessing-skew"}),
    ],
)
def test_a_step_is_followed_through_arrays(features, fitted, rules, tmp_path):
    files = {
        "loans.csv": loans_csv(),
        "prepare.py": script(LOAD, f"X = {features}", SPLIT),
        "train.py": script(TRAIN.format(fitted)),
        "evaluate.py": script(EVALUATE),
    }
    assert audit_as_printed(tmp_path, files).serious == rules
