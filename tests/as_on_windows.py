"""Runs `mlaudit` with what Windows lacks taken away. Its argument is a JSON list of command lines.

It leaves N.out, N.err and statuses.json in the working folder.
With `-X warn_default_encoding`, text that mlaudit reads or writes in the locale's encoding is an error.
"""

import json
import os
import shutil
import signal
import subprocess  # noqa: F401 - The standard library picks its POSIX branches when it is imported.
import sys
import tempfile  # noqa: F401
import warnings

MODULES = "fcntl grp pty pwd readline resource syslog termios tty"
OS_NAMES = """O_CLOEXEC O_DIRECTORY O_NOCTTY O_NOFOLLOW O_NONBLOCK O_PATH O_TMPFILE WNOHANG chown chroot confstr fchdir
fchmod fchown fdatasync fork forkpty fstatvfs fwalk getegid geteuid getgid getgroups getloadavg getpgid getpgrp getuid
getxattr killpg lchown listxattr lockf mkfifo mknod nice openpty pathconf pipe2 posix_fadvise posix_spawn pread pwrite
register_at_fork sched_getaffinity sendfile setpgid setsid setxattr statvfs sync sysconf uname wait wait3 wait4"""
SIGNALS = {"SIGABRT", "SIGFPE", "SIGILL", "SIGINT", "SIGSEGV", "SIGTERM", "SIG_DFL", "SIG_IGN"}
SIGNAL_FUNCTIONS = "alarm pause pthread_kill pthread_sigmask setitimer siginterrupt sigwait"
# These ask `sys.platform` and then take their POSIX branches, so they keep what they need.
OTHERS_CODE = (sys.prefix, sys.base_prefix, "<frozen")


def asked_by_mlaudit():
    file = sys._getframe(2).f_code.co_filename
    return f"{os.sep}auditor{os.sep}" in file or not ("site-packages" in file or file.startswith(OTHERS_CODE))


def take_away(module, names):
    kept = {name: vars(module).pop(name) for name in names if name in vars(module)}

    def look_up(name):
        if name in kept and not asked_by_mlaudit():
            return kept[name]
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

    module.__getattr__ = look_up


def open_as_on_windows(path, flags, mode=0o777, *, dir_fd=None, real=os.open):
    if asked_by_mlaudit():
        if dir_fd is not None:
            raise NotImplementedError("dir_fd unavailable on this platform")
        if os.path.isdir(path):
            raise PermissionError(13, "Permission denied", path)
        assert flags & os.O_BINARY, f"{path} is opened as text, in which Windows changes line ends"
    return real(path, flags & ~os.O_BINARY, mode, dir_fd=dir_fd)


def main():
    sys.modules.update(dict.fromkeys(MODULES.split()))
    take_away(os, OS_NAMES.split())
    take_away(signal, {*(name for name in vars(signal) if name.startswith("SIG")), *SIGNAL_FUNCTIONS.split()} - SIGNALS)
    os.O_BINARY, os.open, os.linesep = 2**30, open_as_on_windows, "\r\n"
    shutil._use_fd_functions = False
    warnings.filterwarnings("error", category=EncodingWarning, module=r"auditor\b")

    from auditor.__main__ import main as mlaudit

    statuses = []
    for number, arguments in enumerate(json.loads(sys.argv[1])):
        sys.argv = ["mlaudit", *arguments]
        for descriptor, suffix in ((1, "out"), (2, "err")):
            with open(f"{number}.{suffix}", "wb") as file:
                os.dup2(file.fileno(), descriptor)
        sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
        sys.stdout.reconfigure(encoding="cp1252", newline="\r\n")
        try:
            mlaudit()
        except SystemExit as ended:
            statuses.append(ended.code)
        sys.stdout.flush()
    with open("statuses.json", "w", encoding="utf-8") as file:
        json.dump(statuses, file)


if __name__ == "__main__":
    main()
