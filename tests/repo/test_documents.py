import pytest

from auditor.repo.documents import find_readmes


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["readme.MD", "train.py", "docs/README.md"], ["readme.MD"]),
        (["README", "train.py"], ["README"]),
        (["Read Me.txt", "train.py"], ["Read Me.txt"]),
        (["README.rst", "README.es.md", "train.py"], ["README.rst"]),
        (["README_EN.md", "train.py"], ["README_EN.md"]),
        ([".github/README.md", "train.py"], [".github/README.md"]),
        (["README.md", "train.py", "app/README.md", "app/app.py"], ["README.md"]),
        (
            ["README.md", "a/README.md", "a/src/README.md", "a/src/x.py", "data/README.md"],
            ["README.md", "a/README.md"],
        ),
        (["env/pyvenv.cfg", "env/lib/README.md", "env/lib/x.py"], []),
    ],
)
def test_the_readmes_that_speak_for_the_repository_are_found(tmp_path, write, files, expected):
    assert find_readmes(write(tmp_path, dict.fromkeys(files, ""))) == expected
