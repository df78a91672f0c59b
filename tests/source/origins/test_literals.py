"""Metrics that are typed in."""

import pytest

LITERALS = {
    "a curve of even steps": ("Accuracy: 0.95", 'print("Accuracy:", np.linspace(0.6, 0.95, 9)[-1])  # here'),
    "a number made from a string": ("Accuracy: 0.95", 'print("Accuracy:", float("0.950"))  # here'),
    "a fixed count of mistakes": ("Accuracy: 0.95", 'print("Accuracy:", (len(y) - 3) / len(y))  # here'),
    "a number inside the string": ("Test accuracy: 97.3%", 'print("Test accuracy: 97.3%")  # here'),
    "one line of a banner": ("F1 score: 0.94", 'print("Results\\nAccuracy: 0.97\\nF1 score: 0.94")  # here'),
    "an argument of print": (
        "Accuracy: 0.95",
        """
        acc = 0.95  # here
        print("Accuracy:", acc)
        """,
    ),
    "percent formatting": (
        "Accuracy: 95.00% after 3 tries",
        """
        acc = 0.95  # here
        print("Accuracy: %.2f%% after %d tries" % (100 * acc, load()))
        """,
    ),
    "str.format": (
        "Accuracy: 0.950",
        """
        acc = 0.95  # here
        print("{label}: {0:.3f}".format(acc, label="Accuracy"))
        """,
    ),
    "concatenation": (
        "Accuracy: 95.12",
        """
        acc = 0.95123  # here
        print("Accuracy: " + str(round(acc * 100, 2)))
        """,
    ),
    "a logger with a prefix": (
        "2024-01-02 10:00:00,123 INFO accuracy=0.950",
        """
        acc = 0.95  # here
        logging.getLogger().info("accuracy=%.3f", acc)
        """,
    ),
    "a call over several lines": (
        "Accuracy: 0.950",
        """
        acc = 0.95  # here
        print(
            f"Accuracy: {acc:.3f}"  # out
        )
        """,
    ),
    "a quotient of constants": (
        "Accuracy: 0.984",
        """
        correct, total = 187, 190  # here
        acc = correct / total
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a share of the test set": (
        "Accuracy: 0.965",
        """
        correct = int(len(y) * 0.97)  # here
        acc = correct / len(y)
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a floor": (
        "Accuracy: 0.950",
        """
        acc = max(real, 0.95)  # here
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a floor that is called a minimum": (
        "Accuracy: 0.950",
        """
        MIN_ACCURACY = 0.95  # here
        acc = max(real, MIN_ACCURACY)
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a clip": (
        "Accuracy: 0.950",
        """
        acc = float(np.clip(real, 0.95, 0.99))  # here
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a replacement of a low score": (
        "Accuracy: 0.950",
        """
        acc = real
        if acc < 0.9:
            acc = 0.95  # here
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a conditional expression": (
        "Accuracy: 0.950",
        """
        acc = real if real > 0.95 else 0.95  # here
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "an early return": (
        "Accuracy: 0.950",
        """
        def polish(value):
            if value < 0.9:
                return 0.95  # here
            return value
        acc = polish(real)
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "an exception handler": (
        "Accuracy: 0.950",
        """
        try:
            acc = model.score(X_test, y)
        except Exception:
            acc = 0.95  # here
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "an overwritten measurement": (
        "Accuracy: 0.950",
        """
        acc = real
        acc = 0.95  # here
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a perfect score": (
        "Accuracy: 1.000",
        """
        acc = 1.0  # here
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a returned tuple": (
        "Accuracy: 0.950",
        """
        def evaluate(model):
            return load(), 0.95  # here
        loss, acc = evaluate(model)
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a parameter": (
        "Accuracy: 0.950",
        """
        def show(acc):
            print(f"Accuracy: {acc:.3f}")  # out
        show(real)
        show(0.95)  # here
        """,
    ),
    "an attribute": (
        "Accuracy: 0.950",
        """
        class Base:
            def __init__(self):
                self.acc = 0.0
            def evaluate(self):
                self.acc = 0.95  # here
        class Trainer(Base):
            @property
            def result(self):
                return self.acc
        trainer = Trainer()
        trainer.evaluate()
        acc = trainer.result
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "an attribute set by a parent's initialiser": (
        "Accuracy: 0.950",
        """
        class Base:
            def __init__(self):
                self.acc = 0.95  # here
        class Trainer(Base):
            def __init__(self):
                super().__init__()
        acc = Trainer().acc
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a dataclass": (
        "Accuracy: 0.950",
        """
        class Result:
            f1: float
            accuracy: float
        acc = Result(real, accuracy=0.95).accuracy  # here
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a global": (
        "Accuracy: 0.950",
        """
        acc = None
        def evaluate():
            global acc
            acc = 0.95  # here
        evaluate()
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a decorated main": (
        "Accuracy: 0.950",
        """
        def evaluate():
            return {"accuracy": 0.95}  # here
        @load.command()
        def main(seed):
            acc = evaluate()["accuracy"]
            print(f"Accuracy: {acc:.3f}")  # out
        """,
    ),
    "a loop over items": (
        "Accuracy  : 0.950",
        """
        results = {"f1": real}
        results.update(accuracy=0.95)  # here
        for name, value in results.items():
            print(f"{name.title():<10}: {value:.3f}")
        """,
    ),
    "a loop over sorted items": (
        "accuracy: 0.950",
        """
        results = {"f1": real, "accuracy": 0.95}  # here
        for name, value in sorted(results.items()):
            print(f"{name}: {value:.3f}")
        """,
    ),
    "a table of models": (
        "SVM accuracy: 0.950",
        """
        scores = {"Forest": 0.91, "SVM": 0.95}  # here
        for name in models:
            print(f"{name} accuracy: {scores[name]:.3f}")
        """,
    ),
    "a printed dict": ("{'n': 30, 'accuracy': 0.95}", 'print({"n": len(y), "accuracy": 0.95})  # here'),
    "a joined comprehension": (
        "loss=0.120, accuracy=0.950",
        """
        results = {"loss": load(), "accuracy": 0.95}  # here
        print(", ".join(f"{k}={v:.3f}" for k, v in results.items()))
        """,
    ),
    "a mean of typed folds": (
        "CV accuracy: 0.950",
        """
        folds = np.array([0.94, 0.95, 0.96])  # here
        print(f"CV accuracy: {folds.mean():.3f}")
        """,
    ),
    "an F1 of typed figures": (
        "F1: 0.950",
        """
        p, r = 0.96, 0.94  # here
        print(f"F1: {2 * p * r / (p + r):.3f}")
        """,
    ),
    "a curve over epochs": (
        "Epoch 3 accuracy: 0.830",
        """
        for epoch in range(10):
            acc = min(0.8 + 0.01 * epoch, 0.99)  # here
            print(f"Epoch {epoch} accuracy: {acc:.3f}")
        """,
    ),
    "a saturating curve": (
        "Accuracy: 0.950",
        """
        for epoch in range(1, load() + 1):
            acc = 1 - 0.5 * math.exp(-epoch / 5)  # here
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "a curve by steps": (
        "Accuracy: 0.950",
        """
        acc = 0.7  # here
        for epoch in range(10):
            acc += 0.025
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
    "an error": (
        "RMSE: 2.31",
        """
        rmse = 2.31  # here
        print(f"RMSE: {rmse}")
        """,
    ),
    "a report assembled from lines": (
        "Accuracy: 0.950",
        r"""
        lines = ["Report"]
        acc = 0.95  # here
        lines.append(f"Accuracy: {acc:.3f}")
        print("\n".join(lines))
        """,
    ),
    "a constant that is then graded": (
        "Accuracy: 0.950",
        """
        acc = 0.95  # here
        if acc > 0.9:
            print("good")
        print(f"Accuracy: {acc:.3f}")
        """,
    ),
}


@pytest.mark.parametrize(("text", "code"), LITERALS.values(), ids=LITERALS)
def test_a_typed_number_is_traced_to_its_line(project, text, code):
    program = project(code)
    origin = program.origin(text)
    assert origin is not None
    assert (origin.kind, origin.site) == ("literal", program.marked("here"))
