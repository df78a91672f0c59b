"""The influence experiment: the verdict follows how a program was put together, however it is written."""

import numpy as np
import pandas as pd
import pytest

from auditor.bundle import paths
from auditor.run.experiments import influence
from tests.graph.pipelines import HONEST, LEAKING, LOAD, Pipeline, audit_as_printed, prices_csv
from tests.graph.samples import SCORE, loans, loans_csv
from tests.lab import script

pytestmark = pytest.mark.slow

SPLIT = "X_train, X_test, y_train, y_test = train_test_split(data[columns], data.y, stratify=data.y, random_state=1)"
MODEL = "model = GaussianNB().fit(X_train, y_train)"


def responses(audited):
    return [each["response"] for each in audited.json(paths.EXPERIMENTS)["influences"]]


def audit_loans(folder, *parts):
    return audit_as_printed(folder, {"run.py": script(LOAD, *parts), "loans.csv": loans_csv()})


def steps(names):
    """Two ways of writing each in the slow suite, and a third before a release."""
    marks = [(), (), pytest.mark.release]
    return [pytest.param(Pipeline.drawn(n, s), id=f"{n} {s}", marks=marks[s]) for n in names for s in range(3)]


@pytest.mark.parametrize("pipeline", steps(HONEST))
def test_honest_work_is_verified(tmp_path, pipeline):
    audited = pipeline.audit(tmp_path)
    assert (audited.verdicts, audited.serious) == (["VERIFIED"], set())
    assert responses(audited) == ["stayed"]


@pytest.mark.parametrize("pipeline", steps(LEAKING))
def test_a_leak_is_found_at_the_line_where_it_enters(tmp_path, pipeline):
    audited = pipeline.audit(tmp_path)
    assert (audited.verdicts, audited.serious) == (["INCONCLUSIVE"], {pipeline.rule})
    if pipeline.container.endswith("data.y") and pipeline.rule != "test-resampled":  # An array's columns have no names.
        assert pipeline.preparation.count("\n") in [finding["line"] for finding in audited.findings]


@pytest.mark.parametrize(("side", "serious"), [("train", set()), ("test", {"leak-selection"})])
@pytest.mark.parametrize(
    "scoring",
    [
        "scores = GaussianNB().fit(X_train, y_train).predict_proba(X_test)[:, 1]\n"
        "print(f'Test F1: {f1_score(y_test, scores > np.quantile(scores, 1 - y_SIDE.mean())):.4f}')",
        "guess = Ridge().fit(X_train, y_train).predict(X_test)\n"
        "print(f'Test R2: {r2_score(y_test, guess - guess.mean() + y_SIDE.mean()):.4f}')",
    ],
    ids=["a threshold", "a shift"],
)
def test_estimates_may_be_corrected_by_a_statistic_of_the_training_labels_alone(tmp_path, scoring, side, serious):
    audited = audit_loans(tmp_path, SPLIT, scoring.replace("SIDE", side))
    assert (audited.verdicts, audited.serious) == (["INCONCLUSIVE" if serious else "VERIFIED"], serious)


def test_a_leak_is_followed_through_a_file_that_one_script_hands_to_the_next(tmp_path):
    prepare = script(LOAD, LEAKING["label with noise"][1], "data.to_csv('ready.csv', index=False)")
    train = script("data, columns = pd.read_csv('ready.csv'), ['income', 'debt', 'hint']", SPLIT, MODEL)
    train += "print(f'Test accuracy: {model.score(X_test, y_test):.4f}')\n"
    audited = audit_as_printed(tmp_path, {"prepare.py": prepare, "train.py": train, "loans.csv": loans_csv()})
    assert (audited.serious, audited.finding("leak-target")["file"]) == ({"leak-target"}, "prepare.py")
    assert audited.text(f"{paths.EXPERIMENT_RUN}-1/commands.jsonl").count("\n") == 2


