"""What every isolating back end promises, held against the real programs."""

import json
import os
import secrets
import signal
from collections.abc import Iterator

import pytest

from auditor.sandbox.interface import HOME, VENV, WORK, Limits, Mount
from auditor.support.errors import AuditError
from tests.sandbox.backends import NAMES, set_up
from tests.sandbox.harness import (
    MB,
    SECRET,
    Auditor,
    auditor_on,
    connects_to,
    containers_of,
    eventually,
    loopback_server,
    processes_marked,
)


@pytest.fixture(scope="module", params=NAMES)
def auditor(request: pytest.FixtureRequest) -> Iterator[Auditor]:
    with auditor_on(set_up(request.param)) as auditor:
        auditor.open()
        yield auditor


def leaves_a_daemon(mark: str) -> str:
    return f"(setsid sh -c 'touch /repo/{mark}; sleep 60; : {mark}' &); until [ -e {mark} ]; do sleep 0.01; done"


def test_the_self_test_confirms_every_guarantee_and_limit(auditor: Auditor) -> None:
    isolation = auditor.call("isolation")
    assert isolation.backend == auditor.backend.sandbox
    assert isolation.isolated
    assert isolation.hermetic == bool(isolation.reference) == (isolation.backend in ("docker", "nix"))
    assert set(isolation.confirmed) == {
        *("no-network", "no-host-files", "clean-environment", "read-only-mounts", "read-only-root"),
        *("no-capabilities", "no-new-privileges", "non-root", "own-processes"),
        *("limit-timeout", "limit-memory", "limit-output", "limit-processes", "limit-disk"),
    }
    assert str(auditor.folder) not in isolation.model_dump_json()


def test_a_job_reaches_no_server_home_secret_or_other_process(auditor: Auditor) -> None:
    with loopback_server() as port:
        result = auditor.python(f"""{connects_to(port)}
import glob, os
print(os.path.exists("{auditor.home}/notes.txt"))
seen = str(os.environ)
for name in glob.glob("/proc/[0-9]*/environ") + glob.glob("/proc/[0-9]*/cmdline"):
    if os.access(name, os.R_OK) and name != f"/proc/{{os.getpid()}}/cmdline":
        seen += open(name).read()
print("{SECRET[:9]}" + "{SECRET[9:]}" in seen)
print(len(glob.glob("/proc/[0-9]*")))""")
    assert result.stdout.split() == ["False", "False", "False", "2"], result.stderr


def test_only_writable_mounts_and_private_folders_take_writes(auditor: Auditor) -> None:
    data = auditor.new_folder({"rows.csv": "1,2\n"})
    (data / "rows.csv").chmod(0o600)
    places = f"/repo/data/rows.csv /repo/data/new /new /etc/passwd /repo/out /tmp/a {HOME}/a /dev/shm/a"
    script = f"cat data/rows.csv; for f in {places}; do (echo x >>$f) 2>/dev/null && echo $f; done"
    result = auditor.shell(script, [Mount(data, f"{WORK}/data")])
    assert result.stdout.split() == ["1,2", "/repo/out", "/tmp/a", f"{HOME}/a", "/dev/shm/a"]
    assert [(path.name, path.read_text()) for path in data.iterdir()] == [("rows.csv", "1,2\n")]
    assert auditor.shell(f"find /tmp {HOME} /dev/shm -type f").stdout == ""


def test_the_outcome_is_the_programs_own(auditor: Auditor) -> None:
    (auditor.work / "a b").mkdir(exist_ok=True)
    script = 'cat; echo "$PWD|$GREETING|$PATH"; echo oops >/dev/stderr; exit 3'
    result = auditor.shell(script, cwd=f"{WORK}/a b", env={"GREETING": "héllo $you"}, path=["/first"])
    assert (result.outcome.exit_code, result.outcome.stopped_by, result.stderr) == (3, None, "oops\n")
    assert result.stdout.startswith("/repo/a b|héllo $you|/first:")
    assert auditor.run(["no-such-program"]).outcome.exit_code == 127
    killed = auditor.shell("kill -9 $$").outcome
    assert (killed.exit_code, killed.stopped_by) == (137, None)


def test_ordinary_programs_find_what_they_expect(auditor: Auditor) -> None:
    result = auditor.python(r"""
import getpass, json, multiprocessing, os, pty, socket, sqlite3, ssl, subprocess
server = socket.create_server(("localhost", 0))
socket.create_connection(("localhost", server.getsockname()[1]))
socket.gethostbyname(socket.gethostname())
pty.openpty()
open("/tmp/Makefile", "w").write("all:\n\t@yes 'a b' | head -1 | /usr/bin/env awk '{print $$2}'\n")
made = subprocess.run(["make", "-sC", "/tmp"], capture_output=True, text=True)
with multiprocessing.Pool(2) as pool:
    mapped = pool.map(abs, [-1])
print(json.dumps([getpass.getuser(), os.path.expanduser("~"), made.stdout + made.stderr, mapped]))
""")
    assert result.stderr == ""
    assert json.loads(result.stdout) == ["audit", HOME, "b\n", [1]]


