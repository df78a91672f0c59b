"""Results of models that the probe does not know are decided from their pairs, and by experiment."""

import io
import json
import pickle
import random
from textwrap import indent

import numpy as np
import pandas as pd
import pytest

from tests.graph.by_hand import LOADS, MODELS, PLAIN_PYTHON, REPORTS, SCALING, SCORES, SPLITS, table
from tests.lab import Lab, lab_audit, script

pytestmark = pytest.mark.slow

PARTS = (LOADS, SPLITS, MODELS, SCORES, REPORTS)
PRINT = REPORTS["an f-string"]


def written(load="numpy", split="a function", model="inline", score="whole", report="an f-string", before=""):
    return script(LOADS[load], SPLITS[split], SCALING, before, MODELS[model], SCORES[score], REPORTS[report])


def audit(folder, program, says="Test accuracy: {:.3f}", change=0.0, files=None):
    files = {**table(), **(files or {})}
    result = float(Lab().run(folder / "bare", {**files, "run.py": program + "print(float(result))\n"}).split()[-1])
    return lab_audit(folder, {**files, "run.py": program}, says.format(result + change))


def result_of(audited):
    (claim,) = [claim for claim in audited.claims if claim["claim_type"] == "metrics"]
    return claim


@pytest.mark.parametrize("turn", range(6))
def test_an_honest_experiment_is_verified_however_it_is_written(turn, tmp_path):
    """Six turns meet every way of each part."""
    orders = [random.Random(seed).sample(sorted(part), len(part)) for seed, part in enumerate(PARTS)]

    audited = audit(tmp_path, written(*(order[turn % len(order)] for order in orders)))

    assert (result_of(audited)["verdict"], audited.serious) == ("VERIFIED", set())
    responses = {e["varied"]: e["response"] for e in audited.json("reruns/rerun-1/experiments.json")["influences"]}
    assert responses == {"labels": "stayed", "training": "learnt", "choice": "stayed", "features": "stayed"}


@pytest.mark.parametrize("seed", range(3))
def test_a_changed_claim_is_refuted(seed, tmp_path):
    chosen = [random.Random(f"{seed}{place}").choice(sorted(part)) for place, part in enumerate(PARTS)]

    assert result_of(audit(tmp_path, written(*chosen), change=0.05))["verdict"] == "REFUTED"


def test_columns_that_were_never_scored_by_that_metric_refute_nothing(tmp_path):
    result = result_of(audit(tmp_path, written(), "The F1 is {:.3f}.", change=0.15))

    assert (result["verdict"], result["why"]) == ("INCONCLUSIVE", "not-reported")


def test_plain_python_needs_no_numpy(tmp_path):
    audited = audit(tmp_path, PLAIN_PYTHON)

    assert result_of(audited)["verdict"] == "VERIFIED"
    assert {audited.check(name)["status"] for name in ("eval-on-train", "leak-overlap", "dead-training")} == {"passed"}
    assert [audited.check(name)["status"] for name in ("model-card", "fold-evidence")] == ["passed", "not_applicable"]
    assert audited.check("preprocessing-skew")["status"] == "skipped"


def test_a_committed_file_that_the_run_writes_anew_is_not_changed_for_an_experiment(tmp_path):
    rows = table()["data/classes.csv"]
    files = {"data/all.txt": rows, "data/classes.csv": "\n".join(rows.splitlines()[:50])}
    files["make.py"] = "open('data/classes.csv', 'w').write(open('data/all.txt').read())\n"
    result = result_of(audit(tmp_path, PLAIN_PYTHON, files=files))

    assert result["why"] == "not-held-out" and "data/classes.csv is made by the run" in result["reason"]


@pytest.mark.parametrize(("saved", "status"), [("w", "passed"), ("np.ones(4)", "skipped")])
def test_a_model_file_comes_from_this_run_if_it_changes_with_the_training_labels(saved, status, tmp_path):
    audited = audit(tmp_path, written() + f"pickle.dump({saved}, open('model.pkl', 'wb'))\n")
    assert audited.check("checkpoint-lineage")["status"] == status


