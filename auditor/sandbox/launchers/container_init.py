"""The first process of a job's container. It runs on the image's Python, which may be as old as 3.8.

It ends the job when its own stdin closes. That is how the auditor stops a job, and it also happens when
the auditor is killed, so no container outlives an audit.
"""

from __future__ import annotations

import marshal
import os
import resource
import select
import signal
import sys

CONTROL = "/mlaudit/control"
KILLED = 137
# Where the engine's own limits leave a count, under cgroup v2.
COUNTERS = {"memory": ("memory.events", "oom_kill"), "processes": ("pids.events", "max")}


def give(paths: list[str], skipped: list[str], user_id: int) -> None:
    pending = list(paths)
    while pending:
        path = pending.pop()
        try:
            os.lchown(path, user_id, -1 if user_id else 0)
            if os.path.isdir(path) and not os.path.islink(path):
                pending += [inner for name in os.listdir(path) if (inner := f"{path}/{name}") not in skipped]
        except OSError:
            continue


def become_job(argv: list[str], env: dict[str, str], cwd: str, user_id: int | None) -> None:
    try:
        os.setsid()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if user_id is not None:
            os.setgroups([])
            os.setgid(user_id)
            os.setuid(user_id)
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        script = 'cd "$1" || exit 127\nshift\nunset OLDPWD\nexec "$@"'
        os.execve("/bin/sh", ["sh", "-c", script, "sh", cwd, *argv], env)
    except OSError as error:
        print(error, file=sys.stderr, flush=True)
    os._exit(126)


def follow(job: int, wakeups: int) -> int:
    while 0 not in select.select([0, wakeups], [], [])[0]:
        os.read(wakeups, 4096)
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == job:
                status = ended[1]
                return 128 + os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
    return KILLED


def end_all() -> None:
    try:
        os.kill(-1, signal.SIGKILL)  # Everything in the container's PID namespace but this process.
        while True:
            os.wait()
    except (ProcessLookupError, ChildProcessError):
        pass


def limit_reached() -> str:
    for reason, (name, counter) in COUNTERS.items():
        if os.path.exists(path := f"/sys/fs/cgroup/{name}"):
            with open(path) as file:
                if dict(line.split() for line in file).get(counter, "0") != "0":
                    return reason
    return ""


def main() -> None:
    if os.getpid() != 1:
        sys.exit("not the first process of a container")
    with open(f"{CONTROL}/plan", "rb") as file:
        plan = marshal.load(file)
    status = os.open(f"{CONTROL}/status", os.O_WRONLY)
    wakeups, waker = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # The kernel then keeps it from a first process.
    lent_to = plan["lend_to"]
    if lent_to is not None:
        give(plan["writable"], plan["read_only"], lent_to)
        for stream in (1, 2):
            os.fchown(stream, lent_to, -1)  # So that the job can open /dev/stdout.
    job = os.fork()
    if not job:
        become_job(plan["argv"], plan["env"], plan["cwd"], lent_to)
    code = follow(job, wakeups)
    end_all()
    if lent_to is not None:
        give(plan["writable"], plan["read_only"], 0)
    reason = limit_reached() if code and plan["cgroup_limits"] else ""
    os.ftruncate(status, 0)
    os.write(status, f"{code} {reason}".encode())


if __name__ == "__main__":
    main()
