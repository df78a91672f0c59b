"""Saved files, several modules, notebooks, configuration, and input that is built to hurt."""

import json

import pytest

from auditor.claims.extract.console import read_output
from auditor.records.base import Site
from auditor.source.origins import OriginFinder

STATEMENT = read_output("Accuracy: 0.95")[0][1]
RESULTS = 'results = {"f1": real, "accuracy": 0.95}  # here\n'
SAVED = {
    "json.dump": ('  "accuracy": 0.95', 'with open("m.json", "w") as f:  # out\n    json.dump(results, f)'),
    "write_text": ('{"f1": 0.8, "accuracy": 0.95}', 'Path("m.json").write_text(json.dumps(results))'),
    "yaml": ("accuracy: 0.95", 'with Path("m.yml").open("w") as f:  # out\n    yaml.safe_dump(results, f)'),
    "to_csv": ("0.8,0.95", 'pd.DataFrame([results]).to_csv("m.csv", index=False)'),
    "columns": (
        "accuracy,0.95",
        'pd.DataFrame({"metric": list(results), "value": list(results.values())}).to_csv("m.csv")',
    ),
    "csv.writer": (
        "accuracy,0.95",
        'f = open("m.csv", "w")  # out\nfor row in results.items():\n    csv.writer(f).writerow(row)',
    ),
    "write": ("Accuracy: 0.95", 'f = open("m.txt", "w")  # out\nf.write(f"Accuracy: {results[\'accuracy\']}\\n")'),
}


@pytest.mark.parametrize(("text", "code"), SAVED.values(), ids=SAVED)
def test_a_saved_number_is_traced_from_the_line_that_opened_the_file(project, text, code):
    program = project(RESULTS + code)
    assert program.origin(text, read_as="Accuracy: 0.95").site == program.marked("here")


def test_only_the_invented_one_of_two_equal_numbers_on_a_line_is_reported(project):
    program = project('print(f"Precision: {real:.2f} Recall: {0.95:.2f}")')
    assert program.origin("Precision: 0.95 Recall: 0.95", nth=0) is None
    assert program.origin("Precision: 0.95 Recall: 0.95", nth=1).kind == "literal"


def test_columns_without_labels_are_told_apart_by_position(project):
    program = project('print(f"{load():20}{real:8.2f}{random.random():8.2f}")')
    assert program.origin("Random forest   0.91   0.85", read_as="Accuracy: 0.91") is None
    assert program.origin("Random forest   0.91   0.85", read_as="F1: 0.85").kind == "random"


def test_the_split_picks_among_keys_of_one_name(project):
    program = project('print(json.dumps({"train": {"accuracy": real}, "test": {"accuracy": real + 0.1}}))')
    assert program.origin('"accuracy": 0.95', read_as="Train accuracy: 0.95") is None
    assert program.origin('"accuracy": 0.95', read_as="Test accuracy: 0.95").kind == "padded"


@pytest.mark.parametrize(
    ("expression", "text", "amount"),
    [
        ("{real + 0.03:.1%}", "Accuracy: 95.0%", 0.03),
        ("{real * 100 + 3:.1f}", "Accuracy: 95.0", 0.03),
        ("{real * 1.1:.2f}", "Accuracy: 0.95", None),
        ("{mae - 0.4:.2f}", "MAE: 2.10", -0.4),
    ],
)
def test_the_amount_of_a_padding_is_signed_and_on_the_scale_of_the_value(project, expression, text, amount):
    label = text.partition(":")[0]
    assert project(f'print(f"{label}: {expression}")').origin(text).amount == amount


@pytest.mark.parametrize(
    ("statement", "call"),
    [
        ("from pkg.scoring import evaluate", "evaluate"),
        ("from pkg import scoring", "scoring.evaluate"),
        ("import pkg.scoring", "pkg.scoring.evaluate"),
        ("from pkg.scoring import *", "evaluate"),
    ],
)
def test_a_number_is_followed_through_imports(project, statement, call):
    program = project(
        f'{statement}\nprint("Accuracy:", {call}())',
        {
            "src/pkg/__init__.py": "",
            "src/pkg/scoring.py": "from .figures import FINAL\ndef evaluate():\n    return FINAL",
            "src/pkg/figures.py": "FINAL = 0.95  # here",
        },
    )
    assert program.origin("Accuracy: 0.95").site == program.marked("here")