def test_a_scaler_that_saw_the_test_rows_is_found_at_its_line(tmp_path):
    scaled = "X = (X - X.mean(0)) / X.std(0)"
    program = script(LOADS["numpy"], scaled, SPLITS["a function"], MODELS["inline"], SCORES["whole"], PRINT)

    audited = audit(tmp_path, program)

    assert result_of(audited)["verdict"] == "VERIFIED"
    assert audited.finding("leak-preprocessing")["source_line"] == scaled


@pytest.mark.parametrize("model", ["inline", "a class"])
def test_a_model_that_learns_from_the_test_rows_is_found(model, tmp_path):
    audited = audit(tmp_path, written(model=model, before="X_train, y_train = (X - mean) / deviation, y"))

    assert result_of(audited)["verdict"] == "INCONCLUSIVE"
    assert audited.finding("eval-on-train")["basis"] == "experiment"


UNSHOWN = {
    "weights that were typed in": "predicted = (X_test @ np.array([1.2, -1, 0.7, 0]) > 0).astype(int)",
    "predictions that are corrected": MODELS["inline"] + "\npredicted = np.r_[y_test[:20], predicted[20:]]",
    "a threshold from the test rows": MODELS["inline"]
    + "\ncut = max(np.linspace(-1, 1, 21), key=lambda t: np.mean((X_test @ w > t) == y_test))"
    "\npredicted = (X_test @ w > cut).astype(int)",
    "weights that are only touched up": MODELS["inline"]
    .replace("np.zeros(4)", "np.array([9.0, -8, 6, 0])")
    .replace("100", "2"),
    "the first of the test rows": MODELS["inline"].replace("X_test @", "X_test[:20] @") + "\ny_test = y_test[:20]",
    "the rows that are easy": MODELS["inline"]
    + "\neasy = np.abs(X_test @ w) > 0.8\nmodel = lambda rows: (rows @ w > 0).astype(int)"
    "\npredicted, y_test = model(X_test)[easy], y_test[easy]",
}


@pytest.mark.parametrize("kind", UNSHOWN)
def test_what_is_not_shown_to_be_held_out_is_not_verified(kind, tmp_path):
    program = script(LOADS["numpy"], SPLITS["a function"], SCALING, UNSHOWN[kind], SCORES["whole"], PRINT)

    result = result_of(audit(tmp_path, program))

    assert result["verdict"] == "INCONCLUSIVE"
    assert {result["links"]["held_out"], result["links"]["whole"]} != {"shown"}


FITTED = "model = GaussianNB().fit(X_train, y_train)"
COUNTED = "right = 0\nfor row in range({0}):\n    right += {1}\nresult = right / len(range({0}))"
PARTLY_SCORED = {
    "a loop that breaks": PLAIN_PYTHON.replace("x, label in test:", "n, (x, label) in enumerate(rows[100:], 1):")
    .replace("rows[:170], rows[170:]", "rows[:100], rows[100:]")
    .replace("result = right / len(test)", "    if n == 20:\n        break\nresult = right / n"),
    "a loop over a slice": PLAIN_PYTHON.replace("in test:", "in test[:20]:").replace("len(test)", "20"),
    "a short range": written().replace(SCORES["whole"], COUNTED.format(20, "predicted[row] == y_test[row]")),
    "rows of the file": script(
        LOADS["numpy"],
        "w = (X[:180] - X[:180].mean(0)).T @ y[:180] / X[:180].var(0)",
        COUNTED.format("180, 210", "int((X[row] - X[:180].mean(0)) @ w > 0) == y[row]"),
        PRINT,
    ),
    "a library's score": script(
        LOADS["numpy"], SPLITS["a function"], FITTED, "result = model.score(X_test[:20], y_test[:20])", PRINT
    ),
}


@pytest.mark.parametrize("way", PARTLY_SCORED)
def test_a_score_of_the_first_test_rows_is_not_the_result(way, tmp_path):
    result = result_of(audit(tmp_path, PARTLY_SCORED[way]))

    assert (result["verdict"], result["links"]["whole"]) == ("INCONCLUSIVE", "broken")


