"""What an interpreter accepts, worked out from its description: it need not exist on this machine."""

import re
from functools import cache

from packaging import tags
from packaging.markers import Marker, UndefinedComparison, UndefinedEnvironmentName
from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from auditor.sandbox.interface import Interpreter

# What `pip freeze` lists on Windows and macOS. Some have a source archive, which builds nowhere else.
_FOREIGN = """
    appscript comtypes pypiwin32 pywin32 pywinauto pywinpty tensorflow-intel tensorflow-macos tensorflow-metal
    twisted-iocpsupport windows-curses winshell wmi pyobjc pyobjc-core pyobjc-framework-cocoa menuinst
"""
FOREIGN = frozenset(_FOREIGN.split())

_OLD_MANYLINUX = {17: "manylinux2014", 12: "manylinux2010", 5: "manylinux1"}
_DEFAULT_GLIBC = 28  # What uv assumes for a platform that names none.


def minor_of(interpreter: Interpreter) -> int:
    return int(interpreter.version.split(".")[1])


def site_packages(interpreter: Interpreter) -> str:
    return f"lib/python3.{minor_of(interpreter)}/site-packages"


def applies(marker: Marker | None, interpreter: Interpreter, extra: str = "") -> bool:
    environment = {
        "implementation_name": "cpython",
        "implementation_version": interpreter.version,
        "os_name": "posix",
        "platform_machine": interpreter.platform.split("-")[0],
        "platform_python_implementation": "CPython",
        "platform_system": "Linux",
        "python_full_version": interpreter.version,
        "python_version": f"3.{minor_of(interpreter)}",
        "sys_platform": "linux",
        "extra": extra,
    }
    try:
        return marker is None or marker.evaluate(environment)
    except (UndefinedComparison, UndefinedEnvironmentName, ValueError):
        return False


def wheel_rank(filename: str, minor: int, platform: str) -> int | None:
    """Lower for the wheel that an installer prefers; None for one that it cannot use."""
    try:
        wheel_tags = parse_wheel_filename(filename)[3]
    except InvalidWheelFilename:
        return None
    ranks = _ranks(minor, platform)
    return min((ranks[tag] for tag in wheel_tags if tag in ranks), default=None)


@cache
def _ranks(minor: int, platform: str) -> dict[tags.Tag, int]:
    platforms = _platform_tags(platform)
    abi = f"cp3{minor}m" if minor < 8 else f"cp3{minor}"
    ordered = [
        *tags.cpython_tags((3, minor), [abi], platforms),
        *tags.compatible_tags((3, minor), f"cp3{minor}", platforms),
    ]
    return {tag: rank for rank, tag in enumerate(ordered)}


def _platform_tags(platform: str) -> list[str]:
    machine = platform.split("-")[0]
    if "musl" in platform:
        names = ["musllinux_1_2", "musllinux_1_1"]
    else:
        glibc = int(match[1]) if (match := re.search(r"manylinux_2_(\d+)", platform)) else _DEFAULT_GLIBC
        names = []
        for version in range(glibc, 4, -1):
            names += filter(None, [f"manylinux_2_{version}", _OLD_MANYLINUX.get(version)])
    return [f"{name}_{machine}" for name in [*names, "linux"]]
