import pytest

from auditor.graph.results.stale_models import StoredFile, StoredModel, changed_models
from auditor.graph.results.stale_results import cell_numbers, changed, changed_predictions, file_numbers
from auditor.records.execution import Failure
from auditor.records.outputs import Difference, RerunDelta
from auditor.records.staleness import Drift, SavedResults, Staleness
from auditor.records.training import Weights
from auditor.repo.notebooks import Cell, Notebook
from auditor.run.failures.notebooks import explain_in_notebook, explain_unreadable
from tests.judge.facts.cases import fit
from tests.judge.rules.builders import environment, receipt, result, site


def cell_changes(saved, fresh, source="show()"):
    return changed(cell_numbers(saved, source), cell_numbers(fresh, source))


@pytest.mark.parametrize(
    ("saved", "fresh", "source"),
    [
        ("Accuracy: 0.98", "Accuracy: 0.91", "show()"),
        ("Accuracy: 0.9", "Accuracy: 0.8", "show()"),
        ("0.9777", "np.float64(0.9111)", "model.score(X, y)"),
        ("(569, 31)", "(500, 31)", "frame.shape"),
        ("[[40  2]\n [ 1 70]]", "[[35  7]\n [ 1 70]]", "show()"),
    ],
)
def test_another_number_in_a_cell_is_a_change(saved, fresh, source):
    assert cell_changes(saved, fresh, source)


@pytest.mark.parametrize(
    ("saved", "fresh"),
    [
        ("0", "np.int64(0)"),
        ("age    3\ndtype: int32", "age    3\ndtype: int64"),
        ("<Figure size 432x288 with 1 Axes>", "<Figure size 640x480 with 2 Axes>"),
        ("<Axes at 0x7f3a10>", "<Axes at 0x55aa20>"),
        ("Fitted in 0.52 s", "Fitted in 3.10 s"),
        ("Training time: 4.1", "Training time: 0.7"),
        ("memory usage: 54.1 KB", "memory usage: 60.3 KB"),
        ("Epoch 3 loss 0.31", "Epoch 3 loss 0.35"),
        ("R2: 0.4526027629719197", "R2: 0.4526027629719195"),
        ("Accuracy: 0.96", "Accuracy: 0.956140"),
        ("residual 1e-16", "residual 3e-15"),
        ("[ 0.36 -0.08]", "[-0.36  0.08]"),
        ("Accuracy: 0.9\nAccuracy: 0.7", "FutureWarning: in 1.9\nAccuracy: 0.7\nAccuracy: 0.9"),
    ],
)
def test_text_timings_and_float_noise_are_no_change(saved, fresh):
    assert not cell_changes(saved, fresh)


def test_a_metrics_file_is_compared_on_its_results_alone():
    def changes(saved, fresh):
        return [old.written for old, _, _ in changed(*(file_numbers("metrics.json", text) for text in (saved, fresh)))]

    assert changes('{"f1": 0.83, "seconds": 1.5}', '{"seconds": 9.0, "f1": 0.71}') == ["0.83"]
    assert changes('{"silhouette": 0.55, "fit_time": 2}', '{"silhouette": 0.41, "fit_time": 7}') == ["0.55"]
    assert not changes('{"finished": 1700000000.0}', '{"finished": 1790000000.0}')
    assert not changes('{"f1": 0.83, "at": "2024-01-02"}', '{"f1": 0.8312, "at": "2026-05-06"}')


def test_predictions_are_compared_whatever_their_order_precision_and_timestamps():
    saved = [["id", "pred", "time"], ["1", "0.25", "10"], ["2", "cat", "11"]]
    assert not changed_predictions("p.csv", saved, [saved[0], ["2", "cat", "98"], ["1", "0.2512", "99"]])
    assert "1 of its 3 lines" in changed_predictions("p.csv", saved, [*saved[:2], ["2", "dog", "11"]]).message
    assert "3 lines" in changed_predictions("p.csv", saved, saved[:2]).message


@pytest.mark.parametrize(
    ("stored", "same_release", "is_stale"),
    [
        ({}, True, False),
        ({"estimator": "SVC"}, True, True),
        ({"parameters": {"max_depth": 2}}, False, True),
        ({"parameters": {"n_jobs": 8}}, True, False),
        ({"parameters": {"max_features": "auto"}}, False, False),
        ({"weights": Weights(state="b", count=100, magnitude=50.00001)}, True, False),
        ({"weights": Weights(state="b", count=100, magnitude=60)}, True, True),
        ({"weights": Weights(state="b", count=100, magnitude=60)}, False, False),
    ],
)
def test_a_model_is_stale_only_by_its_class_settings_or_weights(stored, same_release, is_stale):
    weights = Weights(state="a", count=100, magnitude=50)
    fresh = fit(parameters={"max_depth": 5, "n_jobs": 1, "max_features": "sqrt"}, weights=weights)
    model = StoredModel(**{"estimator": fresh.estimator, "weights": weights} | stored)
    assert (
        bool(list(changed_models("m.pkl", StoredFile(models=[model], same_release=same_release), [fresh]))) == is_stale
    )


