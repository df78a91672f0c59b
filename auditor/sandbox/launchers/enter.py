"""Builds a job's file system inside the namespaces that `unshare` made, drops every privilege and starts it.

Any step that fails ends the script, so a job never starts in half a sandbox.
"""

import ctypes
import marshal
import os
import sys

MS_RDONLY, MS_NOSUID, MS_NODEV, MS_NOEXEC, MS_REMOUNT, MS_BIND, MS_REC = 1, 2, 4, 8, 32, 4096, 16384
MNT_DETACH = 2
CLONE_NEWUSER = 0x10000000
PR_SET_PDEATHSIG, PR_CAPBSET_DROP, PR_SET_NO_NEW_PRIVS = 1, 24, 38
AF_INET, SOCK_DGRAM, SIOCSIFFLAGS, IFF_UP = 2, 2, 0x8914, 1
SIGKILL, SIGPIPE, SIGXFSZ = 9, 13, 25
PIVOT_ROOT = {"x86_64": 155, "aarch64": 41, "riscv64": 41, "ppc64le": 203, "s390x": 217}
DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty")
DEVICE_LINKS = {
    "/dev/fd": "/proc/self/fd",
    "/dev/stdin": "/proc/self/fd/0",
    "/dev/stdout": "/proc/self/fd/1",
    "/dev/stderr": "/proc/self/fd/2",
    "/dev/ptmx": "pts/ptmx",
}

libc = ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: "str | bytes | int | None") -> int:
    raw = [os.fsencode(a) if isinstance(a, str) else ctypes.c_long(a) if isinstance(a, int) else a for a in arguments]
    result: int = getattr(libc, function)(*raw)
    if result < 0:
        raise OSError(f"{function}{arguments}: {os.strerror(ctypes.get_errno())}")
    return result


def write(path: str, text: str) -> None:
    with open(path, "w") as file:
        file.write(text)


def mount_new(kind: str, point: str, options: str = "", flags: int = MS_NOSUID | MS_NODEV) -> None:
    os.makedirs(point, exist_ok=True)
    call("mount", kind, point, kind, flags, options)


def bind(source: str, point: str) -> None:
    if os.path.isdir(source):
        os.makedirs(point, exist_ok=True)
    elif not os.path.exists(point):
        os.makedirs(os.path.dirname(point), exist_ok=True)
        write(point, "")
    call("mount", source, point, None, MS_BIND | MS_REC, None)


def restrict(point: str, flags: int) -> None:
    # The kernel refuses a remount that would lift a restriction of the original mount.
    kept = os.statvfs(point).f_flag & (MS_RDONLY | MS_NOSUID | MS_NODEV | MS_NOEXEC)
    call("mount", None, point, None, MS_REMOUNT | MS_BIND | kept | flags, None)


def mount_points() -> list[str]:
    with open("/proc/self/mountinfo", "rb") as table:
        escaped = [line.split(b" ")[4] for line in table]
    return [os.fsdecode(point.decode("unicode_escape").encode("latin-1")) for point in escaped]


def build(root: str, mounts: list[tuple[str, str, bool]], devices: list[str], shm_bytes: int) -> None:
    mount_new("tmpfs", root, "mode=755")
    mount_new("proc", root + "/proc")
    mount_new("tmpfs", root + "/dev/shm", f"size={shm_bytes}")
    mount_new("devpts", root + "/dev/pts", "newinstance,ptmxmode=666", MS_NOSUID)
    for device in (*filter(os.path.exists, DEVICES), *devices):
        bind(device, root + device)
    # Started by root, a job could otherwise write to these, even with no capabilities.
    for path in filter(os.path.exists, ("/proc/sys", "/proc/sysrq-trigger", "/proc/irq", "/proc/bus")):
        bind(root + path, root + path)
        restrict(root + path, MS_RDONLY)
    inherited = mount_points()
    for source, target, writable in mounts:
        bind(source, root + target)
        inner = [point[len(source) :] for point in inherited if point.startswith(source + "/")]
        for point in filter(os.path.exists, (root + target + suffix for suffix in ("", *inner))):
            restrict(point, MS_NOSUID | MS_NODEV | (0 if writable else MS_RDONLY))


def pivot(root: str, links: dict[str, str]) -> None:
    os.chdir(root)
    call("syscall", PIVOT_ROOT[os.uname().machine], ".", ".")
    call("umount2", ".", MNT_DETACH)
    os.chdir("/")
    for name, target in {**DEVICE_LINKS, **links}.items():
        os.makedirs(os.path.dirname(name), exist_ok=True)
        os.symlink(target, name)
    restrict("/", MS_RDONLY)


def raise_loopback() -> None:
    socket = call("socket", AF_INET, SOCK_DGRAM, 0)
    call(
        "ioctl",
        socket,
        SIOCSIFFLAGS,
        (b"lo".ljust(16, b"\0") + IFF_UP.to_bytes(2, sys.byteorder)).ljust(40, b"\0"),
    )
    os.close(socket)


def drop_privileges(user_id: int) -> None:
    """Moves to an inner user namespace, which owns none of the mounts and may not make another."""
    call("unshare", CLONE_NEWUSER)
    write("/proc/self/uid_map", f"{user_id} 0 1")
    write("/proc/self/gid_map", f"{user_id} 0 1")
    with open("/proc/sys/kernel/cap_last_cap") as last:
        for capability in range(int(last.read()) + 1):
            call("prctl", PR_CAPBSET_DROP, capability, 0, 0, 0)
    call("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    call("prctl", PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0)


def main() -> None:
    if os.getpid() != 1:
        sys.exit("not in a namespace of its own")
    with open(sys.argv[1], "rb") as file:
        plan = marshal.load(file)
    write("/proc/sys/user/max_user_namespaces", "1")
    call("sethostname", plan["hostname"], len(plan["hostname"]))
    if not plan["network"]:
        raise_loopback()
    build(plan["root"], plan["mounts"], plan["devices"], plan["shm_bytes"])
    pivot(plan["root"], plan["links"])
    drop_privileges(plan["user_id"])
    for ignored_by_python in (SIGPIPE, SIGXFSZ):
        call("signal", ignored_by_python, 0)
    os.execve(plan["argv"][0], plan["argv"], plan["env"])


if __name__ == "__main__":
    main()
