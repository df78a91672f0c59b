import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from pre_commit.clientlib import load_manifest

from tests.projects import ROOT, commit_files, git, write_files

MANIFEST = ROOT / ".pre-commit-hooks.yaml"


def test_pre_commit_accepts_the_manifest():
    assert [hook["id"] for hook in load_manifest(str(MANIFEST))] == ["mlaudit"]


@pytest.mark.slow
def test_the_hook_stops_a_commit_with_a_critical_finding_and_leaves_the_work_tree_alone(tmp_path):
    # As a hook of the system it runs this mlaudit, and builds no environment for another.
    hook = yaml.safe_load(MANIFEST.read_text())[0] | {"language": "system", "args": ["--sandbox", "bubblewrap"]}
    config = yaml.safe_dump({"repos": [{"repo": "local", "hooks": [hook]}]})
    files = {".pre-commit-config.yaml": config, "README.md": "```sh\npython run.py\n```", "run.py": "print(1)\n"}
    repo = commit_files(tmp_path / "repo", files)
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "PRE_COMMIT_HOME": str(tmp_path)}
    subprocess.run(["pre-commit", "install"], cwd=repo, env=env, check=True)

    def commit(program):
        write_files(repo, {"run.py": program})
        command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.org", "commit", "-am", "Change it"]
        return subprocess.run(command, cwd=repo, env=env, capture_output=True, text=True)

    stopped, made = commit("def broken(:\n"), commit("print(2)\n")

    assert stopped.returncode == 1 and "critical[" in stopped.stderr
    assert made.returncode == 0, made.stderr
    assert git(repo, "status", "--porcelain") == ""
    assert {kept.name for kept in (repo / ".git/mlaudit-hook").iterdir()} == {"bundle", "bundle.private"}
