import pickle

from sklearn.tree import DecisionTreeClassifier

from tests.projects import REQUIREMENTS

TRAIN = """
    import json, pickle, time
    from sklearn.datasets import load_wine
    from sklearn.model_selection import train_test_split
    from sklearn.tree import DecisionTreeClassifier

    X_train, X_test, y_train, y_test = train_test_split(*load_wine(return_X_y=True), random_state=0)
    model = DecisionTreeClassifier(max_depth=1, random_state=0).fit(X_train, y_train)
    predicted = model.predict(X_test)
    json.dump({"accuracy": (predicted == y_test).mean()}, open("metrics.json", "w"))
    json.dump({"rows": len(y_test), "finished": time.time(), "seconds": 0.2}, open("summary.json", "w"))
    open("predictions.csv", "w").write("prediction\\n" + "".join(f"{label}\\n" for label in predicted))
    open("train.log", "w").write("done")
    pickle.dump(model, open("model.pkl", "wb"))
"""


def test_committed_results_of_another_model_are_stale_and_its_logs_and_timings_are_not(repository, audit):
    files = {
        "README.md": "The tree is tuned with grid search on 178 samples of wine data.\n\n    python train.py\n",
        "requirements.txt": REQUIREMENTS,
        "train.py": TRAIN,
        "model.pkl": pickle.dumps(DecisionTreeClassifier(max_depth=4, random_state=0).fit([[0], [1]], [0, 1])),
        "metrics.json": '{\n  "accuracy": 0.9333\n}',
        "predictions.csv": "prediction\n" + "2\n" * 45,
        "summary.json": '{"rows": 45, "finished": 1700000000.0, "seconds": 7.5}',
        "train.log": "accuracy: 0.5",
    }
    audited = audit(repository(files), "--level", "standard")

    stale = {finding["file"]: finding for finding in audited.findings if finding["rule"] == "stale-artifact"}
    assert stale.keys() == {"model.pkl", "metrics.json", "predictions.csv"}
    assert "max_depth=4" in stale["model.pkl"]["message"]
    assert stale["metrics.json"]["line"] == 2
    assert audited.finding("overclaim")["line"] == 1
    assert [claim["verdict"] for claim in audited.claims if claim["claim_type"] == "data"] == ["VERIFIED"]


def test_a_variable_that_no_document_gives_is_one_finding_and_escalates(repository, audit):
    files = {
        "README.md": "Run it:\n\n    python train.py\n",
        "train.py": "import os\n\ndef main():\n    folder = os.getenv('RUN_DIR')\n    os.makedirs(folder)\n\nmain()\n",
    }
    audited = audit(repository(files), "--level", "standard")

    assert audited.serious == {"undocumented-input"}
    assert audited.finding("undocumented-input")["line"] == 4
    assert audited.gate == "ESCALATE"