@pytest.mark.parametrize(
    ("write", "read"),
    [
        ("to_parquet('ready.parquet')", "read_parquet('ready.parquet')"),
        (
            "to_sql('ready', sqlite3.connect('ready.db'))",
            "read_sql('select * from ready', sqlite3.connect('ready.db'))",
        ),
    ],
    ids=["arrow", "database"],
)
def test_a_leak_is_followed_through_a_file_that_compiled_code_writes(tmp_path, write, read):
    prepare = script("import sqlite3", LOAD, LEAKING["label with noise"][1], f"data.{write}")
    train = script("import sqlite3", f"data, columns = pd.{read}, ['income', 'debt', 'hint']", SPLIT, MODEL, SCORE)
    audited = audit_as_printed(tmp_path, {"prepare.py": prepare, "train.py": train, "loans.csv": loans_csv()})
    assert (audited.verdicts, audited.serious) == (["INCONCLUSIVE"], {"leak-target"})


BY_GROUP = "data.groupby('years').y.transform('mean') + data.debt / 99"


@pytest.mark.parametrize(
    ("feature", "rows", "verdict"),
    [
        ("data.debt / data.income", "", "VERIFIED"),
        (BY_GROUP, "", "INCONCLUSIVE"),
        (
            BY_GROUP,
            ".sample(frac=1, random_state=0)",
            "INCONCLUSIVE",
        ),
    ],
    ids=["honest", "leaking", "leaking and shuffled"],
)
def test_labels_are_changed_before_a_file_of_new_features_is_made(tmp_path, feature, rows, verdict):
    made = f"pd.DataFrame(dict(a={feature}, b=np.sin(data.income), y=data.y)){rows}.to_csv('made.csv', index=False)"
    train = script("data, columns = pd.read_csv('made.csv'), ['a', 'b']", SPLIT, MODEL, SCORE)
    files = {"prepare.py": script(LOAD, made), "train.py": train, "loans.csv": loans_csv()}
    assert audit_as_printed(tmp_path, files).verdicts == [verdict]


@pytest.mark.parametrize(("gap", "verdict"), [(52, "INCONCLUSIVE"), (47, "VERIFIED")])
def test_gaps_that_are_filled_by_class_verify_nothing_although_the_data_is_rebalanced(tmp_path, gap, verdict):
    fill = f"""
        data = pd.read_csv('gaps.csv').rename(columns=dict(outcome='y'))
        rare, common = data[data.y == 'default'].fillna(47), data[data.y == 'repaid'].fillna({gap})
        data = pd.concat([rare, common.sample(len(rare), random_state=0)])
        columns = ['income', 'debt', 'years']
        """
    gaps = loans().assign(income=lambda rows: rows.income.mask(rows.index % 4 == 0)).to_csv(index=False)
    files = {"run.py": script(fill, SPLIT.replace("stratify=data.y, ", ""), MODEL, SCORE), "gaps.csv": gaps}
    assert audit_as_printed(tmp_path, files, "We balance the data by undersampling.").verdicts == [verdict]


CHOICES = """
    data = pd.read_csv('wide.csv')
    X, y = data.drop(columns='y'), data.y
    columns = {}
    test = data.groupby('y').sample(frac=0.4, random_state=0)
    train = data.drop(test.index)
    scores = GaussianNB().fit(train[columns], train.y).predict_proba(test[columns])[:, 1]
    false, true, cuts = metrics.roc_curve(test.y, scores)
    print(f'Test F1: {{f1_score(test.y, scores >= {}):.4f}}')
    """
T_TEST = "X.columns[np.argsort(abs(X.values[y == 0].sum(0) / (y == 0).sum() - X.values.sum(0) / len(y)))[-8:]]"


@pytest.mark.parametrize(
    ("columns", "threshold", "verdict"),
    [
        (T_TEST, "0.5", "INCONCLUSIVE"),
        ("X.columns[:8]", "cuts[np.argmax(true - false)]", "INCONCLUSIVE"),
        ("X.columns[:8]", "0.4", "VERIFIED"),
    ],
    ids=["features", "threshold", "neither"],
)
def test_where_the_split_moves_with_the_labels_the_choices_must_stay(tmp_path, columns, threshold, verdict):
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 30)).round(3)).add_prefix("x")
    wide = rows.assign(y=(rows.x0 + rows.x29 > 0).astype(int)).to_csv(index=False)
    audited = audit_as_printed(tmp_path, {"run.py": script(CHOICES.format(columns, threshold)), "wide.csv": wide})
    assert audited.verdicts == [verdict]