def stale(gap=0.1, **fields):
    drift = Drift(site=site("metrics.json"), message="it differs", gap=gap)
    file = SavedResults(**{"path": "metrics.json", "kind": "metrics", "workflow": "train", "drifts": [drift]} | fields)
    return {"staleness": Staleness(files=[file]), "rerun": RerunDelta(tolerance=0, compared=1)}


UNSEEDED = RerunDelta(tolerance=0, compared=1, differences=[Difference(kind="reported", subject="train", message="")])


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        (stale(), "failed"),
        (stale(gap=0.01), "failed"),
        (stale(drifts=[]), "passed"),
        (stale() | {"environment": environment(declared_files=[])}, "failed"),
        (stale(gap=0.01) | {"environment": environment(declared_files=[])}, "skipped"),
        (stale(repeatable=False), "skipped"),
        (stale() | {"rerun": UNSEEDED}, "skipped"),
        (stale() | {"receipts": [receipt(failure=Failure(cause="error", message="m"))]}, "skipped"),
        (stale(drifts=[], not_compared="it could not be loaded"), "skipped"),
    ],
)
def test_a_difference_is_a_finding_only_when_chance_and_versions_cannot_explain_it(fields, status):
    assert result("stale-artifact", **fields).status == status


@pytest.mark.parametrize(
    ("error", "cells", "cause"),
    [
        ("NameError: name 'X' is not defined", [("fit(X)", 2), ("X = load()", 1)], "out-of-order"),
        ("NameError: name 'X' is not defined", [("fit(X)", 7)], "out-of-order"),
        ("KeyError: 'ratio'", [("df['ratio']", 2), ("df['ratio'] = 1", 1)], "out-of-order"),
        ("NameError: name 'X' is not defined", [("fit(X)", None)], "error"),
        ("NameError: name 'X' is not defined", [("from old import *\nfit(X)", 1)], "error"),
        ("KeyError: 'ratio'", [("df['ratio']", 1), ("df['ratio'] = 1", 2)], "error"),
        ("AttributeError: 'Scaler' has no attribute 'low'", [("s.low", 2), ("s.low = 1", 1)], "out-of-order"),
        ("AttributeError: 'Frame' has no attribute 'append'", [("df.append(r)", 2), ("a.append(Frame)", 1)], "error"),
        ("ValueError: 'M' is no longer supported", [("s.resample('M')", 2), ("SARIMAX(s)", 1)], "error"),
        ("ModuleNotFoundError: No module named 'x'", [("!git clone somewhere\nimport x", 1)], "network"),
    ],
)
def test_a_notebook_fails_out_of_order_only_when_its_cells_show_it(error, cells, cause):
    saved = tuple(Cell(at, "code", source, execution_count=turn) for at, (source, turn) in enumerate(cells, 1))
    failure = Failure(cause="error", message=error, exception=error.partition(":")[0], site=site("a.ipynb", cell=1))
    lines = [site("a.ipynb", cell=cell.index, text=cell.source) for cell in saved if cell.source.startswith("!")]
    assert explain_in_notebook(failure, Notebook("a.ipynb", saved), [], lines).cause == cause


@pytest.mark.parametrize(
    ("text", "line", "ending"),
    [('{"cells": [\n<<<<<<< ours\n=======\n>>>>>>> theirs\n]}', 2, "merge conflict"), ("", None, "valid notebook")],
)
def test_a_file_that_is_no_notebook_is_named_as_the_cause(text, line, ending):
    failure = explain_unreadable(Failure(cause="error", message="JSONDecodeError"), "n.ipynb", text)

    assert (failure.site.file, failure.site.line) == ("n.ipynb", line)
    assert failure.message.endswith(ending)


@pytest.mark.parametrize(
    ("later", "cause"),
    [
        ("def parse():\n    end = 1", "error"),
        ("class Span:\n    end = 1", "error"),
        ("[end for end in ends]", "error"),
        ("def parse():\n    global end\n    end = 1", "out-of-order"),
        ("[x for x in ends if (end := x)]", "out-of-order"),
        ("if ready:\n    for end in ends: pass", "out-of-order"),
        ("def end(): pass", "out-of-order"),
    ],
)
def test_a_later_cell_defines_a_name_only_where_other_cells_see_it(later, cause):
    saved = (Cell(1, "code", "end"), Cell(2, "code", later))
    message = "NameError: name 'end' is not defined"
    failure = Failure(cause="error", message=message, exception="NameError", site=site("a.ipynb", cell=1))
    assert explain_in_notebook(failure, Notebook("a.ipynb", saved), [], []).cause == cause


def test_a_name_that_an_earlier_cell_failed_to_set_is_no_hidden_state():
    saved = (Cell(1, "code", "from absent import X", execution_count=1), Cell(2, "code", "X()", execution_count=2))
    message = "NameError: name 'X' is not defined"
    failure = Failure(cause="error", message=message, exception="NameError", site=site("a.ipynb", cell=2))
    assert explain_in_notebook(failure, Notebook("a.ipynb", saved), [], []).cause == "error"
