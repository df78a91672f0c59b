"""Each fuzz target runs on its seeds, and on every input that once crashed it."""

import pytest

from fuzz.targets import TARGETS

CRASHES = [
    ("requirements", "requirements.txt", "./" + "é" * 200),  # Short in characters, too long in bytes for a file name.
]


@pytest.mark.parametrize("name", TARGETS)
def test_a_target_reads_its_seeds_without_an_error(name, tmp_path):
    target = TARGETS[name]
    target.beside(tmp_path)
    for file, content in target.files().items():
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / file).write_bytes(content)

    assert target.read(tmp_path)


@pytest.mark.parametrize(("name", "file", "content"), CRASHES)
def test_an_input_that_crashed_a_parser_is_now_read_or_refused(name, file, content):
    target = TARGETS[name]
    with target.opened() as attempt:
        outcome = attempt(bytes([list(target.files()).index(file)]) + content.encode())

    assert outcome in ("read", "refused")