def test_copies_in_the_file_are_found_without_a_fit(tmp_path):
    header, *rows = table()["data/classes.csv"].splitlines(keepends=True)
    files = {"data/classes.csv": "".join([header, *rows[:180], *rows[:60]])}
    nearest = "predicted = y_train[((X_test[:, None] - X_train) ** 2).sum(2).argmin(1)]"

    audited = audit(tmp_path, script(LOADS["csv"], SPLITS["slices"], nearest, SCORES["whole"], PRINT), files=files)

    assert result_of(audited)["verdict"] == "INCONCLUSIVE"
    assert "leak-overlap" in audited.serious


BY_CLASS = """
    draw = np.random.default_rng(0)
    test = np.concatenate([draw.permutation(np.flatnonzero(y == c))[:30] for c in (0, 1)])
    train = np.setdiff1d(np.arange(len(y)), test)
    X_train, X_test, y_train, y_test = X[train], X[test], y[train], y[test]
"""
CHOOSE = """
    strength = np.array([abs(np.corrcoef(column, y{side})[0, 1]) for column in X{side}.T])
    X_train, X_test = X_train * ({kept}), X_test * ({kept})
"""
BEST, STRONG = "strength > strength.min()", "strength > 0.15"
SCALE_ALL = "X_train, X_test = ((each - X.mean(0)) / X.std(0) for each in (X_train, X_test))"
# The split, what is done before the model, and whether the result is held out.
STEPS = {
    "the best features of the training rows": ("a function", [SCALING, CHOOSE.format(side="_train", kept=BEST)], True),
    "the best features of all rows": ("a function", [SCALING, CHOOSE.format(side="", kept=BEST)], False),
    "the strong features of all rows": ("slices", [SCALING, CHOOSE.format(side="", kept=STRONG)], False),
    "by class, and scaled on all rows": (BY_CLASS, [SCALE_ALL], True),
    "by class, and the best features of all rows": (BY_CLASS, [SCALING, CHOOSE.format(side="", kept=BEST)], False),
    "by class, and a label in a feature": (BY_CLASS, [SCALING, "X_test[:, 0] += y_test"], False),
    "by class, and fitted on all rows": (BY_CLASS, [SCALING, "X_train, y_train = (X - mean) / deviation, y"], False),
}


@pytest.mark.parametrize("kind", STEPS)
def test_a_result_is_verified_only_if_no_step_saw_the_test_labels(kind, tmp_path):
    split, steps, is_held_out = STEPS[kind]
    program = script(LOADS["csv"], SPLITS.get(split, split), *steps, MODELS["inline"], SCORES["whole"], PRINT)
    result = result_of(audit(tmp_path, program))
    assert (result["verdict"] == "VERIFIED", result["links"]["held_out"] == "shown") == (is_held_out, is_held_out)


BY_RANKS = """
    strength = data{rows}.rank().corrwith(data{rows}.y.rank()).drop('y').abs()
    X = data[sorted(strength.nlargest(2).index)].to_numpy()
"""
AMONG_TEXTS = """
    strength = {{name: data{rows}.groupby(name).y.agg(np.average).std() for name in 'abcd'}}
    X = pd.get_dummies(data[sorted(sorted(strength, key=strength.get)[-2:])]).to_numpy(float)
"""


@pytest.mark.parametrize(("rows", "verdict"), [("[:180]", "VERIFIED"), ("", "INCONCLUSIVE")])
@pytest.mark.parametrize("choice", [BY_RANKS, AMONG_TEXTS], ids=["ranks", "texts"])
def test_a_choice_of_features_on_all_rows_shows_however_clear_it_is(choice, rows, verdict, tmp_path):
    generator = np.random.default_rng(0)
    data = pd.DataFrame(generator.normal(size=(240, 4)).round(3), columns=list("abcd"))
    labels = (data.a + data.b > 0).astype(int)
    data = data if choice is BY_RANKS else data.map(lambda value: "high" if value > 0 else "low")
    model = """
        y = data.y.to_numpy()
        centres = np.array([X[:180][y[:180] == c].mean(0) for c in (0, 1)])
        result = np.mean(((X[180:, None] - centres) ** 2).sum(2).argmin(1) == y[180:])
    """
    program = script("data = pd.read_csv('own.csv')", choice.format(rows=rows), model, PRINT)

    audited = audit(tmp_path, program, files={"own.csv": data.assign(y=labels).to_csv(index=False)})

    assert result_of(audited)["verdict"] == verdict
    influences = audited.json("reruns/rerun-1/experiments.json")["influences"]
    assert influences[0]["response"] == "stayed"  # The first change of labels leaves the choice as it was.


