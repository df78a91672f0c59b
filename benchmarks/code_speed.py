"""The CPU time of `mlaudit code scan`: against pylint's duplicate-code check, and up to a million lines.

Usage: python benchmarks/code_speed.py [pylint] [scale]

pylint is installed into an environment of its own. The code that is scanned is that of the installed packages.
"""

import os
import resource
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Container
from pathlib import Path

from common import MLAUDIT, report, run
from uv import find_uv_bin

INSTALLED = Path(sysconfig.get_path("purelib"))
COMPARED = ("click", "jinja2", "rich", "_pytest")
LARGE = ("sklearn", "scipy", "pandas", "numpy")
_PYLINT_RAN = range(0, 32, 2)  # Its status has a bit for each kind of message; 1 and 32 are failures.
SIZES = (125_000, 250_000, 500_000, 1_000_000)


def cpu_seconds(*command: object, fine: Container[int] = (0,)) -> float:
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in fine:
        sys.exit(f"{command[0]} exited {process.returncode}")
    return usage.ru_utime + usage.ru_stime


def scan_seconds(code: Path, scratch: Path) -> float:
    return cpu_seconds(MLAUDIT, "code", "scan", code, "--json", "--state-dir", tempfile.mkdtemp(dir=scratch))


def copy_code(packages: tuple[str, ...], folder: Path, most_lines: float = float("inf")) -> int:
    """Takes files evenly from all the packages, so that each size is the same mixture."""
    sources = sorted(path for package in packages for path in (INSTALLED / package).rglob("*.py"))
    lengths = [path.read_bytes().count(b"\n") for path in sources]
    share, seen, copied = min(1, most_lines / sum(lengths)), 0, 0
    for path, length in zip(sources, lengths, strict=True):
        seen += length
        if copied < share * seen:
            target = folder / path.relative_to(INSTALLED)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target)
            copied += length
    return copied


def against_pylint(scratch: Path) -> None:
    run(find_uv_bin(), "venv", "-p", sys.executable, scratch / "pylint")
    run(find_uv_bin(), "pip", "install", "-p", scratch / "pylint", "pylint")
    pylint = [scratch / "pylint/bin/pylint", "--disable=all", "--enable=duplicate-code", "--persistent=n"]
    print(run(pylint[0], "--version").partition("\n")[0])
    cpu_seconds(*pylint, __file__, fine=_PYLINT_RAN)
    for package in COMPARED:
        folder = scratch / package
        lines = copy_code((package,), folder)
        theirs = cpu_seconds(*pylint, folder / package, fine=_PYLINT_RAN)
        ours = scan_seconds(folder, scratch)
        report(f"{folder.name}, {lines:,} lines: pylint takes {theirs:.1f} s", ours, theirs / 5)


def at_scale(scratch: Path) -> None:
    for size in SIZES:
        lines = copy_code(LARGE, scratch / str(size), size)
        seconds = scan_seconds(scratch / str(size), scratch)
        memory = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
        print(f"{lines:>9,} lines {seconds:6.1f} s {1e6 * seconds / lines:6.1f} µs a line {memory:6.0f} MiB at most")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        # Both tools start from bytecode, as they do once installed.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = f"{temporary}/bytecode"
        scan_seconds(INSTALLED / "click", Path(temporary))
        for part in sys.argv[1:] or ("scale", "pylint"):
            {"pylint": against_pylint, "scale": at_scale}[part](Path(temporary))
