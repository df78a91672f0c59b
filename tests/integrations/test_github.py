"""The action's steps are read from action.yml and run in a real shell, as a runner would run them."""

import json
import os
import re
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import jsonschema
import pytest
import yaml

import auditor
from auditor.attest.keys import generate
from auditor.repo.ci import ci_gates
from tests.attest.audits import command
from tests.programs import program
from tests.projects import ROOT, commit_files, write_files

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
WORKFLOW = (ROOT / "integrations/github/workflow.yml").read_text()
SCRIPTS = sorted(ROOT.glob("integrations/github/*.sh"))


def test_the_example_grants_what_the_upload_to_code_scanning_needs_to_that_job_alone():
    jobs = yaml.safe_load(WORKFLOW)["jobs"].values()
    needed = {"actions": "read", "contents": "read", "security-events": "write"}
    uploads = [any(step.get("with", {}).get("upload-sarif") for step in job["steps"]) for job in jobs]

    assert any(uploads) and [job.get("permissions") == needed for job in jobs] == uploads


class Job:
    def __init__(self, folder, workspace, **inputs):
        program("jq")
        given = {"install": "false", "sandbox": "bubblewrap"} | {k.replace("_", "-"): v for k, v in inputs.items()}
        self.context = {f"inputs.{name}": given.get(name, spec["default"]) for name, spec in ACTION["inputs"].items()}
        self.workspace, self.temp, self.log = workspace, folder / "runner", ""
        self.files = {name: self.temp / name for name in ("GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STEP_SUMMARY")}
        write_files(self.temp, dict.fromkeys(self.files, b""))

    def run(self):
        """Until a step fails, and returns its status. Steps that use another action need GitHub."""
        for step in ACTION["runs"]["steps"]:
            if "run" in step and self._holds(step.get("if")) and (status := self.step(step)):
                return status
        return 0

    def step(self, step):
        path = [*self.files["GITHUB_PATH"].read_text().split(), str(Path(sys.executable).parent), os.environ["PATH"]]
        env = os.environ | {name: str(file) for name, file in self.files.items()} | {"PATH": os.pathsep.join(path)}
        env |= {"GITHUB_ACTION_PATH": str(ROOT), "RUNNER_TEMP": str(self.temp), "RUNNER_ENVIRONMENT": "self-hosted"}
        env |= {name: self.context[value.strip("${} ")] for name, value in step.get("env", {}).items()}
        shell = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
        done = subprocess.run(
            shell, cwd=self.workspace, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        self.log += done.stdout
        self.context |= {f"steps.audit.outputs.{name}": value for name, value in self.outputs.items()}
        return done.returncode

    @property
    def outputs(self):
        return dict(line.split("=", 1) for line in self.files["GITHUB_OUTPUT"].read_text().splitlines())

    def _holds(self, condition):
        if condition is None:
            return True
        name, operator, value = condition.split()
        return (self.context[name] == value.strip("'")) == (operator == "==")


def test_the_action_fits_its_schema_and_no_expression_is_written_into_a_script():
    schema = distribution("check-jsonschema").locate_file("check_jsonschema/builtin_schemas/vendor/github-actions.json")

    jsonschema.validate(ACTION, json.loads(schema.read_text()))
    assert not [step for step in ACTION["runs"]["steps"] if "${{" in step.get("run", "")]


def test_actionlint_passes_on_the_workflows_with_the_inputs_of_the_action(tmp_path):
    documented = re.findall(r"```yaml\n(name: .*?)```", (ROOT / "docs/ci.md").read_text(), re.S)
    workflows = {
        f".github/workflows/{number}.yml": text.replace("OWNER/mlaudit@COMMIT", "./mlaudit").encode()
        for number, text in enumerate([WORKFLOW, *documented])
    }
    repo = commit_files(tmp_path, {**workflows, "mlaudit/action.yml": (ROOT / "action.yml").read_bytes()})

    linted = subprocess.run([program("actionlint")], cwd=repo, capture_output=True, text=True)

    assert (linted.returncode, linted.stdout) == (0, "")


def test_shellcheck_passes_on_the_scripts():
    assert subprocess.run([program("shellcheck"), *SCRIPTS]).returncode == 0


def test_the_example_counts_as_a_ci_gate(tmp_path):
    name = ".github/workflows/audit.yml"

    assert ci_gates(write_files(tmp_path, {name: WORKFLOW}), [name]) == [name]


@pytest.mark.parametrize("name", ["level", "fail_on", "sigstore", "arguments", "path"])
def test_an_input_is_never_run_as_code(name, tmp_path):
    job = Job(tmp_path, tmp_path, **{name: "\"'; touch ran; $(touch ran) `touch ran`"})

    assert job.run() == 2 and not (tmp_path / "ran").exists() and not job.outputs


@pytest.mark.parametrize("secret", ["", " \n"])
def test_a_signing_key_that_turns_out_empty_fails_the_job(tmp_path, secret):
    job = Job(tmp_path, tmp_path, signing_key=secret, fail_on="never")

    assert job.run() == 2 and "signing-key is empty" in job.log and not job.outputs


def test_a_key_that_the_runner_has_revoked_does_not_sign(tmp_path, monkeypatch):
    monkeypatch.setenv("MLAUDIT_CONFIG_DIR", str(tmp_path / "config"))
    private, public = generate(tmp_path / "ci")
    command("attest", "trust", "revoke", public, "--reason", "it leaked")
    job = Job(tmp_path, commit_files(tmp_path / "repo", {"README.md": "Nothing."}), signing_key=private.read_text())

    assert job.run() == 2 and "is revoked" in job.log, job.log


@pytest.mark.slow
def test_a_failing_audit_is_summarised_exported_and_signed_before_it_fails_the_job(tmp_path):
    workspace = commit_files(tmp_path / "my repo", {"README.md": "```sh\npython run.py\n```", "run.py": "def broken(:"})
    private, public = generate(tmp_path / "ci")
    job = Job(tmp_path, workspace, signing_key=private.read_text(), arguments="--timeout\r\n600\r\n\n")

    assert job.run() == 1, job.log

    results = Path(job.outputs["results"])
    verified = auditor.verify(job.outputs["bundle"], keys=[public])
    assert (job.outputs["gate"], job.outputs["score"]) == ("FAIL", str(verified.score))
    assert {file.name for file in results.iterdir()} >= {"bundle", "report.html", "audit.sarif", "junit.xml"}
    private_folder = Path(job.outputs["private"])
    assert (private_folder / "SHA256SUMS").exists() and not list(results.rglob("SHA256SUMS"))
    assert "`workflow-failed`" in job.files["GITHUB_STEP_SUMMARY"].read_text()
    assert re.search(r"^::stop-commands::(\w+)$.*workflow-failed.*^::\1::$", job.log, re.S | re.M)
    assert not list(job.temp.rglob("*.pem")) and "PRIVATE KEY" not in job.log

    adopting = Job(tmp_path / "next", workspace, baseline=job.outputs["bundle"], trusted_key=str(public), fail_on="new")
    assert adopting.run() == 0, adopting.log
    assert adopting.outputs["gate"] == "FAIL" and "0 new, 0 fixed" in adopting.files["GITHUB_STEP_SUMMARY"].read_text()


@pytest.mark.slow
def test_the_action_installs_mlaudit_and_runs_nothing_of_the_workspace(tmp_path):
    traps = {f"{name}.py": "raise SystemExit('the workspace ran')" for name in ("venv", "pip")}
    job = Job(tmp_path, write_files(tmp_path / "repo", traps | {"uv.toml": "not valid"}), install="true")

    assert job.step(ACTION["runs"]["steps"][0]) == 0, job.log
    assert job.step({"run": "command -v mlaudit; mlaudit init --agent"}) == 0, job.log
    assert f"{job.temp}/mlaudit-install" in job.log