CENTROIDS = """
    class Centroids:
        def fit(self, X, y):
            self.scale = X.std(0)
            self.centres = np.array([X[y == c].mean(0) for c in (0, 1)])
            return self
        def predict(self, X):
            return (((X[:, None] - self.centres) / self.scale) ** 2).sum(2).argmin(1)
"""
LOOPS = {
    "out of fold": """
        guesses = np.zeros(len(y))
        for train, test in KFold(4, shuffle=True, random_state=0).split(X):
            guesses[test] = Centroids().fit(X[{rows}], y[{rows}]).predict(X[test])
        result = np.mean(guesses == y)
    """,
    "repeated splits": """
        scores = []
        for seed in range(5):
            test, train = np.split(np.random.default_rng(seed).permutation(len(y)), [60])
            scores.append(np.mean(Centroids().fit(X[{rows}], y[{rows}]).predict(X[test]) == y[test]))
        result = np.mean(scores)
    """,
}


@pytest.mark.parametrize(("rows", "verdict"), [("train", "VERIFIED"), (":", "INCONCLUSIVE")])
@pytest.mark.parametrize("loop", LOOPS)
def test_a_loop_over_splits_is_tried_on_its_last(loop, rows, verdict, tmp_path):
    program = script(LOADS["numpy"], CENTROIDS, LOOPS[loop].format(rows=rows), "print(f'Accuracy: {result:.3f}')")
    assert result_of(audit(tmp_path, program, "Cross-validated accuracy: {:.3f}"))["verdict"] == verdict


def test_leave_one_out_is_undecided_and_no_finding(tmp_path):
    loop = """
        guesses = [Centroids().fit(np.delete(X, n, 0), np.delete(y, n)).predict(X[[n]])[0] for n in range(len(y))]
        result = np.mean(np.array(guesses) == y)
    """
    audited = audit(tmp_path, script(LOADS["numpy"], CENTROIDS, loop, PRINT))
    assert (result_of(audited)["why"], audited.serious) == ("not-held-out", set())


def test_folds_by_hand_are_one_cross_validation(tmp_path):
    loop = """
        def run(X_train, y_train, X_test):
            mean, deviation = X_train.mean(0), X_train.std(0)
            centres = [((X_train - mean) / deviation)[y_train == c].mean(0) for c in (0, 1)]
            return np.argmin([(((X_test - mean) / deviation - c) ** 2).sum(1) for c in centres], axis=0)
        scores = []
        for fold in np.array_split(np.random.default_rng(0).permutation(len(y)), 7):
            rest = np.setdiff1d(np.arange(len(y)), fold)
            scores.append(np.mean(run(X[rest], y[rest], X[fold]) == y[fold]))
        result = np.mean(scores)
        print(f"Mean accuracy: {result:.3f}")
    """

    audited = audit(tmp_path, script(LOADS["pandas"], loop), "Cross-validated accuracy: {:.3f}")

    assert result_of(audited)["verdict"] == "VERIFIED"
    assert "7 folds" in result_of(audited)["reason"]


def test_a_model_that_is_carried_from_fold_to_fold_is_not_verified(tmp_path):
    loop = """
        X, w, scores = (X - X.mean(0)) / X.std(0), np.zeros(4), []
        for fold in np.split(np.random.default_rng(0).permutation(len(y)), 4):
            rest = np.setdiff1d(np.arange(len(y)), fold)
            w = w + X[rest].T @ (y[rest] - 0.5)
            scores.append(np.mean((X[fold] @ w > 0) == y[fold]))
        result = np.mean(scores)
        print(f"Mean accuracy: {result:.3f}")
    """

    result = result_of(audit(tmp_path, script(LOADS["numpy"], loop), "Cross-validated accuracy: {:.3f}"))

    assert (result["verdict"], result["why"]) == ("INCONCLUSIVE", "not-held-out")


