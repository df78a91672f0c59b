from collections.abc import Iterator

import pytest

from auditor.errors import AuditError, InputError
from auditor.sandbox.docker.images import needed_images
from auditor.sandbox.interface import VENV
from tests.sandbox.backends import set_up
from tests.sandbox.harness import Auditor, auditor_on


@pytest.fixture
def auditor() -> Iterator[Auditor]:
    with auditor_on(set_up("docker")) as auditor:
        yield auditor


def write_dockerfile(auditor: Auditor, rest: str) -> None:
    (auditor.source / "Dockerfile").write_text(f"FROM {auditor.backend.env['MLAUDIT_BASE_IMAGE']}\n{rest}")


def test_the_repositorys_image_is_built_offline_and_holds_the_attested_environment(auditor: Auditor) -> None:
    write_dockerfile(auditor, 'RUN ls /sys/class/net >/built\nENV COLOUR=green\nENTRYPOINT ["false"]\nCMD ["x"]\n')
    auditor.open("auto", use_dockerfile=True)
    base = auditor.call("isolation")
    assert "python3.11" in [package.name for package in auditor.call("system_packages")]

    references = []
    for content, key in (("one", "first"), ("ignored, since the key is known", "first"), ("two", "second")):
        assert auditor.call("with_environment", auditor.new_folder({"file": content}), key) == []
        references.append(auditor.call("isolation").reference)
    assert base.reference != references[0] == references[1] != references[2]
    assert auditor.call("isolation").details["base_image"] == base.reference
    assert auditor.shell(f"cat /built; echo $COLOUR; cat {VENV}/file").stdout.split() == [
        "lo",
        "green",
        "two",
    ]


def test_a_dockerfile_that_fails_is_named(auditor: Auditor) -> None:
    write_dockerfile(auditor, "RUN exit 7\n")
    with pytest.raises(AuditError, match=r"Dockerfile: does not build .*code: 7"):
        auditor.open(use_dockerfile=True)


def test_a_missing_image_is_never_pulled(auditor: Auditor) -> None:
    write_dockerfile(auditor, "COPY --from=localhost/absent:1 /a /a\n")
    with pytest.raises(AuditError, match=r"Dockerfile:2: .* run `docker pull localhost/absent:1`"):
        auditor.open(use_dockerfile=True)


def test_every_image_that_a_dockerfile_needs_is_found() -> None:
    dockerfile = """ARG TAG="3.11"
from --platform=linux/amd64 \\
  # a comment
  python:${TAG}-slim AS Build
RUN --mount=type=bind,from=tools,target=/t sort --from=x
FROM build
COPY --from=0 /a /a
FROM scratch
ONBUILD COPY --from=${OTHER:-other} /a /a
"""
    assert list(needed_images(dockerfile, network=False)) == [
        (2, "python:3.11-slim"),
        (5, "tools"),
        (9, "other"),
    ]


def test_a_download_by_add_needs_the_operators_consent() -> None:
    dockerfile = "FROM scratch\nADD rows.csv /\nADD http://localhost/rows.csv /\n"
    assert list(needed_images(dockerfile, network=True)) == []
    with pytest.raises(InputError, match="Dockerfile:3: ADD may download"):
        list(needed_images(dockerfile, network=False))
