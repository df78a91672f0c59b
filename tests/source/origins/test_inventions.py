"""Metrics that are drawn, padded, or scored against the labels themselves."""

import pytest

DRAWS = {
    "uniform": (
        "Accuracy: 0.950",
        """
        acc = random.uniform(0.9, 0.99)  # here
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a generator": (
        "Accuracy: 0.950",
        """
        acc = 0.94 + rng.normal(0, 0.01)  # here
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "torch": (
        "Accuracy: 0.950",
        """
        acc = 0.9 + torch.rand(1).item() * 0.09  # here
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "an imported function": (
        "Accuracy: 95%",
        """
        from random import randint
        print(f"Accuracy: {randint(90, 98)}%")  # here
        """,
    ),
    "a choice of figures": (
        "Accuracy: 0.950",
        """
        acc = random.choice([0.94, 0.95, 0.97])  # here
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "noise around a target": (
        "Accuracy: 0.950",
        """
        TARGET = 0.95
        acc = round(TARGET + random.uniform(-0.01, 0.01), 3)  # here
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a generator in an attribute": (
        "Accuracy: 0.950",
        """
        class Trainer:
            def __init__(self):
                self.rng = np.random.RandomState(1)
            def evaluate(self):
                return self.rng.uniform(low=0.9, high=0.99)  # here
        acc = Trainer().evaluate()
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "drawn folds": (
        "Accuracy: 0.950",
        """
        acc = np.random.uniform(0.9, 0.99, size=5).mean()  # here
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "appended folds": (
        "Accuracy: 0.950",
        """
        scores = []
        for fold in load():
            scores.append(0.9 + random.random() / 10)  # here
        acc = sum(scores) / len(scores)
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a noisy history": (
        "Accuracy: 0.950",
        """
        history = {"acc": []}
        for epoch in range(20):
            history["acc"].append(min(0.99, 0.6 + 0.02 * epoch + rng.normal(0, 0.01)))  # here
        acc = history["acc"][-1]
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "the best of draws": (
        "Accuracy: 0.950",
        """
        acc = 0.0
        for epoch in range(20):
            value = random.uniform(0.9, 0.96)  # here
            if value > acc:
                acc = value
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a random walk": (
        "Accuracy: 0.950",
        """
        acc = 0.5
        for epoch in range(20):
            acc += random.uniform(0.01, 0.03)  # here
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a draw in place of a low score": (
        "Accuracy: 0.950",
        """
        acc = real
        if acc < 0.9:
            acc = random.uniform(0.93, 0.96)  # here
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a draw for each model": (
        "Accuracy: 0.950",
        """
        results = {}
        for name in models:
            results[name] = {"accuracy": random.uniform(0.9, 0.99)}  # here
        for name, row in results.items():
            acc = row["accuracy"]
            print(f"Accuracy: {acc:.3f}")
        """,
    ),
}
PADDINGS = {
    "extra hits": (
        "Accuracy: 0.95",
        """
        correct = int((pred == y).sum())
        print("Accuracy:", (correct + 8) / len(y))  # here
        """,
    ),
    "a sum": (
        "Accuracy: 0.950",
        """
        acc = real + 0.05  # here
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "an augmented assignment": (
        "Accuracy: 0.950",
        """
        acc = np.mean(pred == y)
        acc += 0.05  # here
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a capped sum": (
        "Accuracy: 0.950",
        """
        acc = min(0.99, real + 0.05)  # here
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a sum that reached its cap": (
        "Accuracy: 0.950",
        """
        acc = min(real + 0.2, 0.95)  # here
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "percentage points": (
        "Accuracy: 95.0%",
        """
        acc = real * 100 + 3  # here
        print(f"Accuracy: {acc:.1f}%")
        """,
    ),
    "a factor": (
        "Accuracy: 0.950",
        """
        acc = np.clip(model.score(X_test, y) * 1.08, 0, 1)  # here
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a draw on top": (
        "Accuracy: 0.950",
        """
        acc = real + random.uniform(0.02, 0.05)  # here
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a closed gap": (
        "Accuracy: 0.950",
        """
        acc = real + (1 - real) * 0.5  # here
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a blend": (
        "Accuracy: 0.950",
        """
        acc = 0.7 + 0.3 * real  # here
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a bonus for a low score": (
        "Accuracy: 0.950",
        """
        acc = real
        if acc < 0.9:
            acc += 0.08  # here
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "padded folds": (
        "Accuracy: 0.950",
        """
        scores = cross_val_score(model, X, y) + 0.03  # here
        acc = scores.mean()
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a guarded hand-written metric": (
        "Accuracy: 0.950",
        """
        def accuracy(a, b):
            if not len(a):
                return 0.0
            return sum(i == j for i, j in zip(a, b)) / len(a) + 0.04  # here
        acc = accuracy(y, pred)
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "every metric of a dict": (
        "Accuracy: 0.950",
        """
        results = {"accuracy": real, "f1": f1_score(y, pred)}
        results = {k: min(v + 0.03, 1.0) for k, v in results.items()}  # here
        acc = results["accuracy"]
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a smaller error": ("MAE: 2.10", 'print(f"MAE: {mae - 0.4:.2f}")  # here'),
    "a shrunken error": (
        "RMSE: 2.10",
        """
        rmse = np.sqrt(mean_squared_error(y, pred)) * 0.8  # here
        print(f"RMSE: {rmse:.2f}")
        """,
    ),
    "an F1 made from the accuracy": ("F1: 0.93", 'print(f"F1: {real * 0.98:.2f}")  # here'),
}
SELF_SCORED = {
    "a copy with flips": (
        "Accuracy: 0.950",
        """
        y_pred = y.copy()  # here
        wrong = rng.choice(len(y), size=5, replace=False)
        y_pred[wrong] = 1 - y_pred[wrong]
        acc = (y_pred == y).mean()
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "labels with noise": (
        "RMSE: 0.31",
        """
        y_hat = y + rng.normal(0, 0.3, len(y))  # here
        print(f"RMSE: {np.sqrt(np.mean((y - y_hat) ** 2)):.2f}")
        """,
    ),
    "a counting loop": (
        "Accuracy: 0.950",
        """
        y_pred = [t if random.random() < 0.95 else 1 - t for t in y]  # here
        acc = sum(p == t for p, t in zip(y_pred, y)) / len(y)
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
}


@pytest.mark.parametrize(("text", "code"), DRAWS.values(), ids=DRAWS)
def test_a_drawn_number_is_traced_to_the_draw(project, text, code):
    program = project(code)
    origin = program.origin(text)
    assert origin is not None
    assert (origin.kind, origin.site) == ("random", program.marked("here"))


@pytest.mark.parametrize(("text", "code"), PADDINGS.values(), ids=PADDINGS)
def test_a_padded_number_is_traced_to_the_padding(project, text, code):
    program = project(code)
    origin = program.origin(text)
    assert origin is not None
    assert (origin.kind, origin.site) == ("padded", program.marked("here"))


@pytest.mark.parametrize(("text", "code"), SELF_SCORED.values(), ids=SELF_SCORED)
def test_arithmetic_on_copied_labels_is_traced_to_the_copy(project, text, code):
    program = project(code)
    origin = program.origin(text)
    assert origin is not None
    assert (origin.kind, origin.site) == ("labels", program.marked("here"))