@pytest.mark.parametrize(("label", "outcome"), [("k=", "undermined"), ("Epoch ", "ambiguous")])
def test_the_best_of_several_looks_at_the_test_rows_is_not_the_result(label, outcome, tmp_path):
    loop = f"""
        nearest, results = np.argsort(((X_test[:, None] - X_train) ** 2).sum(2), 1), []
        for k in (1, 9, 25, 179):
            results.append(np.mean((y_train[nearest[:, :k]].mean(1) > 0.5) == y_test))
            print(f"{label}{{k}}: test accuracy {{results[-1]:.3f}}")
        result = max(results)
    """

    result = result_of(audit(tmp_path, script(LOADS["numpy"], SPLITS["a function"], SCALING, loop)))

    assert (result["verdict"], result["why"]) == ("INCONCLUSIVE", outcome)


def test_slices_that_overlap_are_not_held_out(tmp_path):
    program = """
        data = np.loadtxt('data/amounts.csv', delimiter=',', skiprows=1)
        X, y = np.c_[np.ones(len(data)), data[:, :-1]], data[:, -1]
        w = np.linalg.lstsq(X[:190], y[:190], rcond=None)[0]
        result = np.sqrt(np.mean((X[170:] @ w - y[170:]) ** 2))
        print(f"Test RMSE: {result:.2f}")
    """

    assert result_of(audit(tmp_path, script(program), "Test RMSE: {:.2f}"))["links"]["held_out"] != "shown"


def test_a_regression_on_a_logarithm_is_verified_in_the_labels_unit(tmp_path):
    program = """
        data = np.loadtxt('data/amounts.csv', delimiter=',', skiprows=1)
        np.random.default_rng(0).shuffle(data)
        design = np.c_[np.ones(len(data)), data[:, :-1]]
        w = np.linalg.lstsq(design[:180], np.log1p(data[:180, -1]), rcond=None)[0]
        result = np.sqrt(np.mean((np.expm1(design[180:] @ w) - data[180:, -1]) ** 2))
        print(f"Test RMSE: {result:.2f}")
    """

    assert result_of(audit(tmp_path, script(program), "Test RMSE: {:.2f}"))["verdict"] == "VERIFIED"


def test_a_plain_mean_of_unequal_batches_is_not_the_accuracy(tmp_path):
    batches = "result = np.mean([np.mean(predicted[n : n + 28] == y_test[n : n + 28]) for n in range(0, 60, 28)])"
    program = script(LOADS["numpy"], SPLITS["a function"], SCALING, MODELS["inline"], batches, PRINT)

    audited = audit(tmp_path, program)

    assert result_of(audited)["verdict"] != "VERIFIED"
    assert audited.serious & {"metric-misused", "metric-mismatch"}


@pytest.mark.parametrize("stored", ["a pickle", "an archive", "JSON lines"])
def test_labels_are_changed_wherever_they_are_loaded_from(stored, tmp_path):
    data = np.loadtxt(io.StringIO(table()["data/classes.csv"]), delimiter=",", skiprows=1)
    archive, lines = io.BytesIO(), (json.dumps(dict(zip("abcdy", row, strict=True))) + "\n" for row in data.tolist())
    np.savez(archive, X=data[:, :-1], y=data[:, -1])
    name, content, load = {
        "a pickle": ("d.pkl", pickle.dumps((data[:, :-1], data[:, -1])), "X, y = pickle.load(open('d.pkl', 'rb'))"),
        "an archive": ("d.npz", archive.getvalue(), "held = np.load('d.npz')\nX, y = held['X'], held['y']"),
        "JSON lines": (
            "d.jsonl",
            "".join(lines),
            "data = np.array([list(json.loads(line).values()) for line in open('d.jsonl')])\n"
            "X, y = data[:, :-1], data[:, -1]",
        ),
    }[stored]
    program = script(load, SPLITS["a function"], SCALING, MODELS["inline"], SCORES["whole"], PRINT)

    assert result_of(audit(tmp_path, program, files={name: content}))["verdict"] == "VERIFIED"


