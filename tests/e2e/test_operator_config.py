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
