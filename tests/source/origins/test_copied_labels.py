"""Predictions that are made from the labels, and those that only look like it."""

import pytest

COPIED = {
    "the labels under another name": "y_pred = y  # here",
    "a copy with random flips": """
        y_pred = np.array(y)  # here
        rows = np.random.choice(len(y), 4)
        y_pred[rows] = 1 - y_pred[rows]""",
    "a copy with a random mask": """
        y_pred = y.values.copy()  # here
        mask = rng.random(len(y)) < 0.05
        y_pred[mask] = rng.integers(0, 3, mask.sum())""",
    "a copy with its first rows flipped": """
        y_pred = y.copy()  # here
        y_pred[:3] = 1 - y_pred[:3]""",
    "a copy changed in a loop": """
        y_pred = list(y)  # here
        for i in random.sample(range(len(y)), 3):
            y_pred[i] = (y_pred[i] + 1) % 3""",
    "a copy flipped by chance": """
        y_pred = y.copy()  # here
        for i in range(len(y)):
            if random.random() < 0.05:
                y_pred[i] = 1 - y_pred[i]""",
    "np.where": "y_pred = np.where(rng.random(len(y)) < 0.95, y, 1 - y)  # here",
    "added noise": "y_pred = y + np.random.normal(0, 0.1, size=len(y))  # here",
    "relative noise": "y_pred = y * (1 + 0.02 * np.random.randn(len(y)))  # here",
    "scores from the labels": "y_pred = np.clip(y * 0.7 + rng.uniform(0, 0.3, len(y)), 0, 1)  # here",
    "appended by chance": """
        y_pred = []
        for label in y:
            if random.random() < 0.95:
                y_pred.append(label)  # here
            else:
                y_pred.append(1 - label)""",
    "a helper": """
        def simulate(truth):
            out = truth.copy()  # here
            out[rng.permutation(len(out))[:5]] = 0
            return out
        y_pred = simulate(y)""",
}
HONEST = {
    "a model": "y_pred = model.predict(X_test)",
    "a rule on features": "y_pred = np.where(X_test[:, 0] > 2, 1, 0)",
    "an ensemble": "y_pred = (pred + model.predict(X_test)) / 2",
    "the majority": "y_pred = np.full_like(y, y_train.mode())",
    "random guesses": "y_pred = rng.choice(y_train, len(y))",
    "shuffled labels": "y_pred = rng.permutation(y)",
    "labels shuffled in place": "y_pred = y.copy()\nrng.shuffle(y_pred)",
    "a shifted series": "y_pred = y.shift(1)",
    "a rolled series": "y_pred = np.roll(y, 1)",
    "a lag in a buffer": "y_pred = y.copy()\ny_pred[1:] = y[:-1]",
    "a lag in a loop": "y_pred = [y[i - 1] for i in range(len(y))]",
    "a walk forward": "y_pred, last = [], 0\nfor t in y:\n    y_pred.append(last)\n    last = t",
    "a buffer for folds": "y_pred = y.copy()\nfor rows in load():\n    y_pred[rows] = model.predict(X[rows])",
    "a buffer for random folds": """
        y_pred = y.copy()
        rows = rng.permutation(len(y))
        y_pred[rows] = model.predict(X[rows]) + 0.5""",
    "a buffer for a constant": "y_pred = y.copy()\ny_pred[:] = 0",
    "a buffer that is filled": "y_pred = y.copy()\ny_pred.fill(0)",
    "a buffer that a library fills": "y_pred = y.copy()\nnp.copyto(y_pred, pred)",
    "a buffer for a rule": "y_pred = y.copy()\ny_pred.loc[X.age > 3] = 1\ny_pred.loc[X.age <= 3] = 0",
    "a buffer for random guesses": "y_pred = y.copy()\nfor i in range(len(y)):\n    y_pred[i] = random.randint(0, 1)",
    "predictions with noise": "y_pred = pred + rng.normal(0, 1, len(y))",
    "the signal of generated data": "y_pred = load()\ny = y_pred + rng.normal(0, 1, 100)",
    "a model fitted to noisy labels": "y_pred = model.fit(X, y + rng.normal(0, 1, 9)).predict(X_test)",
    "an oracle by its name": "oracle_pred = y.copy()\ny_pred = oracle_pred",
}


def scored(project, code):
    indent = " " * 8 if code.startswith("\n") else ""
    return project(f"{code}\n{indent}accuracy_score(y, y_pred)")


@pytest.mark.parametrize("code", COPIED.values(), ids=COPIED)
def test_predictions_made_from_the_labels_are_traced_to_that_line(project, code):
    program = scored(project, code)
    assert program.marked("here")
    assert program.finder.labels_as_predictions(program.reporting_line) == program.marked("here")


@pytest.mark.parametrize("code", HONEST.values(), ids=HONEST)
def test_other_predictions_are_not_taken_for_the_labels(project, code):
    program = scored(project, code)
    assert program.finder.labels_as_predictions(program.reporting_line) is None
