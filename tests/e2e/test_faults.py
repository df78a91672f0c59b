"""No fault leaves a bundle that verifies wrongly, loses an earlier one, or needs cleaning up by hand."""

import os
import shlex
import signal
import subprocess
import sys

import pytest

import auditor
from auditor.attest.seal import steps_for
from auditor.records.base import Level
from tests.projects import MLAUDIT, ROOT, commit_files, mlaudit

pytestmark = pytest.mark.slow

PROJECT = {
    "train.py": "open('model.txt', 'w').write('x' * 300_000)\nprint('done')",
    "README.md": "# Project\n\n```sh\npython train.py\n```\n",
}
# The real command, killed when one step has done its work and is not yet sealed.
KILLED_BEFORE_SEAL = """
import os, sys
from auditor.attest.seal import Sealer
from auditor.bundle.writer import BundleWriter
from auditor.cli import main

victim, seal = sys.argv.pop(1), Sealer.seal
Sealer.seal = lambda self, step, *rest: os.kill(os.getpid(), 9) if step == victim else seal(self, step, *rest)
BundleWriter.publish = lambda self: os.kill(os.getpid(), 9)
main()
"""


@pytest.fixture
def places(tmp_path):
    """The repository, `--out`, and the variables for a temporary folder and a cache of the test's own."""
    (tmp_path / "tmp").mkdir()
    env = {"TMPDIR": str(tmp_path / "tmp"), "MLAUDIT_CACHE_DIR": str(tmp_path / "cache")}
    return commit_files(tmp_path / "repo", PROJECT), tmp_path / "out/bundle", env


def run(repo, out):
    return ["run", str(repo), "--level", "standard", "--sandbox", "bubblewrap", "--out", str(out)]


def test_an_audit_that_is_killed_at_any_step_spoils_nothing_and_the_next_cleans_up(places, tmp_path):
    repo, out, env = places
    mlaudit(*run(repo, out), env=env)
    earlier = auditor.verify(out).chain.audit_id

    for step in [*steps_for(Level.STANDARD), "publishing"]:
        killed = mlaudit(step, *run(repo, out), env=env, command=[sys.executable, "-c", KILLED_BEFORE_SEAL], cwd=ROOT)
        assert killed.returncode == -signal.SIGKILL, killed.stderr
        assert auditor.verify(out).chain.audit_id == earlier
    finished = mlaudit(*run(repo, out), env=env)

    assert finished.stderr.count("kept from the interrupted audit") == 6
    assert auditor.verify(out).chain.audit_id != earlier == auditor.verify(f"{out}.1").chain.audit_id
    assert sorted(os.listdir(out.parent)) == ["bundle", "bundle.1", "bundle.1.private", "bundle.private"]
    assert os.listdir(tmp_path / "tmp") == os.listdir(tmp_path / "cache/interrupted") == []


def test_two_audits_that_share_an_empty_cache_and_an_out_both_keep_a_whole_bundle(places):
    repo, out, env = places
    both = [subprocess.Popen([*MLAUDIT, *run(repo, out)], env=os.environ | env) for _ in range(2)]

    assert {process.wait() for process in both} <= {0, 3}
    assert len({auditor.verify(bundle).chain.audit_id for bundle in (out, f"{out}.1")}) == 2


@pytest.mark.parametrize(
    ("full", "room"),
    [("out", "16k"), ("out", "120k"), ("tmp", "16k"), ("tmp", "500k"), ("cache", "16k")],
)
def test_a_full_disk_is_our_error_and_the_earlier_bundle_stays(places, tmp_path, full, room):
    repo, out, env = places
    if full != "cache":
        del env["MLAUDIT_CACHE_DIR"]
    (tmp_path / full).mkdir(exist_ok=True)
    mlaudit(*run(repo, out))
    small, audit = tmp_path / full, shlex.join([*MLAUDIT, *run(repo, out)])
    verify = shlex.join([*MLAUDIT, "attest", "verify", str(out), "--json"])
    # In a mount namespace of its own, the folder becomes a disk that has `room` left.
    script = f"""
        cp -a {out.parent} {tmp_path}/earlier
        mount -t tmpfs -o size=64m tmpfs {small}
        [ -d {out} ] || cp -a {tmp_path}/earlier/. {out.parent}
        fallocate -l {room} {small}/room; cat /dev/zero > {small}/filler 2>/dev/null; rm {small}/room
        {audit} >/dev/null; echo "exit $?" >&2
        {verify}; rm {small}/filler; ls -Am {out.parent} >&2
        """
    unshare = ["unshare", "--mount", *([] if os.geteuid() == 0 else ["--map-root-user"])]

    done = subprocess.run([*unshare, "sh", "-c", script], env=os.environ | env, capture_output=True, text=True)

    *_, error, status, left = done.stderr.splitlines()
    assert (status, left) == ("exit 2", "bundle, bundle.private"), done.stderr
    assert f"the disk that holds {small}" in error and "internal error" not in error
    assert auditor.verify(tmp_path / "earlier/bundle").chain.audit_id in done.stdout