def test_the_caller_owns_what_was_written_and_sees_what_was_read(auditor: Auditor) -> None:
    out = auditor.new_folder({"read": "1", "unread": "2"})
    for path in out.iterdir():
        os.utime(path, (1, 2))
    changed = (out / "read").stat().st_ctime_ns
    auditor.shell(
        "cd /out; cat read; mkdir shut; echo 3 >shut/file; chmod 0 shut/file shut", [Mount(out, "/out", True)]
    )
    assert {path.name for path in out.iterdir() if path.is_file() and path.stat().st_atime > 2} == {"read"}
    assert (out / "read").stat().st_mtime == 2
    assert ((out / "read").stat().st_ctime_ns == changed) == auditor.call("keeps_change_times")
    owner = auditor.home.stat().st_uid
    for path in (out, out / "shut", out / "shut/file"):
        assert path.stat().st_uid == owner
        assert owner == 0 or os.stat(path).st_mode & 0o400


def test_a_link_where_a_mount_should_go_is_refused(auditor: Auditor) -> None:
    (auditor.work / "link").symlink_to(auditor.home)
    with pytest.raises(AuditError, match="link is a symbolic link"):
        auditor.shell("true", [Mount(auditor.new_folder(), f"{WORK}/link/data")])
    assert not (auditor.home / "data").exists()


def test_a_hanging_job_is_stopped_with_its_children(auditor: Auditor) -> None:
    mark = secrets.token_hex(8)
    result = auditor.shell(f"{leaves_a_daemon(mark)}; echo up; sleep 60", limits=Limits(seconds=2))
    assert (result.outcome.stopped_by, result.stdout) == ("timeout", "up\n")
    assert 2 <= result.outcome.seconds < 15
    assert not processes_marked(mark)
    assert not containers_of(auditor)


def test_a_job_that_ends_takes_its_daemons_along(auditor: Auditor) -> None:
    mark = secrets.token_hex(8)
    assert auditor.shell(leaves_a_daemon(mark)).outcome.exit_code == 0
    assert not processes_marked(mark)
    assert not containers_of(auditor)


def test_a_flood_of_output_is_cut_at_the_limit(auditor: Auditor) -> None:
    result = auditor.shell("yes >&2 & yes", limits=Limits(30, output_bytes=100_000))
    assert result.outcome.stopped_by == "output"
    assert len(result.stdout) + len(result.stderr) == 100_000


def test_too_many_processes_stop_the_job(auditor: Auditor) -> None:
    script = "for n in $(seq 60); do (sleep 60 &); done; sleep 60"
    assert auditor.shell(script, limits=Limits(30, processes=20)).outcome.stopped_by == "processes"


def test_memory_is_limited_over_all_processes_together(auditor: Auditor) -> None:
    code = "import os, time; os.fork(); os.fork(); held = b'x' * 30_000_000; time.sleep(60)"
    assert auditor.python(code, limits=Limits(30, memory_bytes=80 * MB)).outcome.stopped_by == "memory"


def test_shared_pages_count_once_and_address_space_not_at_all(auditor: Auditor) -> None:
    code = """import mmap, os, time
reserved = mmap.mmap(-1, 2**36, mmap.MAP_PRIVATE, 0)
held = b'x' * 40_000_000
os.fork(); os.fork(); time.sleep(0.3)"""
    outcome = auditor.python(code, limits=Limits(30, memory_bytes=80 * MB)).outcome
    assert (outcome.exit_code, outcome.stopped_by) == (0, None)


def test_only_growth_counts_toward_the_disk_limit(auditor: Auditor) -> None:
    mounts = [Mount(auditor.new_folder({"old": "x" * 3 * MB}), "/out", writable=True)]
    script = "sleep 0.2; echo fine; head -c 1500000 /dev/zero | tee /tmp/a >/out/b; sleep 60"
    result = auditor.shell(script, mounts, limits=Limits(30, disk_bytes=2 * MB))
    assert (result.outcome.stopped_by, result.stdout) == ("disk", "fine\n")


def test_the_network_is_there_once_it_is_allowed(auditor: Auditor) -> None:
    if auditor.backend.env.get("DOCKER_HOST", "").endswith("docker/socket"):
        pytest.skip("the tests' Docker engine is cut off from the host's network; Podman covers this")
    with loopback_server() as port:
        code = f"{connects_to(port)}; import os; print(os.path.getsize(os.environ['SSL_CERT_FILE']) > 0)"
        assert auditor.python(code, network=True).stdout.split() == ["True", "True"]


def test_an_environment_appears_read_only_at_its_fixed_path(auditor: Auditor) -> None:
    venv = auditor.new_folder({"lib/package.py": "content\n"})
    mounts = auditor.call("with_environment", venv, "a key for the contract")
    result = auditor.shell(f"cat {VENV}/lib/package.py; echo >>{VENV}/lib/package.py", mounts)
    assert result.stdout == "content\n"
    assert result.outcome.exit_code != 0


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda how: how.name)
def test_nothing_outlives_an_auditor_that_is_interrupted_or_killed(auditor: Auditor, how: int) -> None:
    mark = secrets.token_hex(8)
    child = auditor.call("run_in_a_child", auditor.job(["sh", "-c", f"{leaves_a_daemon(mark)}; sleep 60; >slept"]))
    assert eventually((auditor.work / mark).exists)
    os.kill(child, how)
    auditor.call("wait_for_the_child")
    assert not (auditor.work / "slept").exists()
    patience = 0 if how == signal.SIGINT else 30
    assert eventually(lambda: not processes_marked(mark) and not containers_of(auditor), patience)
