"""Builds images, each named by its content so that it is built once."""

import hashlib
import re
import tarfile
import tempfile
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from auditor.errors import AuditError, InputError
from auditor.files import read_text, sha256_bytes
from auditor.sandbox.docker.engine import LABEL, Engine, engine_errors
from auditor.sandbox.docker.ownership import public_mode
from auditor.sandbox.interface import VENV

DOCKERFILE = "Dockerfile"

_ENVIRONMENTS = "mlaudit-env"
_REPOSITORIES = "mlaudit-repo"


def with_venv(engine: Engine, base: str, venv: Path, key: str, scratch: Path) -> str:
    """The id of `base` with `venv` at VENV. Nothing runs to make it."""
    tag = sha256_bytes(f"{base}\0{key}".encode())
    if cached := engine.image(f"{_ENVIRONMENTS}:{tag}"):
        return str(cached["Id"])
    with (
        engine_errors("cannot build the environment's image"),
        tempfile.TemporaryFile(dir=scratch) as archive,
    ):
        with tarfile.open(fileobj=archive, mode="w") as tar:
            tar.add(venv.resolve(), VENV.lstrip("/"), filter=_owned_by_root)
        archive.seek(0)
        container = engine.api.create_container(base, ["/bin/sh"], labels=[LABEL], use_config_proxy=False)["Id"]
        try:
            engine.api.put_archive(container, "/", archive)
            made = engine.api.commit(container, repository=_ENVIRONMENTS, tag=tag)
        finally:
            engine.remove(container)
        return str(engine.api.inspect_image(made["Id"])["Id"])


def _owned_by_root(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    member.mode = public_mode(member.mode) & 0o755
    member.mtime = int(member.mtime)  # A fraction would cost every file an extended header.
    return member


def from_dockerfile(engine: Engine, source: Path, network: bool) -> str:
    """The id of the repository's own image. The engine's layer cache spares an unchanged one its build."""
    text = read_text(source, DOCKERFILE)
    if text is None:
        raise AuditError(f"the repository has no {DOCKERFILE} at its root")
    for line, image in needed_images(text, network):
        if not engine.image(image):
            raise InputError(DOCKERFILE, line, f"the image {image} is not here; run `{engine.name} pull {image}`")
    from docker.utils import tar

    ignored = [line.strip() for line in (read_text(source, ".dockerignore") or "").splitlines()]
    patterns = [line for line in ignored if line and not line.startswith("#")]
    with engine_errors(f"cannot build the repository's {DOCKERFILE}"), tar(str(source), patterns) as context:
        name = f"{_REPOSITORIES}:{hashlib.file_digest(context, 'sha256').hexdigest()}"
        context.seek(0)
        events = engine.api.build(
            fileobj=context,
            custom_context=True,
            tag=name,
            pull=False,
            rm=True,
            forcerm=True,
            network_mode="host" if network else "none",
            use_config_proxy=network,
            decode=True,
        )
        for event in events:
            if "error" in event:
                hint = "" if network else " (it ran without the network, which only the operator can allow)"
                raise InputError(DOCKERFILE, None, f"does not build{hint}: {' '.join(event['error'].split())}")
        return str(engine.api.inspect_image(name)["Id"])


def needed_images(dockerfile: str, network: bool) -> Iterator[tuple[int, str]]:
    """The images that a build would pull if they were missing, with their lines.

    Without `network` it refuses downloads, which the engine makes itself, whatever the build's network.
    """
    stages, arguments = {"scratch"}, dict[str, str]()
    for line, keyword, words in _instructions(dockerfile):
        flags = list(takewhile(lambda word: word.startswith("--"), words))
        plain = words[len(flags) :]
        images = re.findall(r"(?:--|,)from=([^\s,]+)", " ".join(flags).replace('"', ""))
        if keyword == "ARG":
            for name, _, value in (word.partition("=") for word in plain):
                arguments.setdefault(name, value.strip("\"'"))
        elif keyword == "FROM":
            images = plain[:1]
        elif keyword == "ADD" and not network and re.search(r"://|git@|\$|\\", " ".join(plain[:-1] or plain)):
            raise InputError(DOCKERFILE, line, "ADD may download a file, and the build has no network")
        for image in images if keyword in ("FROM", "COPY", "RUN") else ():
            name = _expanded(image.strip("\"'"), arguments)
            if name.lower() not in stages and not name.isdigit():
                yield line, name
        if keyword == "FROM":
            stages.update(name.lower() for name in plain[2:3])


def _instructions(dockerfile: str) -> Iterator[tuple[int, str, list[str]]]:
    directive = re.search(r"^#\s*escape\s*=\s*(\S)", dockerfile, re.I | re.M)
    escape = directive[1] if directive else "\\"
    start, pending = 0, ""
    for number, line in enumerate([*dockerfile.split("\n"), "END"], 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        start = start if pending else number
        pending += line.rstrip().removesuffix(escape)
        if not line.rstrip().endswith(escape):
            keyword, *words = re.sub(r"^\s*ONBUILD\s", "", pending, flags=re.I).split()
            yield start, keyword.upper(), words
            pending = ""


def _expanded(text: str, arguments: dict[str, str]) -> str:
    return re.sub(
        r"\$(?:(\w+)|\{(\w+)(?::-([^}]*))?\})",
        lambda match: arguments.get(match[1] or match[2]) or match[3] or "",
        text,
    )
