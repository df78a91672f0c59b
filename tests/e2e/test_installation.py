"""mlaudit as users install it, away from the checkout."""

import shutil
import subprocess
import sys

import pytest
from uv import find_uv_bin

from tests.projects import EXAMPLES, ROOT, audit_with_cli, commit_copy, commit_files, git


def uv(*arguments):
    subprocess.run([find_uv_bin(), "--quiet", "--no-python-downloads", *map(str, arguments)], check=True)


@pytest.mark.slow
@pytest.mark.parametrize("way", ["wheel", pytest.param("git URL", marks=pytest.mark.release)])
def test_an_installed_mlaudit_audits_an_example(way, tmp_path):
    source = tmp_path / "source"
    for name in git(ROOT, "ls-files", "--cached", "--others", "--exclude-standard").splitlines():
        if (ROOT / name).is_file():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, source / name)
    if way == "wheel":
        uv("build", "--python", sys.executable, "--out-dir", tmp_path / "dist", source)
        (package,) = tmp_path.glob("dist/*.whl")
    else:
        package = f"git+{commit_files(source, {}).as_uri()}"
    uv("venv", "--python", sys.executable, tmp_path / "venv")
    uv("pip", "install", "--python", tmp_path / "venv", package)
    shutil.rmtree(source)
    repo = commit_copy(EXAMPLES / "honest", tmp_path / "repo")

    installed = [tmp_path / "venv/bin/mlaudit"]
    audited = audit_with_cli(repo, tmp_path / "bundle", "--level", "standard", command=installed, cwd=tmp_path)

    assert (audited.process.returncode, audited.gate) == (0, "PASS")
