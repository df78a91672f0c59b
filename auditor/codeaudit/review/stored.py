"""Reads and writes the JSON files of a review. People edit and merge them, so each mistake is told with its line."""

import json
import os
import re
import tempfile
from pathlib import Path
from typing import TypeVar

from pydantic import ConfigDict, ValidationError

from auditor.errors import AuditError, InputError
from auditor.files import decode
from auditor.records.base import Record

FORMAT_VERSION = 1


class Kept(Record):
    """Keys that a later release added survive when this one writes the file again."""

    model_config = ConfigDict(extra="allow")


K = TypeVar("K", bound=Kept)


def read_file(path: Path) -> str | None:
    """None only where there is no file: one that cannot be read must not be taken for empty and overwritten."""
    try:
        return decode(path.read_bytes())
    except FileNotFoundError:
        return None
    except OSError as error:
        raise AuditError(f"cannot read {path}: {error.strerror}") from None


def read_state_file(path: Path) -> str | None:
    """The state folder may come with a checkout that we do not trust."""
    if path.is_symlink() or (path.exists() and not path.is_file()):
        raise AuditError(f"{path} is not a regular file")
    return read_file(path)


def parse_json(text: str, name: str) -> object:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        if conflict := re.search(r"^<{7} ", text, re.M):
            line = text.count("\n", 0, conflict.start()) + 1
            raise InputError(name, line, "a merge conflict is unresolved; keep the entries of both sides") from None
        raise InputError(name, error.lineno, f"invalid JSON: {error.msg}") from None
    except RecursionError:
        raise InputError(name, None, "invalid JSON: it is nested too deeply") from None


def require_version(data: object, name: str) -> None:
    version = data.get("format_version", FORMAT_VERSION) if isinstance(data, dict) else FORMAT_VERSION
    if str(version) != str(FORMAT_VERSION):
        problem = f"it has format version {version!r}, and this release reads {FORMAT_VERSION}; upgrade mlaudit"
        raise InputError(name, None, problem)


def read_record(path: Path, model: type[K]) -> K:
    text = read_state_file(path)
    if text is None or not text.strip():
        return model()
    data = parse_json(text, str(path))
    require_version(data, str(path))
    try:
        return model.model_validate(data)
    except ValidationError as failure:
        from auditor.yamlfile import load_yaml

        error = failure.errors()[0]
        line = load_yaml(text.expandtabs(), str(path)).line(*error["loc"])
        where = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in error["loc"]).lstrip(".")
        problem = error["msg"].removeprefix("Value error, ")
        raise InputError(str(path), line, f"{where}: {problem}" if where else problem) from None


def write_record(path: Path, record: Record) -> None:
    write_whole(path, f"{record.model_dump_json(indent=2, exclude_none=True)}\n".encode())


def write_whole(path: Path, content: bytes) -> None:
    """The file holds its old content or the new, whenever the process ends."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".mlaudit-") as folder:
            with open(draft := Path(folder, path.name), "wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
    except OSError as error:
        raise AuditError(f"cannot write {path}: {error.strerror}") from None
