"""However honest code is written, a README that repeats its output is VERIFIED and nothing serious is found."""

import pytest

from tests.graph.samples import CANCER, DIABETES, NB, loans_csv
from tests.lab import lab_audit, printed, script

pytestmark = pytest.mark.slow

HONEST = {
    "score of a pipeline": [
        CANCER,
        """
        model = make_pipeline(StandardScaler(), LogisticRegression()).fit(X_train, y_train)
        print(f"Train accuracy: {model.score(X_train, y_train):.4f}")
        print(f"Test accuracy: {model.score(X_test, y_test):.4f}")
        """,
    ],
    "arithmetic by hand": [
        DIABETES,
        """
        errors = Ridge().fit(X_train, y_train).predict(X_test) - y_test
        print(f"Test RMSE: {np.sqrt(np.mean(errors**2)):.2f}, test MAE: {np.abs(errors).mean():.2f}")
        """,
    ],
    "scaling by hand": [
        CANCER,
        """
        mean, deviation = X_train.mean(axis=0), X_train.std(axis=0)
        model = LogisticRegression().fit((X_train - mean) / deviation, y_train)
        print(f"Test accuracy: {100 * (model.predict((X_test - mean) / deviation) == y_test).mean():.2f}%")
        """,
    ],
    "probabilities and a threshold": [
        CANCER,
        NB,
        """
        chance = model.predict_proba(X_test)[:, 1]
        print(f"Test ROC AUC: {roc_auc_score(y_test, chance):.4f}")
        print(f"Test F1: {f1_score(y_test, chance > 0.99):.4f}")
        """,
    ],
    "a logarithm of the target, undone": [
        DIABETES,
        """
        model = Ridge().fit(X_train, np.log1p(y_train))
        print(f"Test MAE: {mean_absolute_error(y_test, np.expm1(model.predict(X_test))):.2f}")
        """,
    ],
    "a classification report": [CANCER, NB, "print(metrics.classification_report(y_test, model.predict(X_test)))"],
    "row by row": [
        CANCER,
        NB,
        """
        predicted = [model.predict(row.reshape(1, -1))[0] for row in X_test]
        print(f"Test accuracy: {accuracy_score(y_test, predicted):.4f}")
        """,
    ],
    "cross_val_score in workers": [
        """
        X, y = datasets.load_wine(return_X_y=True)
        with joblib.parallel_config("threading"):
            scores = cross_val_score(make_pipeline(StandardScaler(), KNeighborsClassifier()), X, y, n_jobs=2)
        print(f"CV accuracy: {scores.mean():.3f} +/- {scores.std():.3f}")
        """
    ],
    "cross_val_predict": [
        """
        X, y = datasets.load_wine(return_X_y=True)
        print(f"CV accuracy: {accuracy_score(y, cross_val_predict(GaussianNB(), X, y)):.4f}")
        """
    ],
    "a loop over folds": [
        """
        X, y = datasets.load_diabetes(return_X_y=True)
        scores = []
        for train, test in KFold(4, shuffle=True, random_state=0).split(X):
            scores.append(r2_score(y[test], Ridge(0.1).fit(X[train], y[train]).predict(X[test])))
        print(f"Mean CV R2: {np.mean(scores):.4f}")
        """
    ],
    "a grid search": [
        CANCER,
        """
        search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 5, 15]}, cv=3).fit(X_train, y_train)
        print(f"Best CV accuracy: {search.best_score_:.4f}")
        print(f"Test accuracy: {search.best_estimator_.score(X_test, y_test):.4f}")
        """,
    ],
    "text labels in a frame that is split whole": [
        """
        train, test = train_test_split(pd.read_csv("loans.csv"), random_state=1)
        features = ["income", "debt", "years"]
        model = GaussianNB().fit(train[features], train["outcome"])
        print(f"Test accuracy: {(model.predict(test[features]) == test['outcome']).mean():.4f}")
        """
    ],
    "encoded labels and a split by slicing": [
        """
        loans = pd.read_csv("loans.csv").sample(frac=1, random_state=2)
        y = LabelEncoder().fit_transform(loans.pop("outcome"))
        X = pd.get_dummies(loans, dtype=float).to_numpy()
        model = GaussianNB().fit(X[:200], y[:200])
        print(f"Test F1: {f1_score(y[200:], model.predict(X[200:])):.4f}")
        """
    ],
    "a test file of its own": [
        """
        train, test = pd.read_csv("loans.csv"), pd.read_csv("later.csv")
        features = ["income", "debt", "years"]
        scaler = StandardScaler().fit(train[features])
        model = LogisticRegression().fit(scaler.transform(train[features]), train["outcome"] == "repaid")
        correct = model.predict(scaler.transform(test[features])) == (test["outcome"] == "repaid")
        print(f"Test accuracy: {correct.mean():.4f}")
        """
    ],
    "a class of the repository's own": [
        CANCER,
        """
        from sklearn.base import BaseEstimator, ClassifierMixin
        class Centroids(ClassifierMixin, BaseEstimator):
            def fit(self, X, y):
                self.classes_ = np.unique(y)
                self.centres_ = np.array([X[y == c].mean(axis=0) for c in self.classes_])
                return self
            def predict(self, X):
                return self.classes_[((X[:, None] - self.centres_) ** 2).sum(axis=2).argmin(axis=1)]
        print(f"Test accuracy: {Centroids().fit(X_train, y_train).score(X_test, y_test):.4f}")
        """,
    ],
    "several outputs": [
        """
        X, y = datasets.make_regression(200, 5, n_targets=3, noise=30, random_state=0)
        X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
        print(f"Test R2: {LinearRegression().fit(X_train, y_train).score(X_test, y_test):.4f}")
        """
    ],
}


