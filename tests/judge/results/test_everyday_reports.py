"""Comparisons, searches and thresholds as people write them up. No true number is refuted, no false one verified."""

import re

import numpy as np
import pandas as pd
import pytest

from tests.graph.pipelines import audit_as_printed
from tests.graph.samples import CANCER, DIABETES
from tests.lab import lab_audit, printed, script

pytestmark = pytest.mark.slow

COMPARISON = """
    models = {
        'Naive Bayes': GaussianNB(),
        'Decision tree': DecisionTreeClassifier(max_depth=1, random_state=0),
        'Random forest': RandomForestClassifier(20, random_state=0),
    }
    for name, model in models.items():
        print(f'{name} test accuracy: {model.fit(X_train, y_train).score(X_test, y_test):.4f}')
    """
SEARCH = """
    tree = DecisionTreeClassifier(random_state=0)
    print(f'CV accuracy: {cross_val_score(tree, X_train, y_train, cv=4).mean():.4f}')
    search = GridSearchCV(tree, {'max_depth': [1, 3]}, scoring='f1', cv=3).fit(X_train, y_train)
    print(f'Best CV score: {search.best_score_:.4f}')
    print(f'CV accuracy: {cross_val_score(search.best_estimator_, X_train, y_train, cv=7).mean():.4f}')
    """
PENALTY = """
    for name, model in {'Linear regression': LinearRegression(), 'Ridge': Ridge()}.items():
        print(f'{name} test R2: {model.fit(X_train, y_train).score(X_test, y_test):.4f}')
    """
THRESHOLDS = """
    model = GaussianNB().fit(X_train[:, :3], y_train)
    print(f'Recall (threshold 0.5): {metrics.recall_score(y_test, model.predict(X_test[:, :3])):.4f}')
    print(f'Recall (threshold 0.9): {metrics.recall_score(y_test, model.predict_proba(X_test[:, :3])[:, 1] > .9):.4f}')
    """
LOGARITHM = """
    estimate = Ridge().fit(X_train, np.log1p(y_train)).predict(X_test)
    print(f'R2 (log): {r2_score(np.log1p(y_test), estimate):.4f}')
    print(f'R2: {r2_score(y_test, np.expm1(estimate)):.4f}')
    """
REPORT = """
    said = GaussianNB().fit(X_train[:, :3], y_train).predict(X_test[:, :3])
    print(metrics.classification_report(y_test, said, digits=4))
    """
ZERO_IS_POSITIVE = """
    tn, fp, fn, tp = metrics.confusion_matrix(y_test, said, labels=[1, 0]).ravel()
    print(f'Sensitivity: {tp / (tp + fn):.4f}')
    print(f'Specificity: {tn / (tn + fp):.4f}')
    """
RELATIVE = """
    estimate, (n, p) = Ridge().fit(X_train, y_train).predict(X_test), (X_test.shape)
    print(f'Adjusted R2: {1 - (1 - r2_score(y_test, estimate)) * (n - 1) / (n - p - 1):.4f}')
    print(f'sMAPE: {200 * np.mean(abs(estimate - y_test) / (abs(estimate) + abs(y_test))):.4f}%')
    print(f'WAPE: {abs(estimate - y_test).sum() / y_test.sum():.4f}')
    """
VARIANTS = """
    for name, weights in (('Plain', None), ('Second', {0: 1, 1: 20})):
        model = make_pipeline(StandardScaler(), LogisticRegression(class_weight=weights))
        print(f'{name} accuracy: {model.fit(X_train[:, :3], y_train).score(X_test[:, :3], y_test):.4f}')
    """
DERIVED = """
    model = GaussianNB().fit(X_train[:, :3], y_train)
    said, scores = model.predict(X_test[:, :3]), model.predict_proba(X_test[:, :3])[:, 1]
    precisions, recalls, _ = metrics.precision_recall_curve(y_test, scores)
    print(f'Accuracy: {accuracy_score(y_test, said):.4f}, recall: {metrics.recall_score(y_test, said):.4f}')
    print(f'Recall at 98% precision: {recalls[precisions >= 0.98].max():.4f}')
    print(f'Test error (1 - accuracy): {1 - accuracy_score(y_test, said):.4f}')
    print(f'Weekly accuracy: {accuracy_score(y_test[::7], said[::7]):.4f}')
    print(f'CV accuracy: {cross_val_score(DecisionTreeClassifier(random_state=0), X_train, y_train).mean():.4f}')
    """
MERGED = """
    X, y = datasets.load_wine(return_X_y=True)
    X_train, X_test, y_train, y_test = train_test_split(X[:, :2], y, test_size=0.4, random_state=0)
    said = GaussianNB().fit(X_train, y_train).predict(X_test)
    print(f'Accuracy: {accuracy_score(y_test == 0, said == 0):.4f}')
    """
