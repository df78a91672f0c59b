"""Hashing beside openssl, memory beside a large checkpoint, and many files. Argument: its size in GiB (5)."""

import os
import sys
import tempfile
import time
from pathlib import Path

from common import ROOT, medians, report, run

_HASH = "import pathlib, sys; from auditor.files import sha256_file; sha256_file(pathlib.Path(sys.argv[1]), 'data')"
# The audit in a process that then prints its own peak memory, which leaves out the sandbox's.
_AUDIT = """
import resource, sys, auditor
auditor.audit(sys.argv[1], level="standard", out=sys.argv[2], sandbox="bubblewrap")
auditor.verify(sys.argv[2])
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""
_TRAIN = """
import pickle, sys
from sklearn.datasets import load_iris
from sklearn.naive_bayes import GaussianNB

with open("model.pkl", "wb") as file:
    pickle.dump(GaussianNB().fit(*load_iris(return_X_y=True)), file)
    for _ in range(int(sys.argv[1])):
        file.write(bytes(2**20))
"""


def fill(file: Path, mebibytes: int) -> None:
    block = os.urandom(2**20)
    with file.open("wb") as stream:
        stream.writelines(block for _ in range(mebibytes))


def hashing(folder: Path) -> None:
    fill(folder / "data", 4096)
    times = medians(
        {
            "ours": lambda: run(sys.executable, "-c", _HASH, folder),
            "openssl": lambda: run("openssl", "dgst", "-sha256", folder / "data"),
        },
        rounds=3,
    )
    (folder / "data").unlink()
    report("hashing 4 GiB, start-up included, against openssl", times["ours"] / times["openssl"], 1 / 0.9, "x")


def memory(folder: Path, mebibytes: int) -> None:
    """One checkpoint is committed, and the run writes another."""
    repo = folder / "repo"
    repo.mkdir()
    (repo / "train.py").write_text(_TRAIN)
    (repo / "requirements.txt").write_text((ROOT / "examples/honest/requirements.txt").read_text())
    (repo / "README.md").write_text(f"```sh\npython train.py {mebibytes}\n```\n")
    fill(repo / "pretrained.pt", mebibytes)
    peak = peak_memory(repo, folder / "bundle")
    report(f"the auditor's memory beside checkpoints of {mebibytes / 1024:g} GiB", peak, 500, "MB")


def many_files(folder: Path) -> None:
    repo = folder / "many"
    for number in range(100_000):
        (repo / f"data/{number // 1000}").mkdir(parents=True, exist_ok=True)
        (repo / f"data/{number // 1000}/{number}.txt").write_text(str(number))
    (repo / "train.py").write_text("print('done')")
    (repo / "README.md").write_text("```sh\npython train.py\n```\n")
    began = time.perf_counter()
    run("cp", "-a", repo, folder / "copy")
    copied = time.perf_counter()
    peak = peak_memory(repo, folder / "many-bundle")
    audited = time.perf_counter() - copied
    print(f"100,000 files: a standard audit takes {audited:.0f} s and {peak:.0f} MB; `cp -a` {copied - began:.1f} s")


def peak_memory(repo: Path, bundle: Path) -> float:
    return int(run(sys.executable, "-c", _AUDIT, repo, bundle)) / 1000


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        hashing(Path(temporary))
        memory(Path(temporary), int(float(sys.argv[1] if sys.argv[1:] else 5) * 1024))
        many_files(Path(temporary))