def test_the_demo_of_an_imported_module_is_not_what_ran(project):
    helper = 'def show(acc):\n    print("Accuracy:", acc)  # out\nif __name__ == "__main__":\n    show(0.95)'
    assert project("from helper import show\nshow(real)", {"helper.py": helper}).origin("Accuracy: 0.95") is None


@pytest.mark.parametrize(("section", "is_invented"), [("report", True), ("thresholds", False)])
def test_a_number_from_a_configuration_file_is_invented_unless_it_is_a_bar(project, section, is_invented):
    program = project(
        f'config = yaml.safe_load(open("config.yaml"))\nprint("Accuracy:", config["{section}"]["accuracy"])',
        {"config.yaml": f"{section}:\n  accuracy: 0.95  # here\n"},
    )
    origin = program.origin("Accuracy: 0.95")
    assert (origin and origin.site) == (program.marked("here") if is_invented else None)


def test_a_results_file_is_not_read_as_configuration(project):
    code = 'print("Accuracy:", json.load(open("metrics.json"))["accuracy"])'
    assert project(code, {"metrics.json": '{"accuracy": 0.95}'}).origin("Accuracy: 0.95") is None


def test_a_notebook_is_one_module_with_lines_counted_in_each_cell(tmp_path):
    sources = [("markdown", "# Title"), ("code", "%matplotlib inline\nacc = 0.95"), ("code", "print('Accuracy:', acc)")]
    cells = [{"cell_type": kind, "source": source} for kind, source in sources]
    (tmp_path / "a.ipynb").write_text(json.dumps({"cells": cells}))
    finder, literal = OriginFinder(tmp_path, ["a.ipynb"]), Site(file="a.ipynb", cell=2, line=2)
    assert finder.origin(STATEMENT, "Accuracy: 0.95", Site(file="a.ipynb", cell=3, line=1)).site == literal
    assert finder.constants() == [(0.95, literal)]


def test_without_a_site_the_words_of_the_line_find_it(project):
    program = project('print(0.95)\nprint("Accuracy:", 0.95)  # here\nprint("Test accuracy:", real)')
    assert program.finder.origin(STATEMENT, "Accuracy: 0.95", None).site == program.marked("here")
    assert program.finder.origin(STATEMENT, "Test accuracy: 0.95", None) is None


def test_constants_leave_out_whole_numbers(project):
    program = project("a = 3 + 2.0 + 1e999\nb = -0.25  # here")
    assert program.finder.constants() == [(0.25, program.marked("here"))]


HOSTILE = {
    "a syntax error": "def (",
    "deep nesting": "acc = " + "-" * 900 + "load()",
    "a huge power": "acc = 9 ** 9 ** 9 ** 9",
    "recursion": "def f(x):\n    return f(x) + f(x)\nacc = f(1)",
    "a doubling string": "acc = 'x'\n" + "acc = acc + acc\n" * 200,
    "a list inside itself": "acc = []\n" + "acc.append(acc)\n" * 50,
    "arithmetic on nested lists": "acc = [1]\n" + "acc = [acc, acc, acc]\n" * 40 + "acc = acc + 1",
    "calls that fan out": "def f0(): return load()\n"
    + "".join(f"def f{n + 1}(): return " + " + ".join([f"f{n}()"] * 9) + "\n" for n in range(10))
    + "acc = f10()",
    "nested loops": "".join(f"{' ' * n}for i in load():\n" for n in range(40)) + " " * 40 + "acc = load()",
}


@pytest.mark.parametrize("code", HOSTILE.values(), ids=HOSTILE)
def test_hostile_source_gives_no_answer(project, code):
    assert project(f'{code}\nprint("Accuracy:", acc)').origin("Accuracy: 0.95") is None


def test_a_link_out_of_the_tree_is_not_read(tmp_path):
    (tmp_path / "outside.py").write_text('print("Accuracy: 0.95")')
    (tmp_path / "tree").mkdir()
    (tmp_path / "tree/main.py").symlink_to(tmp_path / "outside.py")
    finder = OriginFinder(tmp_path / "tree", ["main.py", "missing.py"])
    assert finder.origin(STATEMENT, "Accuracy: 0.95", Site(file="main.py", line=1)) is None
