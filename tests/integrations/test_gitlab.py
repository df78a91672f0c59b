import json
import os
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import jsonschema
import pytest
import yaml

import auditor
from auditor.attest.keys import generate
from tests.projects import ROOT, commit_files

PIPELINE = yaml.safe_load((ROOT / "integrations/gitlab/gitlab-ci.yml").read_text())


def test_the_example_fits_the_schema_of_gitlab():
    schema = distribution("check-jsonschema").locate_file("check_jsonschema/builtin_schemas/vendor/gitlab-ci.json")

    jsonschema.validate(PIPELINE, json.loads(schema.read_text()))


@pytest.mark.parametrize("value", ["", "key.pem"])
def test_an_empty_signing_key_fails_the_job(tmp_path, value):
    (tmp_path / "key.pem").write_text("\n")
    env = os.environ | {"MLAUDIT_SIGNING_KEY": value}

    script = "\n".join(PIPELINE["mlaudit"]["script"])
    done = subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=env, capture_output=True, text=True)

    assert done.returncode == 2 and "is empty" in done.stderr


@pytest.mark.slow
def test_its_script_keeps_the_status_of_a_failed_audit_and_still_writes_the_artifacts(tmp_path):
    job = PIPELINE["mlaudit"]
    repo = commit_files(tmp_path / "repo", {"README.md": "```sh\npython run.py\n```", "run.py": "raise ValueError"})
    private, public = generate(tmp_path / "ci")
    env = (
        os.environ | job["variables"] | {"MLAUDIT_CONFIG_DIR": str(tmp_path / "c"), "MLAUDIT_SIGNING_KEY": str(private)}
    )
    env["PATH"] = f"{Path(sys.executable).parent}:{env['PATH']}"

    done = subprocess.run(["bash", "-ec", "\n".join(job["script"])], cwd=repo, env=env, capture_output=True, text=True)

    assert done.returncode == 1, done.stderr
    assert auditor.verify(repo / job["artifacts"]["paths"][0], keys=[public]).gate == "FAIL"
    assert "<failure" in (repo / job["artifacts"]["reports"]["junit"]).read_text()
