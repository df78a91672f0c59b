"""Real audits for the tests of reports and exports."""

import json

import pytest

from tests.lab import lab_audit, script

HOSTILE = (
    '=1+1 <img src=x onerror="alert(1)"> </script></style></title></svg></code> [link](http://example.invalid) '
    "![i](x) www.example.invalid | `` {0} ]]> &amp; \x1b[31m \u202e"
)
HOSTILE_FILE = "=a<b>&[x](y)#1.py"

_LEAKY = script("""
    X, y = datasets.load_breast_cancer(return_X_y=True)
    X, y = np.vstack([X, X[y == 0]]), np.concatenate([y, y[y == 0]])
    X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=1)
    search = GridSearchCV(DecisionTreeClassifier(random_state=0), {"max_depth": [1, 3]}, cv=2).fit(X_train, y_train)
    joblib.dump(search.best_estimator_, "model.joblib")
    print("accuracy", accuracy_score(y_test, search.predict(X_test)))
""")
_WAIVING = """
version: 1
name: team
extends: default
waivers:
  - {rule: workflow-failed, owner: Platform team, reason: The script is being replaced, expires: 2999-01-01}
  - {rule: no-tests, owner: Platform team, reason: Tests were due long ago, expires: 2020-01-01}
"""


@pytest.fixture(scope="session")
def failing(tmp_path_factory):
    """Rows are copied before the split, and the README overstates the result."""
    return lab_audit(tmp_path_factory.mktemp("failing"), {"train.py": _LEAKY}, "The test accuracy is 99.9%.")


@pytest.fixture(scope="session")
def hostile(tmp_path_factory):
    """With markup in a file's name, a source line, an error and a claim."""
    files = {
        "run.py": "import runpy\nrunpy.run_path('lib/' + " + repr(HOSTILE_FILE) + ")\n",
        f"lib/{HOSTILE_FILE}": f"raise ValueError({HOSTILE!r})\n",
        "claims.yaml": f"claims:\n  - claim_text: {json.dumps(HOSTILE)}\n",
    }
    return lab_audit(tmp_path_factory.mktemp("hostile"), files, "Accuracy is 0.91 &lt;script&gt; \\[a\\](b).")


@pytest.fixture(scope="session")
def waived(tmp_path_factory):
    """Its policy is `policy.yaml`, beside the bundle."""
    folder = tmp_path_factory.mktemp("waived")
    (folder / "policy.yaml").write_text(_WAIVING)
    return lab_audit(folder, {"run.py": "raise ValueError('broken')\n"}, policy=str(folder / "policy.yaml"))