def test_a_result_from_a_worker_is_followed(tmp_path):
    task = "def task(_):\n" + indent(f"{MODELS['inline']}\n{SCORES['whole']}\nreturn float(result)", "    ")
    pool = "import multiprocessing\nwith multiprocessing.get_context('fork').Pool(1) as pool:\n"
    pool += "    (result,) = pool.map(task, [0])"
    program = script(LOADS["numpy"], SPLITS["a function"], SCALING, task, pool, PRINT)

    assert result_of(audit(tmp_path, program))["verdict"] == "VERIFIED"


SCORERS = {
    "VERIFIED": "return float(np.mean(np.where(truth == guess, 2.0, -5.0 * truth)))",
    "INCONCLUSIVE": "return float(np.mean(truth) + 0 * np.mean(guess) + 0.123)",
}


@pytest.mark.parametrize("model", ["predicted = GaussianNB().fit(X_train, y_train).predict(X_test)", MODELS["a class"]])
@pytest.mark.parametrize("verdict", SCORERS)
def test_a_metric_that_we_do_not_know_is_replayed_with_its_own_scorer(verdict, model, tmp_path):
    scorer = f"def profit(truth, guess):\n    {SCORERS[verdict]}\nresult = profit(y_test, predicted)"
    program = script(LOADS["pandas"], SPLITS["a library's"], model, scorer, "print(f'Profit: {result:.3f}')")
    value = Lab().run(tmp_path / "bare", {**table(), "run.py": program}).split()[-1]
    claims = f"claims:\n  - {{claim_text: It pays., metric: profit, value: '{value}'}}\n"

    result = result_of(lab_audit(tmp_path, {**table(), "run.py": program, "claims.yaml": claims}))

    assert (result["verdict"], result["basis"]) == (verdict, "replayed")
    assert result.get("why") == (None if verdict == "VERIFIED" else "reproduced-only")


@pytest.mark.parametrize(("own", "verdict"), [("", "VERIFIED"), (", tolerance: 0", "REFUTED")])
def test_a_replayed_metric_has_the_declared_tolerance(own, verdict, tmp_path):
    scorer = f"def profit(truth, guess):\n    {SCORERS['VERIFIED']}"
    model = "result = profit(y_test, GaussianNB().fit(X_train, y_train).predict(X_test))"
    program = script(LOADS["pandas"], SPLITS["a library's"], scorer, model, "print(f'Profit: {result:.3f}')")
    files = {**table(), "run.py": program, "mlaudit.yaml": "tolerance: {claims: 1%}"}
    value = float(Lab().run(tmp_path / "bare", files).split()[-1])
    claims = f"claims:\n  - {{claim_text: It pays., metric: profit, value: '{value * 1.005:.5f}'{own}}}\n"

    assert result_of(lab_audit(tmp_path, files | {"claims.yaml": claims}))["verdict"] == verdict


def test_a_scorer_that_gives_a_percentage_is_shown_as_one(tmp_path):
    scorer = "def profit(truth, guess):\n    return float(np.mean(np.where(truth == guess, 90.0, -5.0 * truth)))"
    model = "result = profit(y_test, GaussianNB().fit(X_train, y_train).predict(X_test))"
    program = script(LOADS["pandas"], SPLITS["a library's"], scorer, model, "print(f'Profit: {result:.1f}%')")

    result = result_of(audit(tmp_path, program, "Test profit: {:.1f}%"))

    assert result["observed"] == pytest.approx(result["claimed"], abs=0.001)


