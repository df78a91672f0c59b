"""The same audit on every sandbox, and again from its bundle on a cold machine."""

import json
import shutil
import subprocess

import pytest

import auditor
from tests.projects import EXAMPLES, MLAUDIT, Audited, audit_with_cli, commit_copy, mlaudit, write_files
from tests.sandbox.backends import audit_on, set_up, workspace

pytestmark = pytest.mark.slow


def predictions_digest(audited):
    return [e["predictions_sha256"] for e in audited.json("metrics/metrics_report.json")["evaluations"]]


@pytest.mark.parametrize(
    "name",
    [
        "docker",
        "nix",
        "unshare-unprivileged",
        *(pytest.param(name, marks=pytest.mark.release) for name in ("podman", "bubblewrap-unprivileged")),
    ],
)
def test_every_sandbox_gives_the_same_predictions_and_verdict(name, honest):
    backend = set_up(name)
    with workspace(backend) as folder:
        repo = commit_copy(EXAMPLES / "honest", folder / "repo", backend.files)

        audited = audit_on(backend, repo, folder, "--level", "standard")

        assert (audited.gate, audited.verdicts) == (honest.gate, honest.verdicts)
        assert predictions_digest(audited) == predictions_digest(honest)
        assert audited.receipts[0]["files_read"] == honest.receipts[0]["files_read"]
        assert [file["path"] for file in audited.receipts[0]["files_written"]] == ["model.joblib"]
        isolation = audited.json("environment/environment.json")["isolation"]
        assert isolation["hermetic"] == bool(isolation["reference"]) == (backend.sandbox in ("docker", "nix"))
        assert ("/nix/store/" in audited.text("repo_snapshot/sbom.json")) == (name == "nix")


@pytest.fixture(scope="module")
def vendored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vendored")
    mlaudit("attest", "keygen", "--out", folder / "signer")
    repo = shutil.copytree(EXAMPLES / "honest", folder / "repo")
    return audit_with_cli(repo, folder / "bundle", "--level", "standard", "--vendor", "--key", folder / "signer.pem")


def rebuild_offline(bundle, signer, home, *arguments):
    """Under a new home, with empty caches, in a network namespace that holds nothing."""
    env = {
        "HOME": str(home),
        "MLAUDIT_CACHE_DIR": "",
        "MLAUDIT_CONFIG_DIR": "",
        "XDG_CACHE_HOME": "",
        "XDG_CONFIG_HOME": "",
    }
    offline = ["bwrap", "--dev-bind", "/", "/", "--unshare-net", *MLAUDIT]
    arguments = [bundle, "--out", home / "rebuilt", "--key", signer, "--sandbox", "bubblewrap", *arguments]
    return Audited(None, home / "rebuilt", mlaudit("rebuild", *arguments, env=env, command=offline))


def test_a_vendored_bundle_rebuilds_with_no_network_and_matches(vendored, tmp_path):
    rebuilt = rebuild_offline(vendored.bundle, vendored.bundle.with_name("signer.pub"), tmp_path)

    assert (rebuilt.gate, rebuilt.check("rebuild-mismatch")["status"]) == ("PASS", "passed")
    assert predictions_digest(rebuilt) == predictions_digest(vendored)
    original = rebuilt.json("repo_snapshot/repo_manifest.json")["rebuild_of"]
    assert original["audit_id"] == vendored.json("evidence_manifest.json")["audit_id"]
    assert auditor.verify(rebuilt.bundle, keys=list(tmp_path.glob(".config/mlaudit/*.pub"))).gate == "PASS"


@pytest.mark.release
def test_a_rebuild_from_data_with_one_byte_changed_names_the_file_and_the_numbers(vendored, tmp_path):
    repo = shutil.copytree(vendored.repo, tmp_path / "repo")
    data = repo / "data/pumps.csv"
    data.write_text(data.read_text().replace("\n6", "\n9", 1))

    rebuilt = rebuild_offline(vendored.bundle, vendored.bundle.with_name("signer.pub"), tmp_path, "--repo", repo)

    assert rebuilt.process.returncode != 0
    assert rebuilt.finding("rebuild-mismatch")["file"] == "data/pumps.csv"
    assert rebuilt.json("reruns/rebuild/comparison.json")["differences"]


@pytest.mark.parametrize("pattern", ["repo_snapshot/source/data/pumps.csv", "environment/wheels/joblib-*.whl"])
def test_a_changed_byte_in_a_vendored_file_is_named_before_anything_runs(pattern, vendored, tmp_path):
    bundle = tmp_path / "bundle"
    subprocess.run(["cp", "-al", vendored.bundle, bundle], check=True)
    (file,) = bundle.glob(pattern)
    content = bytearray(file.read_bytes())
    content[100] ^= 1
    file.unlink()
    file.write_bytes(content)

    rebuilt = rebuild_offline(bundle, vendored.bundle.with_name("signer.pub"), tmp_path)

    assert (rebuilt.process.returncode, rebuilt.bundle.exists()) == (4, False)
    assert file.name in rebuilt.process.stderr


def test_a_rebuild_takes_the_audited_commit_and_asks_for_the_inputs_again(repository, audit, tmp_path):
    repo = repository({".gitignore": "*.csv\n", "train.py": "print(open('rows.csv').read())\n"})
    write_files(repo, {"rows.csv": "a,b"})
    original = audit(repo, "--level", "standard", "--command", "python train.py", "--input", "rows.csv")
    write_files(repo, {"rows.csv": "a,c", "train.py": "raise SystemExit('not the audited commit')"})
    arguments = ["rebuild", original.bundle, "--out", tmp_path / "rebuilt", "--sandbox", "bubblewrap"]

    assert "--repo" in mlaudit(*arguments).stderr
    assert "--input" in mlaudit(*arguments, "--repo", repo).stderr
    done = mlaudit(*arguments, "--repo", repo, "--input", "rows.csv", "--json")

    (finding,) = [f for f in json.loads(done.stdout)["findings"] if f["rule"] == "rebuild-mismatch"]
    assert done.returncode == 3 and "inputs: rows.csv" in finding["message"]
