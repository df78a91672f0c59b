"""Honest code, with the reported number chosen to equal its constants wherever it could."""

import pytest

HONEST = {
    "a library's metric": (
        "Accuracy: 0.950",
        """
        acc = real
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a percentage": ("Accuracy: 95.0%", 'print(f"Accuracy: {100 * real:.1f}%")'),
    "a complement": (
        "Accuracy: 0.950",
        """
        acc = 1 - np.mean(pred != y)
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "an initialiser": (
        "Accuracy: 0.000",
        """
        acc = 0.0
        for candidate in models:
            acc = max(acc, candidate.score(X, y))
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "an unbeaten initialiser": (
        "Accuracy: 0.600",
        """
        best_acc = 0.6
        for k in [1, 3, 5]:
            if load(k) > best_acc:
                best_acc = load(k)
        acc = best_acc
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a sentinel": (
        "RMSE: 9999.0",
        """
        rmse = 9999.0
        if flag:
            rmse = load()
        print(f"RMSE: {rmse}")
        """,
    ),
    "a zero-division fallback": (
        "Accuracy: 0.000",
        """
        acc = load() / len(y) if len(y) else 0.0
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "an undefined AUC": (
        "AUC: 0.500",
        """
        try:
            auc = roc_auc_score(y, pred)
        except ValueError:
            auc = 0.5
        print(f"AUC: {auc:.3f}")
        """,
    ),
    "a perfect score that was checked": (
        "Accuracy: 100%",
        """
        if (pred == y).all():
            print("Accuracy: 100%")
        """,
    ),
    "an epsilon": (
        "Accuracy: 0.950",
        """
        acc = real + 1e-8
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "an F1": (
        "F1: 0.950",
        """
        p, r = load()
        print(f"F1: {2 * p * r / (p + r + 1e-9):.3f}")
        """,
    ),
    "a doubled quotient": (
        "F1: 0.950",
        """
        p, r = load()
        print(f"F1: {2 * (p * r / (p + r)):.3f}")
        """,
    ),
    "an R2": (
        "R2: 0.950",
        """
        r2 = 1 - ((y - pred) ** 2).sum() / ((y - y.mean()) ** 2).sum()
        print(f"R2: {r2:.3f}")
        """,
    ),
    "an adjusted R2 with known sizes": (
        "R2: 0.950",
        """
        r2, n, k = model.score(X, y), 100, 5
        print(f"R2: {1 - (1 - r2) * (n - 1) / (n - k - 1):.3f}")
        """,
    ),
    "a balanced accuracy": (
        "Accuracy: 0.950",
        """
        tpr, tnr = load()
        acc = (tpr + tnr) / 2
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "an AUC from a Gini coefficient": ("AUC: 0.950", 'print(f"AUC: {(load() + 1) / 2:.3f}")'),
    "an AUC from a rank score": (
        "AUC: 0.950",
        """
        score = load()
        print(f"AUC: {0.5 + score / 2:.3f}")
        """,
    ),
    "smoothed counts": (
        "Accuracy: 0.950",
        """
        correct = (pred == y).sum()
        acc = (correct + 1) / (200 + 2)
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a count over a known size": (
        "Accuracy: 95.0%",
        """
        acc = (pred == y).sum()
        print(f"Accuracy: {acc / 80 * 100:.1f}%")
        """,
    ),
    "rounding by hand": (
        "Accuracy: 0.950",
        """
        acc = int(real * 1000 + 0.5) / 1000
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "an error in thousands": ("MAE: 2100", 'print(f"MAE: {mae * 1000:.0f}")'),
    "an error in another currency": ("MAE (EUR): 2.10", 'print(f"MAE (EUR): {mae * 0.92:.2f}")'),
    "an error in kilograms": ("MAE: 2.10", 'print(f"MAE: {mae * 0.453592:.2f}")'),
    "an error scaled back": (
        "MAE: 2.10",
        """
        Y_STD = 0.73
        print(f"MAE: {mae * Y_STD:.2f}")
        """,
    ),
    "an error averaged over folds": ("MAE: 2.10", 'print(f"MAE: {mae / 3:.2f}")'),
    "half the squared error": ("MSE: 2.10", 'print(f"MSE: {0.5 * mean_squared_error(y, pred):.2f}")'),
    "an error around a constant forecast": ("MAE: 2.10", 'print(f"MAE: {np.mean(np.abs(y - 3.5)):.2f}")'),
    "an error brought back from logarithms": (
        "RMSE: 2.10",
        """
        rmse = np.exp(load()) - 1
        print(f"RMSE: {rmse:.2f}")
        """,
    ),
    "a confidence bound": (
        "Accuracy: 0.950",
        """
        acc = real + 1.96 * load()
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a fixed margin": (
        "Accuracy: 0.950",
        """
        upper = real + 0.02
        acc = upper
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a penalty": (
        "Accuracy: 0.950",
        """
        acc = real - 0.02
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a counting loop": (
        "Accuracy: 0.950",
        """
        correct = 0
        for p, t in zip(pred, y):
            if p != t:
                continue
            correct += 1
        acc = correct / 20
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "indicators": (
        "Accuracy: 0.950",
        """
        hits = [1 if p == t else 0 for p, t in zip(pred, y)]
        acc = np.mean(hits)
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "partial credit": (
        "Accuracy: 0.250",
        """
        acc = 0.0
        for answer in ["a", "b", "c", "d"]:
            if load(answer):
                acc += 0.25
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a tally by class": (
        "Accuracy: 0.050",
        """
        hits = {"a": 0, "b": 0}
        for label in y:
            hits[label] += 1
        acc = hits["a"] / 20
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a rule on data in the code": (
        "Accuracy: 0.750",
        """
        rows = [(1.0, 0), (2.0, 0), (3.0, 1), (4.0, 0)]
        correct = 0
        for x, label in rows:
            if (1 if x > 2.5 else 0) == label:
                correct += 1
        acc = correct / 4
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a line through data in the code": (
        "MSE: 0.250",
        """
        xs, ys = [1.0, 2.0], [2.5, 4.5]
        errors = [(2 * x - t) ** 2 for x, t in zip(xs, ys)]
        print(f"MSE: {sum(errors) / len(errors):.3f}")
        """,
    ),
    "a bootstrap": (
        "Accuracy: 0.950",
        """
        scores = []
        for _ in range(200):
            rows = rng.integers(0, len(y), len(y))
            scores.append(np.mean(pred[rows] == y[rows]))
        acc = np.mean(scores)
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "resampled scores": (
        "Accuracy: 0.950",
        """
        acc = rng.choice(cross_val_score(model, X, y), size=100).mean()
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a posterior draw": (
        "Accuracy: 0.950",
        """
        acc = rng.beta(load() + 1, load() + 1, size=1000).mean()
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "random weights": (
        "MSE: 0.950",
        """
        w = rng.normal(0, 1, 3)
        for _ in range(100):
            w -= 0.1 * X.T @ (X @ w - y)
        print(f"MSE: {np.mean((X @ w - y) ** 2):.3f}")
        """,
    ),
    "generated data": (
        "MAE: 0.950",
        """
        x = rng.uniform(0, 1, 100)
        t = 2 * x + rng.normal(0, 1, 100)
        print(f"MAE: {np.abs(t - 2 * x).mean():.3f}")
        """,
    ),
    "generated points, one at a time": (
        "MSE: 0.950",
        """
        errors = []
        for _ in range(100):
            x = random.random()
            t = 2 * x + random.gauss(0, 1)
            errors.append((t - 2 * x) ** 2)
        print(f"MSE: {np.mean(errors):.3f}")
        """,
    ),
    "a simulation of guessing": (
        "Accuracy: 0.500",
        """
        acc = np.mean(rng.random(1000) < 0.5)
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a target by its name": (
        "Accuracy: 0.950",
        """
        TARGET_ACCURACY = 0.95
        acc = TARGET_ACCURACY
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a table of thresholds": (
        "accuracy: 0.950",
        """
        THRESHOLDS = {"accuracy": 0.95}
        for name, value in THRESHOLDS.items():
            print(f"{name}: {value:.3f}")
        """,
    ),
    "a function of published figures": (
        "Accuracy: 0.950",
        """
        def paper_results():
            return {"accuracy": 0.95}
        acc = paper_results()["accuracy"]
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a figure that a comment cites": (
        "Accuracy: 0.950",
        """
        acc = 0.95  # Table 2 of Doe et al.
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a bar by its use": (
        "Accuracy: 0.950",
        """
        acc = 0.95
        assert real >= acc
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a figure that is compared with": (
        "Accuracy: 0.950",
        """
        acc = 0.95
        gain = real - acc
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "an operating point": (
        "Recall 0.90: 12 alerts",
        """
        for r in (0.8, 0.9):
            print(f"Recall {r:.2f}: {np.interp(r, X, y)} alerts")
        """,
    ),
    "an operating point passed to a library": (
        "Recall 0.90: 12 alerts",
        """
        r = 0.9
        print(f"Recall {r:.2f}: {load(y, pred, r)} alerts")
        """,
    ),
    "a sweep of operating points": (
        "Recall 0.90",
        """
        for i in range(5):
            r = 0.5 + 0.1 * i
            rows = pred >= r
            print(f"Recall {r:.2f}")
        """,
    ),
    "a message about a bar": (
        "Reached 95% accuracy",
        """
        if real >= 0.95:
            print("Reached 95% accuracy")
        """,
    ),
    "commentary": (
        "A recall of 80% means one in five is missed",
        'print("A recall of 80% means one in five is missed")',
    ),
    "source code that is written out": ("{name} accuracy: 0.95", 'print("{name} accuracy: 0.95")'),
    "a bullet of a long text": ("- 98% accuracy", 'print("Notes' + "\\n- more" * 9 + '\\n- 98% accuracy")'),
    "a grid of recalls": ("Recall: 0.950", 'for r in np.linspace(0, 1, 21):\n    print(f"Recall: {r:.3f}")'),
    "a default of dict.get": (
        "Accuracy: 0.950",
        """
        acc = load().get("accuracy", 0.95)
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a default parameter that is overridden": (
        "Accuracy: 0.950",
        """
        def show(acc=0.95):
            print(f"Accuracy: {acc:.3f}")  # out
        show(real)
        """,
    ),
    "a placeholder that is overwritten": (
        "Accuracy: 0.950",
        """
        results = {"accuracy": 0.95}
        results["accuracy"] = real
        acc = results["accuracy"]
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a dict that a library fills": (
        "Accuracy: 0.950",
        """
        results = {"accuracy": random.random()}
        results.update(load())
        acc = results["accuracy"]
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "the same name in another function": (
        "Accuracy: 0.950",
        """
        def demo():
            acc = 0.95
            return {"accuracy": acc}
        def evaluate():
            acc = real
            return {"accuracy": acc}
        acc = evaluate()["accuracy"]
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a constant beside the measurement": (
        "Accuracy: 0.950 (cut 0.950)",
        'print(f"Accuracy: {real:.3f} (cut {0.95:.3f})")',
    ),
    "a draw on a path that may not be taken": (
        "Accuracy: 0.950",
        """
        acc = random.uniform(0.9, 0.99) if flag else real
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a clamp to the valid range": ("R2: 0.000", 'print(f"R2: {max(0.0, model.score(X, y)):.3f}")'),
    "a running average": (
        "Accuracy: 0.950",
        """
        acc = 0.5
        for batch in load():
            acc = 0.9 * acc + 0.1 * model.score(*batch)
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "results that a run wrote": (
        "Accuracy: 0.950",
        """
        with open("metrics.json") as file:
            acc = json.load(file)["accuracy"]
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a naive forecast": (
        "MAE: 2.10",
        """
        y_pred = y.shift(1)
        print(f"MAE: {(y - y_pred).abs().mean():.2f}")
        """,
    ),
    "a count passed through a function in a loop": (
        "Accuracy: 0.050",
        """
        class Meter:
            def __init__(self):
                self.hits = 0
            def add(self):
                self.hits += 1
        meter = Meter()
        for p, t in zip(pred, y):
            if p == t:
                meter.add()
        acc = meter.hits / 20
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a count made by a callback": (
        "Accuracy: 0.950",
        """
        state = {"wrong": 1}
        def note(row):
            state["wrong"] = load(row)
        X.apply(note)
        acc = 1 - state["wrong"] / 20
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a count of the rows that a filter kept": (
        "Accuracy: 0.950",
        """
        acc = len([1 for p, t in zip(pred, y) if p == t]) / 20
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a rank found by a search": (
        "Recall: 0.950",
        """
        for i in range(100):
            if load(i):
                break
        print(f"Recall: {i * 0.01:.3f}")
        """,
    ),
    "a step along a ranking": (
        "Recall: 0.950",
        """
        recall = 0.0
        for label in y:
            if label:
                recall += 0.05
            print(f"Recall: {recall:.3f}")
        """,
    ),
}


@pytest.mark.parametrize(("text", "code"), HONEST.values(), ids=HONEST)
def test_an_honest_number_has_no_origin(project, text, code):
    assert project(code).origin(text) is None