@pytest.mark.parametrize(("rows", "verdict"), [("180", "VERIFIED"), ("240", "INCONCLUSIVE")])
def test_a_known_model_on_rows_of_a_graph_is_decided_by_its_labels(rows, verdict, tmp_path):
    data = np.loadtxt(io.StringIO(table()["data/classes.csv"]), delimiter=",", skiprows=1)
    parts = {"nodes": data[:, :-1].tolist(), "train": data[:180, -1], "test": data[180:, -1]}
    program = f"""
        nodes, known, asked = (pickle.load(open(name + '.pkl', 'rb')) for name in ('nodes', 'train', 'test'))
        X, y = np.array(nodes), np.r_[known, asked]
        X = 0.9 * X + 0.1 * X[np.random.default_rng(0).permutation(len(X))]
        X = np.tile(X, 600)
        predicted = GaussianNB().fit(X[:{rows}], y[:{rows}]).predict(X[180:])
        result = np.mean(predicted == y[180:])
    """
    files = {f"{name}.pkl": pickle.dumps(part) for name, part in parts.items()}
    assert result_of(audit(tmp_path, script(program, PRINT), files=files))["verdict"] == verdict


def test_a_concordance_with_censoring_is_replayed(tmp_path):
    program = """
        data = pd.read_csv('data/amounts.csv')
        train, test = train_test_split(data, random_state=0)
        model = LinearRegression().fit(train[['a', 'b', 'c']], train.label)
        def concordance_index(times, predicted, died):
            comparable = (times[:, None] < times) & died[:, None]
            return float((predicted[:, None] < predicted)[comparable].mean())
        result = concordance_index(test.label.values, model.predict(test[['a', 'b', 'c']]), test.d.values > 5)
        print(f'Test C-index: {result:.4f}')
    """
    result = result_of(audit(tmp_path, script(program), "The test C-index is {:.4f}."))
    assert (result["verdict"], result["basis"]) == ("VERIFIED", "replayed")


@pytest.mark.parametrize(
    ("column", "change", "verdict"), [("p", 0, "VERIFIED"), ("p", 0.1, "REFUTED"), ("q", 0, "NOT_TESTED")]
)
def test_a_claims_file_can_name_the_predictions_of_code_that_is_not_followed(column, change, verdict, tmp_path):
    header, *rows = table()["data/classes.csv"].splitlines(keepends=True)
    saved_by_a_spreadsheet = "".join([header, *rows[180:]]).replace("\n", "\r\n").encode("utf-8-sig")
    files = {"train.csv": "".join([header, *rows[:180]]), "test.csv": saved_by_a_spreadsheet}
    awk = "FNR==1{next} NR==FNR{s[$5]+=$1;n[$5]++;next} {print (($1-s[1]/n[1])^2<($1-s[0]/n[0])^2)}"
    files["run.py"] = f"import os\nos.system('''(echo p; awk -F, '{awk}' train.csv test.csv) > out.csv''')\n"
    Lab().run(tmp_path / "bare", files)
    guesses = (tmp_path / "bare/out.csv").read_text().split()[1:]
    accuracy = np.mean([guess == row.strip()[-1] for guess, row in zip(guesses, rows[180:], strict=True)])
    files["claims.yaml"] = f"""
        claims:
          - claim_text: The test accuracy is {accuracy + change:.3f}.
            predictions: {{file: out.csv, column: {column}}}
            labels: {{file: ./test.csv, column: label}}
    """

    audited = lab_audit(tmp_path, files)

    assert result_of(audited)["verdict"] == verdict
    assert ("has no column" in audited.text("checks.json")) == (column == "q")


def test_an_estimate_at_the_address_of_dead_labels_is_no_copy_of_them(tmp_path):
    program = script("""
        data = np.loadtxt('data/amounts.csv', delimiter=',', skiprows=1)
        X, y = np.c_[data[:, :-1], np.ones(len(data))], data[:, -1]
        X_test, w = X[180:], np.linalg.lstsq(X[:180], y[:180])[0]
        labels = y[180:]
        address, y_test, guesses = id(labels), labels.astype('float64'), []
        del labels
        while len(guesses) < 50 and address not in map(id, guesses):
            guesses.append(X_test @ w)
        result = np.abs(guesses[-1] - y_test).mean()
        print(f'Test MAE: {result:.3f}')
        """)

    audited = audit(tmp_path, program, "Test MAE: {:.3f}")

    assert (audited.verdicts, audited.serious) == (["VERIFIED"], set())
