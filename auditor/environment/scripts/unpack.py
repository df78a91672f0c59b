"""Installs each wheel under a prefix of its own and compiles it.

Usage: unpack.py UV PYTHON WHEELS OUT, where WHEELS/KEY holds one wheel and its requirements.txt.
PYTHON's environment is empty and the compilers start with -S, so no package's code or .pth file runs.
"""

from __future__ import annotations

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

WORKERS = min(os.cpu_count() or 1, 8)


def install(uv: str, python: str, wheels: str, prefix: str) -> None:
    command = [uv, "pip", "install", "--quiet", "--no-config", "--offline", "--no-index", "--no-deps"]
    command += ["--no-build", "--require-hashes", "--link-mode", "copy", "--find-links", wheels]
    # Beside the output, since /tmp is too small to unzip the largest wheels in.
    command += ["--cache-dir", os.path.join(os.path.dirname(prefix), "cache")]
    command += ["--python", python, "--prefix", prefix, "-r", os.path.join(wheels, "requirements.txt")]
    if subprocess.call(command):
        sys.exit(1)


def modules(prefix: str) -> list[str]:
    found = []
    for folder, folders, files in os.walk(os.path.join(prefix, "lib")):
        # Packages' own test suites are most of their source, and no audit imports them.
        folders[:] = [name for name in folders if name != "tests"]
        found += [os.path.join(folder, name) for name in files if name.endswith(".py")]
    return found


def compile_all(files: list[str]) -> None:
    # A file that does not compile is no error until it is imported. Hash-based bytecode stays valid
    # when an image build resets file times.
    command = [sys.executable, "-I", "-S", "-m", "compileall", "-qq", "--invalidation-mode", "unchecked-hash"]
    subprocess.run([*command, "-i", "-"], input=os.fsencode("\n".join(files)), stderr=subprocess.DEVNULL)


def main(uv: str, python: str, wheels: str, out: str) -> None:
    keys = sorted(os.listdir(wheels))
    with ThreadPoolExecutor(WORKERS) as pool:
        list(pool.map(lambda key: install(uv, python, os.path.join(wheels, key), os.path.join(out, key)), keys))
        files = [file for key in keys for file in modules(os.path.join(out, key))]
        list(pool.map(compile_all, filter(None, (files[start::WORKERS] for start in range(WORKERS)))))


if __name__ == "__main__":
    main(*sys.argv[1:])
