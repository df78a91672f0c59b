import json

import pytest

import auditor
from tests.projects import Audited, mlaudit

pytestmark = pytest.mark.slow


def test_a_config_from_outside_is_used_signed_and_kept_for_a_rebuild(repository, tmp_path):
    repo = repository({"job.py": "import os, sys\nprint(os.environ['RATE'], sys.argv[1])\n"})
    config = tmp_path / "outside.yaml"
    config.write_text("env: {RATE: 0.10}\nworkflows: [python job.py fast]\n")
    first, second = Audited(repo, tmp_path / "first"), Audited(repo, tmp_path / "second")

    auditor.audit(repo, level="standard", out=first.bundle, config=config, sandbox="bubblewrap")
    text = config.read_text()
    config.unlink()
    mlaudit("rebuild", first.bundle, "--repo", repo, "--out", second.bundle, "--sandbox", "bubblewrap")

    for audited in (first, second):
        auditor.verify(audited.bundle)
        manifest = audited.json("repo_snapshot/repo_manifest.json")
        assert (manifest["operator_config"], manifest["plan"]["workflows"][0]["origin"]) == (text, "operator")
        assert audited.text("execution/job.stdout.txt") == "0.10 fast\n"
        assert str(tmp_path) not in audited.text("repo_snapshot/repo_manifest.json")


def test_the_remedies_of_the_obstacles_get_a_repository_running(repository, audit, tmp_path):
    readme = "Training takes about 2 hours.\n\n```sh\npython train.py\n```\n"
    repo = repository({"README.md": readme, "train.py": "import os\nprint(os.environ['REGION'])\n"})

    def obstacles(*options):
        done = audit(repo, "--level", "standard", "--json", *options)
        return json.loads(done.process.stdout)["obstacles"], done

    [long], first = obstacles()
    assert (long["kind"], first.gate) == ("long-training", "ESCALATE")
    assert "--timeout 14400" in first.text("docs/audit_report.md")

    [variable], _ = obstacles(*long["options"])
    (tmp_path / "outside.yaml").write_text(json.dumps(variable["config"]).replace("<value>", "north"))

    left, last = obstacles(*long["options"], "--config", tmp_path / "outside.yaml")
    assert (left, last.text("execution/train.stdout.txt")) == ([], "north\n")


def test_a_fleet_gives_its_config_and_time_limit_to_each_audit(repository, tmp_path):
    repository({"job.py": "print(1)\n"})
    (tmp_path / "list.txt").write_text("repo\n")
    (tmp_path / "outside.yaml").write_text("workflows: [python job.py]\n")
    options = ["--config", tmp_path / "outside.yaml", "--time-limit", "0.001", "--workers", "1", "--json"]

    done = mlaudit("fleet", tmp_path / "list.txt", "--out", tmp_path / "fleet", *options)

    [row] = json.loads(done.stdout)["repositories"]
    assert (row["status"], row["gate"]) == ("audited", "ESCALATE"), row
    manifest = Audited(tmp_path, tmp_path / "fleet" / row["bundle"]).json("repo_snapshot/repo_manifest.json")
    assert manifest["operator_config"] == "workflows: [python job.py]\n"
