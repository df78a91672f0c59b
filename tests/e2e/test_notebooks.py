import json

import pytest

from tests.projects import REQUIREMENTS

pytestmark = pytest.mark.slow

SETUP = """from sklearn.datasets import load_wine
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier
X_train, X_test, y_train, y_test = train_test_split(*load_wine(return_X_y=True), random_state=0)"""
INSTALLS = """!pip install scikit-learn
%pip install -q numpy
%conda install numpy
import subprocess, sys
subprocess.check_call([sys.executable, "-m", "pip", "install", "scipy"]);"""


def code(source, printed=None, turn=None, **metadata):
    outputs = [{"output_type": "stream", "name": "stdout", "text": printed}] if printed else []
    return {"cell_type": "code", "source": source, "outputs": outputs, "execution_count": turn, "metadata": metadata}


def notebook(*cells):
    return json.dumps({"nbformat": 4, "nbformat_minor": 2, "metadata": {}, "cells": cells}, indent=1)


def test_a_notebook_with_magics_runs_offline_and_its_edited_cell_is_stale(repository, audit):
    name = "notes/Ana’s wine (v2).ipynb"
    cells = [
        {"cell_type": "markdown", "source": "# Wine"},
        code(INSTALLS, "Requirement already satisfied: numpy (1.2.3)"),
        code(SETUP),
        code("\n%%time\n\nmodel = DecisionTreeClassifier(max_depth=1, random_state=0).fit(X_train, y_train)", "9 ms"),
        code("1 / 0", tags=["raises-exception"]),
        code("print(X_test.shape)", "(45, 13)\n"),
        code('\nprint(f"Test accuracy: {model.score(X_test, y_test):.3f}")', "Test accuracy: 0.933\n"),
    ]
    files = {name: notebook(*cells).encode("utf-8-sig"), "requirements.txt": REQUIREMENTS}
    audited = audit(repository(files), "--level", "standard")

    (receipt,) = [each for each in audited.receipts if each["role"] == "workflow"]
    assert (receipt["exit_code"], receipt["hosts_tried"]) == (0, [])
    assert audited.serious == {"stale-notebook"}
    finding = audited.finding("stale-notebook")
    assert (finding["file"], finding["cell"], finding["notes"]) == (name, 7, [])
    assert audited.verdicts == ["REFUTED"]
    (fit,) = audited.json("training/run_manifest.json")["fits"]
    assert (fit["site"]["cell"], fit["site"]["line"]) == (4, 4)
    executed = audited.json(f"execution/executed_notebooks/{receipt['name']}.ipynb")
    assert [cell["source"] for cell in executed["cells"]] == [cell["source"] for cell in cells]
    assert audited.check("notebook-only-path")["status"] == "failed"


def test_an_old_notebook_that_only_ran_out_of_order_is_stale_and_no_failed_workflow(repository, audit):
    cells = [
        {"cell_type": "heading", "level": 1, "source": ["Title"]},
        {"cell_type": "code", "input": ["rate = 2\n", "model.fit(rate)"], "prompt_number": 2, "outputs": []},
        {"cell_type": "code", "input": ["model = None"], "prompt_number": 1, "outputs": []},
    ]
    old = json.dumps({"nbformat": 3, "nbformat_minor": 0, "metadata": {}, "worksheets": [{"cells": cells}]})
    audited = audit(repository({"old.ipynb": old, "requirements.txt": REQUIREMENTS}), "--level", "standard")

    assert audited.serious == {"stale-notebook"}
    finding = audited.finding("stale-notebook")
    assert (finding["cell"], finding["line"], finding["source_line"]) == (2, 2, "model.fit(rate)")
    assert "which cell 3 defines" in finding["message"]