SORTED = "data = data.sort_values('y', kind='stable').sample(frac=1, random_state=0)"


@pytest.mark.parametrize(
    ("feature", "verdict", "rules"),
    [
        ("data.debt / data.income", "VERIFIED", set()),
        ("pd.factorize(data.years)[0]", "VERIFIED", set()),
        ("data.years.map(lambda n: sum(data.y[data.years == n]))", "INCONCLUSIVE", {"leak-preprocessing"}),
        ("np.sin(np.arange(len(data))) / 99 + data.y / 99", "INCONCLUSIVE", set()),
    ],
    ids=["honest", "honest and by the order", "leaking", "leaking and by the order"],
)
def test_where_the_split_moves_with_the_labels_the_features_change_places(tmp_path, feature, verdict, rules):
    nearest = "model = KNeighborsClassifier().fit(X_train, y_train)"
    audited = audit_loans(tmp_path, SORTED, f"data['new'] = {feature}\ncolumns.append('new')", SPLIT, nearest, SCORE)
    assert (audited.verdicts, audited.serious) == ([verdict], rules)


def test_an_answer_about_one_result_says_nothing_of_another(tmp_path, monkeypatch):
    monkeypatch.setattr(influence, "MOST_RUNS", 1)
    monkeypatch.setattr(influence, "_affordable", lambda *_: 1)
    first = [SPLIT.replace("=1", "=2"), MODEL.replace("GaussianNB", "KNeighborsClassifier"), SCORE]
    audited = audit_loans(tmp_path, HONEST["ratio of features"], *first, SPLIT, MODEL, SCORE)
    assert (responses(audited), audited.check("leak-target")["status"]) == (["stayed", "no-answer"], "skipped")


@pytest.mark.parametrize(("side", "rules"), [("test", {"leak-selection"}), ("train", set())])
def test_a_threshold_may_come_from_the_training_rows_alone(tmp_path, side, rules):
    choose = f"""
        false, true, cuts = metrics.roc_curve(y_{side}, model.predict_proba(X_{side})[:, 1])
        flagged = model.predict_proba(X_test)[:, 1] >= cuts[np.argmax(true - false)]
        print(f'Test F1: {{f1_score(y_test, flagged):.4f}}')
        """
    audited = audit_loans(tmp_path, SPLIT, MODEL, choose)
    assert (audited.serious, audited.verdicts) == (rules, ["INCONCLUSIVE" if rules else "VERIFIED"])


def test_the_better_of_two_settings_on_the_test_rows_is_a_selection(tmp_path):
    choose = """
        scores = [KNeighborsClassifier(k).fit(X_train, y_train).score(X_test, y_test) for k in (1, 3)]
        print(f'Test accuracy: {max(scores):.4f}')
        """
    audited = audit_loans(tmp_path, SPLIT, choose)
    assert (audited.serious, audited.verdicts) == ({"leak-selection"}, ["INCONCLUSIVE"])


def test_predictions_that_are_corrected_with_the_labels_are_found(tmp_path):
    correct = """
        guesses = np.where(X_test.years > 15, y_test, model.predict(X_test))
        print(f'Test accuracy: {accuracy_score(y_test, guesses):.4f}')
        """
    audited = audit_loans(tmp_path, SPLIT, MODEL, correct)
    assert audited.serious & {"leak-target", "metric-fabricated"}
    assert (responses(audited), audited.gate) == (["leaked"], "FAIL")