POLYNOMIAL = """
    from sklearn.preprocessing import PolynomialFeatures
    print(f'Degree 1 R2: {LinearRegression().fit(X_train, y_train).score(X_test, y_test):.4f}')
    model = make_pipeline(PolynomialFeatures(2), LinearRegression()).fit(X_train, y_train)
    print(f'Degree 2 R2: {model.score(X_test, y_test):.4f}')
    """
RESCALED = """
    scale = lambda labels: (labels - y_train.mean()) / y_train.std()
    print(f'MAE: {mean_absolute_error(scale(y_test), Ridge().fit(X_train, scale(y_train)).predict(X_test)):.4f}')
    """
TRUE, FALSE = {"VERIFIED", "INCONCLUSIVE"}, {"REFUTED", "INCONCLUSIVE"}
# Each claim takes the printed numbers by their place.
CASES = {
    "a comparison": (
        (CANCER, COMPARISON),
        {
            "Naive Bayes is more accurate than the decision tree ({1} accuracy).": TRUE,
            "The best tree model has an accuracy of {2}.": TRUE,
            "The best model is the random forest, with a test accuracy of {2}.": {"VERIFIED"},
            "The best model is the decision tree, with a test accuracy of {1}.": FALSE,
            "The selected model has a test accuracy of {1}.": FALSE,
            "The decision tree has a test accuracy of {2}.": {"REFUTED"},
            "Replacing the decision tree raised accuracy to {2}.": TRUE,
            "Despite being simpler than the decision tree, it achieved {2} accuracy.": TRUE,
            "The decision tree underfits; the best accuracy is {2}.": TRUE,
            "The random forest achieves {2} accuracy on unseen data.": {"VERIFIED"},
            "| Model | Accuracy |\n|-|-|\n| Naive Bayes + Random forest | {0} |": FALSE,
            "My early run scored 71% accuracy.": {"INCONCLUSIVE"},
            "The random forest has a test accuracy of 0.8123 with 10 estimators.": {"REFUTED"},
        },
    ),
    "a search": (
        (CANCER, SEARCH),
        {
            "Best CV score: {1}": TRUE,
            "The tuned decision tree has a CV accuracy of {2}.": TRUE,
            "A decision tree with max_depth=2 has a CV accuracy of 0.9012.": {"INCONCLUSIVE"},
            "The tuned decision tree has a CV accuracy of {0}.": FALSE,
        },
    ),
    "a penalty": (
        (DIABETES, PENALTY),
        {
            "Linear regression with L2 regularization gives an R² of {1}.": TRUE,
            "Regularized linear regression gives an R² of {1}.": TRUE,
            "Linear regression gives an R² of {1}.": {"REFUTED"},
        },
    ),
    "relative errors": (
        (DIABETES, RELATIVE),
        {
            "Adjusted R²: {0}": {"VERIFIED"},
            "Adjusted R-squared on the test set: 0.6012": {"REFUTED"},
            "sMAPE: {1}%": {"VERIFIED"},
            "The test sMAPE is 12.34%.": {"REFUTED"},
            "WAPE: {2}": {"VERIFIED"},
        },
    ),
    "other definitions": (
        (DIABETES, RELATIVE.replace("X_test.shape", "500, 3").replace("200 *", "100 *")),
        {"Adjusted R²: {0}": TRUE, "sMAPE: {1}%": TRUE},
    ),
    "thresholds": ((CANCER, THRESHOLDS), {"At the default threshold, recall is {1}.": FALSE}),
    "rows of thresholds": (
        (CANCER, THRESHOLDS),
        {"| Rule | Recall |\n|-|-|\n| Default threshold | {1} |": FALSE},
    ),
    "a logarithm": ((DIABETES, LOGARITHM), {"Test R² on the original scale: {0}": FALSE, "R² in dollars: {0}": FALSE}),
    "rescaled labels": ((DIABETES, RESCALED), {"On average it is off by ${0} (MAE).": FALSE}),
    "variants that the run calls otherwise": (
        (CANCER, VARIANTS),
        {
            "After reweighting, accuracy is {0}.": FALSE,
            "Logistic regression with costs reaches an accuracy of {0}.": FALSE,
            "Without class weights, accuracy is {1}.": FALSE,
            "Accuracy: {1}": {"VERIFIED"},
        },
    ),
    "measures that are made from others": (
        (CANCER, DERIVED),
        {
            "Recall at 98% precision: {2}": TRUE,
            "At 98% precision, recall is {2}.": TRUE,
            "Test error (1 - accuracy): {3}": {*TRUE, "NOT_TESTED"},
            "Weekly accuracy: {0}": FALSE,
            "The worst fold has an accuracy of {5}.": FALSE,
            "The decision tree has an accuracy of {5} on a separate test set.": FALSE,
            "My submission scored 0.7751 accuracy.": {"INCONCLUSIVE"},
            "The annotators agreed with a kappa of 0.312.": {"INCONCLUSIVE"},
            "With a little care, the model has an accuracy of {0}.": TRUE,
        },
    ),
    "classes that are merged for scoring": ((MERGED,), {"Three-class accuracy: {0}": FALSE, "Accuracy: {0}": FALSE}),
    "a row that another names better": (
        (DIABETES, POLYNOMIAL),
        {"| Model | R² |\n|-|-|\n| Linear regression | {1} |": FALSE, "| Polynomial regression | {0} |": FALSE},
    ),
    "either class may be the positive one": ((CANCER, REPORT), {"Specificity: {4}": TRUE}),
    "the run says which class is the positive one": (
        (CANCER, REPORT, ZERO_IS_POSITIVE),
        {"Sensitivity: {4}": FALSE, "Specificity: {1}": FALSE},
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_no_verdict_is_wrong(name, tmp_path):
    parts, claims = CASES[name]
    files = {"run.py": script(*parts)}
    numbers = re.findall(r"\d+\.\d{4}", printed(tmp_path / "values", files))

    audited = lab_audit(tmp_path, files, "\n\n".join(claims).replace("|\n\n|", "|\n|").format(*numbers))

    wrong = {claim: each for claim, each in zip(claims, audited.verdicts, strict=True) if each not in claims[claim]}
    assert (wrong, audited.serious & {"metric-fabricated"}) == ({}, set())


def test_an_hour_that_the_model_is_given_as_a_sine_is_no_entity(tmp_path):
    random, hours = np.random.default_rng(0), np.arange(960) % 24
    demand = random.uniform(20, 400, 24)[hours] + random.normal(0, 10, 960)
    table = pd.DataFrame({"hr": hours, "wind": random.uniform(0, 1, 960).round(3), "cnt": demand.round(2)})
    program = """
        frame = pd.read_csv('hours.csv')
        angle = 2 * np.pi * frame.hr / 24
        X = pd.DataFrame({'sin': np.sin(angle), 'cos': np.cos(angle), 'wind': frame.wind})
        model = RandomForestRegressor(10, random_state=0).fit(X[:800], frame.cnt[:800])
        print(f'Test R2: {model.score(X[800:], frame.cnt[800:]):.3f}')
        """
    audited = audit_as_printed(tmp_path, {"run.py": script(program), "hours.csv": table.to_csv(index=False)})
    assert (audited.verdicts, audited.serious) == (["VERIFIED"], set())


@pytest.mark.parametrize(("wrong", "verdict"), [([2], "REFUTED"), ([1, 2], "INCONCLUSIVE")])
def test_a_column_that_is_borne_out_shows_that_its_title_narrows_nothing(wrong, verdict, tmp_path):
    program = """
        models = {'Ridge': Ridge(), 'Linear regression': LinearRegression()}
        models['Random forest'] = RandomForestRegressor(5, random_state=0)
        for name, model in models.items():
            print(f'{name}: MAE {mean_absolute_error(y_test, model.fit(X_train, y_train).predict(X_test)):.2f}')
        """
    files = {"run.py": script(DIABETES, program)}
    rows = [line.split(": MAE ") for line in printed(tmp_path / "values", files).splitlines()]
    table = [f"| {name} | {float(value) - 20 * (n in wrong):.2f} |" for n, (name, value) in enumerate(rows)]

    verdicts = lab_audit(tmp_path, files, "\n".join(["| Model | MAE (INR) |", "|---|---|", *table])).verdicts

    assert verdicts == [verdict if n in wrong else "VERIFIED" for n in range(3)]


BY_HAND = """
    def predict(X_train, y_train, X_test):
        centres = np.array([X_train[y_train == label].mean(axis=0) for label in (0, 1)])
        return ((X_test[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1)
    """


@pytest.mark.parametrize("kept", ["labels >= 0", "labels != 0"])
def test_a_model_by_hand_is_verified_on_a_stratified_split_of_merged_or_filtered_classes(kept, tmp_path):
    program = f"""
        X, labels = datasets.load_iris(return_X_y=True)
        X, y = X[{kept}], (labels[{kept}] == 2).astype(int)
        X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.3, stratify=y, random_state=0)
        print(f'Test accuracy: {{np.mean(predict(X_train, y_train, X_test) == y_test):.4f}}')
        """
    audited = audit_as_printed(tmp_path, {"run.py": script(BY_HAND, program)})
    assert (audited.verdicts, audited.serious) == (["VERIFIED"], set())


def test_three_commands_that_score_a_model_by_hand_at_one_line_are_no_sweep(tmp_path):
    shared = """
        def report(columns):
            X, y = datasets.load_breast_cancer(return_X_y=True)
            X_train, X_test, y_train, y_test = train_test_split(X[:, columns], y, random_state=0)
            print(f'Test accuracy: {np.mean(predict(X_train, y_train, X_test) == y_test):.4f}')
        """
    files = {f"run{n}.py": f"from parts.shared import report\nreport([{n}, {n + 1}])\n" for n in (20, 1, 8)}
    assert "leak-selection" not in lab_audit(tmp_path, {**files, "parts/shared.py": script(BY_HAND, shared)}).serious


def test_a_sweep_of_thresholds_is_reported_where_they_are_scored(tmp_path):
    program = """
        scores = GaussianNB().fit(X_train[:, :3], y_train).predict_proba(X_test[:, :3])[:, 1]
        best = max(f1_score(y_test, scores > cut) for cut in (0.1, 0.3, 0.5, 0.7, 0.9))
        print(f'Test F1: {best:.4f}')
        """
    files = {"run.py": script(CANCER, program)}
    (finding,) = [each for each in audit_as_printed(tmp_path, files).findings if each["rule"] == "leak-selection"]
    assert files["run.py"].splitlines()[finding["line"] - 1].startswith("best =")


@pytest.mark.parametrize("seed", [2, 3, 42])
def test_a_threshold_from_the_test_curve_is_a_leak_beside_a_claimed_auc(seed, tmp_path):
    program = f"""
        X, y = datasets.make_classification(700, weights=[0.72], flip_y=0.1, random_state=1)
        X_train, X_test, y_train, y_test = train_test_split(X, y, random_state={seed})
        scores = LogisticRegression().fit(X_train, y_train).predict_proba(X_test)[:, 1]
        false, true, cuts = metrics.roc_curve(y_test, scores)
        print(f'Test AUC: {{roc_auc_score(y_test, scores):.4f}}')
        print(f'Test F1: {{f1_score(y_test, scores >= cuts[np.argmax(true - false)]):.4f}}')
        """
    files = {"run.py": script(program)}
    audited = lab_audit(tmp_path, files, printed(tmp_path / "values", files).replace("\n", "\n\n"))
    assert (audited.verdicts, audited.serious) == (["VERIFIED", "INCONCLUSIVE"], {"leak-selection"})


QUANTILES = """
    from sklearn.ensemble import GradientBoostingRegressor
    said = {}
    for share in (0.1, 0.5, 0.9):
        model = GradientBoostingRegressor(loss='quantile', alpha=share, n_estimators=10, random_state=0)
        said[share] = model.fit(X_train, y_train).predict(X_test)
    print(f'Test MAE: {mean_absolute_error(y_test, said[0.5]):.2f}')
    """
ABLATION = """
    scores = [Ridge(0.1).fit(X_train[:, :kept], y_train).score(X_test[:, :kept], y_test) for kept in (10, 2, 1)]
    print(f'Test R2: {scores[0]:.4f}')
    """


@pytest.mark.parametrize("program", [QUANTILES, ABLATION], ids=["quantiles", "ablation"])
def test_a_loop_that_chooses_nothing_is_no_sweep(program, tmp_path):
    audited = audit_as_printed(tmp_path, {"run.py": script(DIABETES, program)})
    assert (audited.verdicts, audited.serious) == (["VERIFIED"], set())


TWO_MODELS = """
    first = Ridge(0.1).fit(X_train, y_train).predict(X_test)
    second = RandomForestRegressor(5, random_state=0).fit(X_train, y_train).predict(X_test)
    """
BLENDS = {
    "(first + second) / 2": ("VERIFIED", set()),
    "np.mean([first, second], axis=0)": ("VERIFIED", set()),
    "0.4 * first + 0.4 * second + 0.2 * y_test": ("INCONCLUSIVE", {"leak-target"}),
}


@pytest.mark.parametrize("estimate", BLENDS)
def test_a_blend_of_models_is_verified_unless_the_labels_are_in_it(estimate, tmp_path):
    program = f"print(f'Test R2: {{r2_score(y_test, {estimate}):.4f}}')"
    audited = audit_as_printed(tmp_path, {"run.py": script(DIABETES, TWO_MODELS, program)})
    assert (*audited.verdicts, audited.serious) == BLENDS[estimate]


def test_a_blend_is_none_of_its_models(tmp_path):
    files = {"run.py": script(DIABETES, TWO_MODELS, "print(f'R2: {r2_score(y_test, (first + second) / 2):.4f}')")}
    value = printed(tmp_path / "values", files).split()[-1]
    claims = [f"Ridge has an R² of {value}.", f"The random forest has an R² of {value}."]
    claims.append(f"| Model | R² |\n|-|-|\n| Ridge + Random forest | {value} |")
    verdicts = lab_audit(tmp_path, files, "\n\n".join(claims)).verdicts
    assert [verdict == "VERIFIED" for verdict in verdicts] == [False, False, True]
