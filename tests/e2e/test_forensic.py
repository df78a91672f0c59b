"""The forensic level in a real sandbox: the gold standard, the budget, earlier audits and an interrupt."""

import os
import signal
import subprocess
import time
import uuid

import pytest

import auditor
from tests.e2e.test_containment import processes_marked
from tests.frameworks.environment import cpu_wheels
from tests.projects import EXAMPLES, MLAUDIT, REQUIREMENTS, commit_copy, mlaudit
from tests.sandbox.backends import audit_on, set_up, workspace

pytestmark = pytest.mark.slow

# It sleeps once the probe perturbs its predictions, which only a challenge does.
STALLS_WHEN_CHALLENGED = """
    import time
    from sklearn.datasets import load_iris
    from sklearn.naive_bayes import GaussianNB
    from sklearn.model_selection import train_test_split

    X_train, X_test, y_train, y_test = train_test_split(*load_iris(return_X_y=True), random_state=0)
    accuracy = GaussianNB().fit(X_train, y_train).score(X_test, y_test)
    print(f"Test accuracy: {accuracy:.3f}")
    if accuracy < 0.9:
        open("/tmp/stalled", "w").close()
        time.sleep(600)
    """


def stalling(repository, mark):
    readme = f"# Iris\n\n```sh\npython train.py {mark}\n```\n"
    return repository({"train.py": STALLS_WHEN_CHALLENGED, "README.md": readme, "requirements.txt": REQUIREMENTS})


@pytest.mark.release
def test_the_pytorch_example_reaches_the_gold_standard_on_docker():
    backend = set_up("docker")
    cpu_wheels()
    with workspace(backend) as folder:
        repo = commit_copy(EXAMPLES / "pytorch", folder / "repo")
        arguments = ["--level", "forensic", "--seeds", "5", "--policy", "production"]

        audited = audit_on(backend, repo, folder, *arguments)

        verdict = audited.json("verdict.json")
        assert (verdict["gate"], verdict["band"], verdict["gold_standard_unmet"]) == ("PASS", "Forensic-ready", [])
        assert audited.verdicts == ["VERIFIED"] and audited.check("rebuild-mismatch")["status"] == "passed"
        outcomes = audited.json("reruns/challenge-summary.json")["outcomes"]
        assert {"perturbed", "permuted-at-fit", "other-seed"} <= {each["kind"] for each in outcomes if each["held"]}
        keys = list(folder.glob("*.pub")) if backend.user else []
        assert auditor.verify(audited.bundle, keys=keys, policy="production").gate == "PASS"


def test_an_interrupted_audit_resumes_and_keeps_the_run_that_its_budget_cuts_short(repository, audit, honest, tmp_path):
    mark = uuid.uuid4().hex
    repo, scratch = stalling(repository, mark), tmp_path / "scratch"
    scratch.mkdir()
    options = ["--level", "forensic", "--against", honest.bundle]
    command = [*MLAUDIT, "run", repo, *options, "--sandbox", "bubblewrap", "--out", tmp_path / "bundle"]
    running = subprocess.Popen(command, env=os.environ | {"TMPDIR": str(scratch)}, stderr=subprocess.DEVNULL)
    # os.walk, unlike glob, passes over the folders that the audit removes meanwhile.
    while running.poll() is None and not any("stalled" in names for _, _, names in os.walk(scratch)):
        time.sleep(0.2)

    running.send_signal(signal.SIGTERM)

    assert (running.wait(timeout=120), processes_marked(mark)) == (130, [])
    audited = audit(repo, *options, "--budget", "5")
    assert audited.process.stderr.count("kept from the interrupted audit") == 6
    summary = audited.json("reruns/challenge-summary.json")
    assert [run["status"] for run in summary["runs"][:2]] == ["cut-short", "not-run"]
    assert '"stopped_by":"timeout"' in audited.text("reruns/challenge-perturbed-1/commands.jsonl").replace(" ", "")
    assert (audited.process.returncode, audited.serious) == (3, set())
    (earlier,) = summary["earlier"]
    assert not earlier["same_inputs"] and "train.py" in {change["subject"] for change in earlier["changes"]}
    assert mlaudit("attest", "verify", audited.bundle).returncode == 3