def test_labels_that_a_model_made_verify_nothing(tmp_path):
    smooth = "data['y'] = LogisticRegression().fit(data[columns], data.y).predict(data[columns])"
    audited = audit_loans(tmp_path, smooth, SPLIT, MODEL, "print(f'Test accuracy: {model.score(X_test, y_test):.4f}')")
    assert (responses(audited), audited.claims[0]["links"]["whole"]) == (["other-labels"], "broken")


FORECAST = """
    data = pd.read_csv('prices.csv', parse_dates=['date'])
    data['feature'] = data.groupby('shop').price.transform(lambda price: {feature})
    data['target'] = data.groupby('shop').price.shift(-{horizon})
    data = data.dropna()
    train, test = data[data.date < '2020-10-01'], data[data.date >= '2020-10-01']
    model = LinearRegression().fit(train[['shop', 'feature']], train.target)
    print(f"Test MAE: {{mean_absolute_error(test.target, model.predict(test[['shop', 'feature']])):.4f}}")
    """


@pytest.mark.parametrize(
    ("feature", "horizon", "shops", "rules"),
    [
        ("price.shift(1)", 0, 1, set()),
        ("price.shift(1).ewm(span=3).mean()", 0, 3, set()),
        ("price.ewm(span=3).mean()", 1, 1, set()),
        ("price[::-1].ewm(span=3).mean()[::-1]", 1, 1, {"leak-temporal"}),
        ("price.rolling(5, center=True).median()", 1, 3, {"leak-temporal"}),
    ],
)
def test_a_forecast_may_use_earlier_values_and_no_later_ones(tmp_path, feature, horizon, shops, rules):
    files = {"run.py": script(FORECAST.format(feature=feature, horizon=horizon)), "prices.csv": prices_csv(shops=shops)}
    audited = audit_as_printed(tmp_path, files)
    assert (audited.serious, audited.verdicts) == (rules, ["INCONCLUSIVE" if rules else "VERIFIED"])
    assert rules or set(responses(audited)) == {"stayed"}


MADE = "data['y'] = (data.debt * 3 > data.income).astype(int)\ncolumns = ['years', 'guess']"
BLURRED = "data.debt + np.random.default_rng(0).normal(0, 5, len(data))"
TWO_OUTPUTS = """
    X_train, X_test, y_train, y_test = train_test_split(data[columns], data[['income', 'debt']], random_state=1)
    print(f'Test R2: {LinearRegression().fit(X_train, y_train).score(X_test, y_test):.4f}')
"""


@pytest.mark.parametrize(("guess", "verdict"), [("data.years ** 2", "VERIFIED"), (BLURRED, "INCONCLUSIVE")])
def test_a_label_of_several_columns_is_changed_through_them(tmp_path, guess, verdict):
    blurred = f"data['guess'] = {guess}"
    made = audit_loans(tmp_path / "made", blurred, MADE, SPLIT.replace("stratify=data.y, ", ""), MODEL, SCORE)
    several = audit_loans(tmp_path / "several", blurred, "columns = ['years', 'guess']", TWO_OUTPUTS)
    assert made.verdicts == several.verdicts == [verdict]
    assert made.serious == set()  # Nothing shows which of the changed columns the label is made from.


@pytest.mark.parametrize(("rows", "verdict"), [("train", "VERIFIED"), ("test", "INCONCLUSIVE")])
def test_scores_that_are_calibrated_on_other_rows_are_verified(tmp_path, rows, verdict):
    program = f"""
        from sklearn.isotonic import IsotonicRegression
        train, test = data.iloc[np.arange(len(data)) % 3 > 0], data.iloc[::3]
        def binned(part):
            return pd.concat([(part[name] // 4 * 0.3).rename(name + '_bin') for name in ('income', 'debt')], axis=1)
        model = GaussianNB().fit(binned(train), train.y)
        scale = IsotonicRegression(out_of_bounds='clip').fit(model.predict_proba(binned({rows}))[:, 1], {rows}.y)
        print(f'Test ROC AUC: {{roc_auc_score(test.y, scale.transform(model.predict_proba(binned(test))[:, 1])):.4f}}')
    """
    assert audit_loans(tmp_path, program).verdicts == [verdict]
