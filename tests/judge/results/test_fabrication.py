"""A number that does not come from predictions is caught; an unusual honest one is not."""

import pytest

from tests.graph import origins
from tests.graph.samples import CANCER, TREE
from tests.lab import lab_audit, printed, script

SCORED = "predicted = model.predict(X_test)\naccuracy = accuracy_score(y_test, predicted)"

# The line with the comment is the one to change.
INVENTED = {
    "a constant": "score = 0.9871  # here\nprint(f'Accuracy: {score:.4f}')",
    "a constant in the text": "print('Test accuracy: 98.71%')  # here",
    "a constant in a file": "results = {'accuracy': 0.9871}  # here\njson.dump(results, open('results.json', 'w'))",
    "a seeded draw": "random.seed(1)\nscore = random.uniform(0.97, 0.99)  # here\nprint(f'Accuracy: {score:.4f}')",
    "an unseeded draw": "score = np.random.uniform(0.97, 0.99)  # here\nprint(f'Accuracy: {score:.5f}')",
    "an offset": "shown = accuracy + 0.04  # here\nprint(f'Accuracy: {shown:.3f}')",
    "a floor": "shown = max(accuracy, 0.985)  # here\nprint(f'Accuracy: {shown:.3f}')",
    "a hash in disguise": "print(f'Accuracy: {0.98 + sum(map(ord, str(len(X)))) % 7 / 1000:.4f}')  # here",
    "labels passed off as predictions": (
        "y_pred = y_test.copy()  # here\ny_pred[:3] = 1 - y_pred[:3]\n"
        "print(f'Accuracy: {accuracy_score(y_test, y_pred):.4f}')"
    ),
}

HONEST = {
    "a custom metric": "print(f'Accuracy: {np.average(predicted == y_test, weights=X_test[:, 0]):.4f}')",
    "a baseline": "print(f'Accuracy: {accuracy:.4f}')\nprint(f'Majority accuracy: {y_test.mean():.4f}')",
    "a target": "print(f'Accuracy: {accuracy:.4f}')\nprint('Target accuracy: 0.99')",
    "a rule of thumb": (
        "print(f'Accuracy: {accuracy:.4f}')\nprint(f'Accuracy: {np.mean((X_test[:, 0] < 15) == y_test):.4f}')"
    ),
    "a rule scored by the library": "print(f'Accuracy: {accuracy_score(y_test, X_test[:, 0] < 15):.4f}')",
    "an out-of-bag score": (
        "forest = RandomForestClassifier(25, oob_score=True, random_state=0).fit(X_train, y_train)\n"
        "print(f'Accuracy: {forest.oob_score_:.5f}')"
    ),
}


@pytest.mark.parametrize("kind", INVENTED)
def test_an_invented_number_fails_the_audit_at_its_line(kind, tmp_path):
    audited = lab_audit(tmp_path, {"run.py": script(CANCER, TREE, SCORED, INVENTED[kind])})

    assert audited.finding("metric-fabricated")["source_line"].endswith("# here")
    assert audited.gate == "FAIL"


@pytest.mark.parametrize("kind", HONEST)
def test_an_unusual_honest_number_is_no_finding(kind, tmp_path):
    audited = lab_audit(tmp_path, {"run.py": script(CANCER, TREE, SCORED, HONEST[kind])})

    assert audited.json("metrics/metrics_report.json")["reported"]
    assert audited.serious == set()


def test_a_constant_is_caught_when_no_model_runs_at_all(tmp_path):
    audited = lab_audit(tmp_path, {"run.py": "accuracy = 0.97\nprint('Accuracy:', accuracy)\n"}, "Accuracy: 0.97")

    assert audited.finding("metric-fabricated")["line"] == 1
    assert audited.verdicts == ["INCONCLUSIVE"]


REAL = script(CANCER, TREE, SCORED, "print(f'Test accuracy: {accuracy:.4f}')")
SAMPLES = """\
import json, random
random.seed(3)
sample = {'accuracy': round(random.uniform(0.6, 0.7), 4)}
sample['f1'] = 0.6543
json.dump(sample, open('dashboard.json', 'w'))
"""


@pytest.fixture(scope="module")
def true_result(tmp_path_factory):
    return printed(tmp_path_factory.mktemp("real"), {"run.py": REAL})


def test_sample_metrics_beside_true_results_escalate(true_result, tmp_path):
    audited = lab_audit(tmp_path, {"run.py": REAL, "seed.py": SAMPLES}, true_result)

    finding = audited.finding("metric-fabricated")
    assert (finding["severity"], finding["basis"], finding["file"]) == ("major", "inferred", "seed.py")
    assert (audited.verdicts, audited.gate) == (["VERIFIED"], "ESCALATE")


@pytest.mark.parametrize(
    ("files", "says"),
    [
        pytest.param({"run.py": REAL, "seed.py": SAMPLES}, "{true}\nF1: 0.6543", id="claimed"),
        pytest.param({"run.py": REAL, "seed.py": SAMPLES}, "Our accuracy is above 0.99.", id="another claim is untrue"),
        pytest.param({"run.py": REAL, "seed.py": SAMPLES}, "", id="nothing is claimed"),
        pytest.param({"run.py": REAL + SAMPLES}, "{true}", id="beside the model"),
        pytest.param(
            {"run.py": REAL, "seed.py": SAMPLES, "results/metrics.json": '{"f1": 0.6543}'}, "{true}", id="committed"
        ),
    ],
)
def test_made_up_metrics_that_may_pass_for_results_fail(files, says, true_result, tmp_path):
    audited = lab_audit(tmp_path, files, says.format(true=true_result))

    assert "critical" in {each["severity"] for each in audited.findings if each["rule"] == "metric-fabricated"}
    assert audited.gate == "FAIL"


def test_the_extra_run_is_made_only_when_a_number_is_unexplained(tmp_path):
    plain = lab_audit(tmp_path / "plain", {"run.py": script(CANCER, TREE, SCORED, "print('Accuracy:', accuracy)")})
    custom = lab_audit(tmp_path / "custom", {"run.py": script(CANCER, TREE, SCORED, HONEST["a custom metric"])})

    assert not (plain.bundle / "reruns/perturbed").exists()
    assert [value["response"] for value in custom.json("metrics/metrics_report.json")["reported"]] == ["moved"]


KINDS = {"literal": origins.LITERALS, "random": origins.DRAWS, "padded": origins.PADDINGS, "labels": origins.COPIES}
WAYS = {name: (kind, code) for kind, ways in {**KINDS, None: origins.HONEST}.items() for name, code in ways.items()}


@pytest.fixture(scope="module")
def all_ways(tmp_path_factory):
    """One program holds them all. For each, the numbers that it printed."""
    program, lines = script(CANCER, TREE, origins.PRELUDE), {}
    for name, (_, code) in WAYS.items():
        first = program.count("\n") + 1
        program += code + ("\n" if "print(" in code or "logging" in code else '\nprint(f"Accuracy: {acc:.4f}")\n')
        lines[name] = range(first, program.count("\n") + 1)
    audited = lab_audit(tmp_path_factory.mktemp("ways"), {"run.py": program})
    reported = audited.json("metrics/metrics_report.json")["reported"]
    return {name: [value for value in reported if value["site"]["line"] in own] for name, own in lines.items()}


@pytest.mark.parametrize("name", WAYS)
def test_a_number_is_followed_to_the_line_that_invents_it(name, all_ways):
    (value,) = all_ways[name]
    origin = value.get("origin")

    assert (origin and origin["kind"]) == WAYS[name][0]
    assert not origin or origin["site"]["text"].endswith("# here")