@pytest.mark.parametrize("style", HONEST)
def test_true_numbers_are_verified(style, tmp_path):
    files = {"run.py": script(*HONEST[style]), "loans.csv": loans_csv(), "later.csv": loans_csv(120, seed=9)}
    output = printed(tmp_path / "first", files)

    audited = lab_audit(tmp_path, files, f"## Results\n\n```\n{output}```")

    assert set(audited.verdicts) == {"VERIFIED"}, audited.claims
    assert audited.serious == set()
    assert [receipt["probe_trouble"] for receipt in audited.receipts] == [[]]


def test_a_step_deep_in_a_pipeline_bears_out_its_claim(tmp_path):
    program = """
        from sklearn.compose import make_column_transformer
        columns = make_column_transformer((make_pipeline(StandardScaler()), [0, 1]))
        make_pipeline(columns, GaussianNB()).fit(*datasets.load_iris(return_X_y=True))
        """
    audited = lab_audit(tmp_path, {"train.py": script(program)}, "The features are scaled with StandardScaler.")

    claims = audited.json("claim_verdicts.json")["claims"]
    assert [each["verdict"] for each in claims if each["claim_type"] == "training"] == ["VERIFIED"]


def test_a_model_is_followed_from_one_script_through_its_file_to_the_next(tmp_path):
    files = {
        "prepare.py": script(
            """
            train, test = train_test_split(pd.read_csv("loans.csv").drop(columns="region"), random_state=3)
            train.to_csv("train.csv", index=False)
            test.to_csv("test.csv", index=False)
            """
        ),
        "train.py": script(
            """
            X = pd.read_csv("train.csv")
            model = RandomForestClassifier(5, random_state=0).fit(X.drop(columns="outcome"), X["outcome"])
            with open("model.pkl", "wb") as file:
                pickle.dump({"model": model}, file)
            """
        ),
        "evaluate.py": script(
            """
            X = pd.read_csv("test.csv")
            y = X.pop("outcome")
            print("Accuracy:", pickle.load(open("model.pkl", "rb"))["model"].score(X, y))
            """
        ),
        "loans.csv": loans_csv(),
    }

    audited = lab_audit(tmp_path, files)

    manifest = audited.json("training/run_manifest.json")
    (fit,), (checkpoint,) = manifest["fits"], manifest["checkpoints"]
    (evaluation,) = audited.json("metrics/metrics_report.json")["evaluations"]
    assert (fit["seed"], fit["rows"], fit["parameters"]["n_estimators"]) == (0, 225, 5)
    assert (checkpoint["path"], checkpoint["models"][0]["fit"]) == ("model.pkl", fit["id"])
    assert (evaluation["fit"], evaluation["split"], evaluation["labels"]) == (fit["id"], "test", "data")
    assert (evaluation["rows"], evaluation["fitted_rows"]) == (75, 0)


def test_a_model_edited_after_its_fit_is_a_gap_in_provenance(tmp_path):
    edit = """
        model = LogisticRegression(max_iter=5).fit(X_train, y_train)
        model.coef_ = model.coef_ * 2
        joblib.dump(model, "model.joblib")
        """
    audited = lab_audit(tmp_path, {"run.py": script(CANCER, edit)})

    assert audited.check("checkpoint-lineage")["status"] == "failed"
    assert audited.gate == "ESCALATE"
