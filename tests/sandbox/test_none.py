import secrets
from collections.abc import Iterator

import pytest

from auditor.sandbox.interface import VENV, WORK, Limits, Mount
from auditor.sandbox.pythons import host_interpreters
from tests.sandbox.backends import set_up
from tests.sandbox.harness import (
    WITHOUT_NAMESPACES,
    Auditor,
    auditor_on,
    connects_to,
    loopback_server,
    processes_marked,
)


@pytest.fixture(scope="module", params=["mounted", "translated"])
def auditor(request: pytest.FixtureRequest) -> Iterator[Auditor]:
    with auditor_on(set_up("none"), WITHOUT_NAMESPACES if request.param == "translated" else ()) as auditor:
        auditor.open()
        assert auditor.call("isolation").details == {"paths": request.param}
        yield auditor


def test_it_promises_nothing_and_the_network_is_open(auditor: Auditor) -> None:
    isolation = auditor.call("isolation")
    assert (isolation.isolated, isolation.hermetic, isolation.confirmed) == (False, False, [])
    with loopback_server() as port:
        assert auditor.python(connects_to(port)).stdout == "True\n"


def test_it_shares_no_cached_environment_with_isolated_audits(auditor: Auditor) -> None:
    identities = {python.identity for python in auditor.call("interpreters")}
    assert identities.isdisjoint(python.identity for python in host_interpreters())


def test_jobs_work_with_the_fixed_paths(auditor: Auditor) -> None:
    venv = auditor.new_folder({"bin/tool": f"#!/bin/sh\ncat {VENV}/lib/word\n", "lib/word": "tool\n"})
    (venv / "bin/tool").chmod(0o755)
    data, out = auditor.new_folder({"rows": "/repo stays\n"}), auditor.new_folder()
    mounts = [Mount(venv, VENV), Mount(data, f"{WORK}/data"), Mount(out, "/mlaudit/out", writable=True)]
    script = 'tool; pwd; wc -c <data/rows; echo "$PWD/model" >$OUT/events.jsonl; '
    script += 'mkdir -p $OUT/a/bin; echo "#!$0" >$OUT/a/bin/b'
    result = auditor.run(
        ["sh", "-c", script, f"{VENV}/bin/tool"], mounts, path=[f"{VENV}/bin"], env={"OUT": "/mlaudit/out"}
    )
    assert result.stdout.split() == ["tool", WORK, "12"], result.stderr
    assert (out / "events.jsonl").read_text() == "/repo/model\n"
    assert (out / "a/bin/b").read_text() == f"#!{VENV}/bin/tool\n"


@pytest.mark.parametrize(("rest", "seconds", "stopped_by"), [("sleep 0.1", 50, None), ("sleep 60", 1, "timeout")])
def test_no_process_outlives_a_job(auditor: Auditor, rest: str, seconds: int, stopped_by: str | None) -> None:
    mark = secrets.token_hex(8)
    result = auditor.shell(f"(setsid sh -c 'sleep 60; : {mark}' &); {rest}", limits=Limits(seconds))
    assert result.outcome.stopped_by == stopped_by
    assert not processes_marked(mark)
