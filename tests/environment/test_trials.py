"""Whole audits in which the first environment does not do."""

import json

import pytest

import auditor
from tests.environment.packages import wheel
from tests.projects import Audited, mlaudit

pytestmark = pytest.mark.slow

README = "```\npython train.py\n```"


def kit(version, source, uploaded, **options):
    return wheel("kit", version, files={"kit.py": source}, uploaded=uploaded, **options)


@pytest.fixture
def audited(repository, audit, index, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2024-06-01T12:00:00Z")

    def run(requirements, script, **files):
        repo = repository({"README.md": README, "requirements.txt": requirements, "train.py": script, **files})
        return audit(repo, "--level", "standard")

    return run


def outcome(result):
    report = result.json("environment/environment.json")
    attempts = [(each["kind"], each["worked"]) for each in report["attempts"]]
    return {each["name"]: each["version"] for each in report["packages"]}, attempts, result.receipts[0]["exit_code"]


def test_packages_that_do_not_import_together_are_taken_from_another_day(audited, index):
    index.add(kit("1.0", "from base import old", "2021-01-01", requires=["base"]))
    index.add(wheel("base", "1.0", files={"base.py": "old = 1"}), wheel("base", "2.0", uploaded="2024-01-01"))

    result = audited("kit==1.0", "import kit")

    assert outcome(result) == ({"base": "1.0", "kit": "1.0"}, [("date", True)], 0)


def test_a_package_that_another_imports_without_requiring_it_is_added(audited, index):
    index.add(kit("1.0", "import six", "2021-01-01"), wheel("six"))

    assert outcome(audited("kit==1.0", "import kit")) == ({"kit": "1.0", "six": "1.0"}, [("package", True)], 0)


def test_a_pin_that_fails_on_the_chosen_pythons_gives_way_in_the_open(audited, index):
    index.add(kit("1.0", "from fractions import vanished", "2015-01-01"), kit("2.0", "", "2021-01-01"))

    versions, attempts, status = outcome(audited("kit==1.0", "import kit"))

    assert (versions, attempts[-1], status) == ({"kit": "2.0"}, ("release", True), 0)


def test_a_removed_api_restarts_the_audit_and_a_rebuild_replays_it(audited, index, tmp_path):
    index.add(kit("1.0", "def fit(): pass", "2021-01-01"), kit("2.0", "", "2024-01-01"))

    result = audited("kit", "import kit\nkit.fit()")

    assert outcome(result) == ({"kit": "1.0"}, [("date", True)], 0)
    assert "kit==1.0 " in result.text("environment/requirements.txt")
    [repair] = result.json("environment/environment.json")["attempts"]
    assert "AttributeError" in "".join(map(result.text, repair["logs"]))
    assert auditor.verify(result.bundle).gate == result.gate
    rebuilt = tmp_path / "rebuilt"
    done = mlaudit("rebuild", result.bundle, "--repo", result.repo, "--out", rebuilt, "--sandbox", "bubblewrap")
    assert outcome(Audited(result.repo, rebuilt, done)) == outcome(result)


def test_a_name_that_the_pinned_release_lacks_is_the_repositorys_defect(audited, index):
    removed = "def __getattr__(name): raise AttributeError(name + ' was removed')"
    index.add(kit("1.0", "def fit(): pass", "2021-01-01"), kit("2.0", removed, "2024-01-01"))
    index.add(kit("3.0", "def fit(): pass", "2024-02-01"))

    result = audited("kit==2.0", "import kit\nkit.fit()")

    assert outcome(result) == ({"kit": "2.0"}, [], 1)
    assert result.finding("unknown-symbol")["severity"] == "critical"


def test_an_environment_that_breaks_another_workflow_is_taken_back(audited, index):
    index.add(kit("1.0", "def fit(): pass\nready = False", "2021-01-01"), kit("2.0", "ready = True", "2024-01-01"))
    other = {"README.md": "```\npython train.py\npython score.py\n```", "score.py": "import kit\nassert kit.ready"}

    result = audited("kit", "import kit\nkit.fit()", **other)

    assert outcome(result) == ({"kit": "2.0"}, [], 1)
    assert [(each["kind"], each["worked"]) for each in result.receipts[0]["repairs"]] == [("date", False)]
    assert result.finding("unknown-symbol")["severity"] == "major"
    assert auditor.verify(result.bundle).gate == "ESCALATE"


@pytest.mark.release
def test_a_notebook_plots_beside_a_matplotlib_that_the_latest_ipython_breaks(repository, audit):
    cell = {"cell_type": "code", "source": "import matplotlib.pyplot as plt\nplt.plot([1])", "outputs": []}
    files = {"requirements.txt": "matplotlib==3.8.0", "plot.ipynb": json.dumps({"cells": [cell], "metadata": {}})}

    result = audit(repository({**files, "README.md": "```\njupyter execute plot.ipynb\n```"}), "--level", "standard")

    assert [(each["failure"], each["repairs"]) for each in result.receipts] == [(None, [])]
