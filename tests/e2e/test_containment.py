"""What audited code cannot reach, and what becomes of a workflow that misbehaves."""

import json
import os
import signal
import socket
import subprocess
import time
import uuid

import pytest

import auditor
from auditor.attest.keys import load_signing_key, own_key_files
from tests.projects import MLAUDIT
from tests.sandbox.harness import processes_marked

pytestmark = pytest.mark.slow

SECRET = "s3cret-" + "of-the-operator"


def readme(*commands):
    return "# Project\n\n```sh\n" + "\n".join(commands) + "\n```\n"


def test_audited_code_reaches_no_server_home_secret_key_bundle_or_cache(repository, audit, tmp_path):
    load_signing_key(None)
    (home := tmp_path / "home").mkdir()
    (home / "diary.txt").write_text("private")
    with socket.create_server(("127.0.0.1", 0)) as server:
        program = f"""
            import glob, json, os, socket, sysconfig
            def works(attempt):
                try:
                    return bool(attempt())
                except OSError:
                    return False
            print(json.dumps({{
                "own file": works(lambda: open("train.py").read()),
                "server": works(lambda: socket.create_connection({server.getsockname()}, 2)),
                "home": works(lambda: open({str(home / "diary.txt")!r}).read()),
                "secret": "DEPLOY_TOKEN" in os.environ,
                "key": works(lambda: open({str(own_key_files()[0])!r}).read()),
                "bundle": bool(glob.glob({str(tmp_path / ".bundle*")!r})),
                "cache": works(lambda: open(sysconfig.get_path("purelib") + "/poison.pth", "w")),
            }}))
            """
        repo = repository({"train.py": program, "README.md": readme("python train.py")})
        audited = audit(repo, "--level", "standard", env={"HOME": str(home), "DEPLOY_TOKEN": SECRET})

    reached = json.loads(audited.text("execution/train.stdout.txt"))
    assert [name for name, could in reached.items() if could] == ["own file"] and len(reached) == 7
    assert not [path for path in audited.files if SECRET.encode() in path.read_bytes()]


def test_workflows_that_misbehave_are_stopped_with_their_children_and_the_bundle_is_whole(repository, audit):
    mark = uuid.uuid4().hex
    programs = {
        "hang.py": f"import os, time\nos.system('setsid sh -c \"sleep 99; :\" {mark} &')\ntime.sleep(99)",
        "fork.py": "import os\nfor _ in range(2000):\n    os.fork() or os.execvp('sleep', ['sleep', '99'])\nos.wait()",
        "flood.py": "while True:\n    print('x' * 100_000)",
        "eat.py": "import time\nheld = [b'x' * 2**24 for _ in range(60)]\ntime.sleep(99)",
    }
    commands = [argument for name in programs for argument in ("--command", f"python {name}")]

    audited = audit(repository(programs), "--level", "standard", "--timeout", "6", "--memory", "0.4", *commands)

    failures = [receipt["failure"] for receipt in audited.receipts if receipt["role"] == "workflow"]
    assert [failures[0]["cause"], failures[2]["cause"], failures[3]["cause"]] == ["limit"] * 3
    assert failures[1] is not None
    assert processes_marked(mark) == []
    assert auditor.verify(audited.bundle).gate in ("ESCALATE", "FAIL")


def test_a_run_cut_short_escalates_and_is_no_finding_against_the_repository(repository, audit):
    repo = repository({"train.py": "import time\ntime.sleep(99)", "README.md": readme("python train.py")})

    audited = audit(repo, "--level", "standard", "--timeout", "1")

    assert (audited.process.returncode, audited.serious) == (3, set())
    assert "--timeout" in audited.process.stdout


def test_a_workflow_that_damages_the_probes_records_still_gets_a_whole_bundle(repository, audit):
    program = """
        import json, os
        stored = {"file": "gone", "offset": 0, "dtype": "uint64", "shape": [5]}
        table = {"kind": "table", "time": 1, "id": "t", "rows": 5, "width": 1, "hashes": stored}
        load = {"kind": "load", "time": 2, "loader": "x", "tables": ["t"], "site": {"file": "../outside", "line": 1}}
        with open("/mlaudit/results/events/mine.jsonl", "w") as file:
            file.write("not json\\n" + json.dumps(table) + "\\n" + json.dumps(load) + "\\n")
        os.symlink("../outside", "metrics.json")
        os.mkfifo("pipe.txt")
        os.mkdir("locked", 0)
        print("Accuracy of \\x1b[2J <script>: 1")
        """
    audited = audit(repository({"train.py": program, "README.md": readme("python train.py")}), "--level", "standard")

    assert "could not be used" in audited.json("metrics/metrics_report.json")["notes"][0]
    assert [output["kind"] for output in audited.json("outputs/output_manifest.json")["outputs"]] == ["symlink"]
    assert "\x1b" not in audited.process.stdout and "<script>" not in audited.text("docs/audit_report.md")
    assert auditor.verify(audited.bundle).exit_code == audited.process.returncode


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_audit_leaves_no_half_bundle_and_no_process(ending, repository, tmp_path):
    mark, scratch, out = uuid.uuid4().hex, tmp_path / "scratch", tmp_path / "out"
    scratch.mkdir()
    out.mkdir()
    repo = repository({"train.py": "import time\ntime.sleep(99)", "README.md": readme(f"python train.py {mark}")})
    running = subprocess.Popen(
        [*MLAUDIT, "run", repo, "--level", "standard", "--sandbox", "bubblewrap", "--out", out / "bundle"],
        env=os.environ | {"TMPDIR": str(scratch)},
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job inherits it ignored.
    )
    while not processes_marked(f"train.py\0{mark}") and running.poll() is None:
        time.sleep(0.05)

    running.send_signal(ending)

    assert running.communicate(timeout=60)[1].endswith("mlaudit: interrupted\n")
    assert (running.returncode, list(out.iterdir()), list(scratch.iterdir())) == (130, [], [])
    assert processes_marked(mark) == []
