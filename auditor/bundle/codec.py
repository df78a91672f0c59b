"""Records to bytes and back. Text that is not UTF-8, as a file name may be, survives as escapes."""

import json
import math
from typing import Any

import yaml
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

_DEEPEST_YAML = 100
_FAST_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def encode(path: str, record: BaseModel) -> bytes:
    """YAML or JSON, by the suffix of `path`."""
    if _is_yaml(path):
        return yaml.safe_dump(_plain(record), sort_keys=False, width=110).encode()
    return _json(record, indent=2)


def encode_line(record: BaseModel) -> bytes:
    return _json(record, indent=None)


def decode(path: str, data: bytes) -> Any:
    """Raises ValueError for anything malformed."""
    try:
        return _load_yaml(data) if _is_yaml(path) else json.loads(data)
    # PyYAML lets the last three out when a value does not fit its tag.
    except (yaml.YAMLError, LookupError, AttributeError, OverflowError) as error:
        raise ValueError("not valid YAML") from error
    except RecursionError as error:
        raise ValueError("nested too deeply") from error


def _is_yaml(path: str) -> bool:
    return path.endswith((".yaml", ".yml"))


def _json(record: BaseModel, indent: int | None) -> bytes:
    text = json.dumps(_plain(record), indent=indent, ensure_ascii=False)
    # For a lone surrogate, Python's escape is also JSON's.
    return f"{text}\n".encode(errors="backslashreplace")


def _plain(value: Any) -> Any:
    """JSON's types only. pydantic's own JSON mode refuses text that is not UTF-8."""
    if isinstance(value, BaseModel):
        return _plain(value.model_dump(by_alias=True))
    if isinstance(value, dict):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else json.dumps(value)
    if value is None or type(value) in (bool, int):
        return value
    return to_jsonable_python(value)


def _load_yaml(data: bytes) -> Any:
    try:
        return _load_bounded(data, _FAST_LOADER)
    except yaml.YAMLError:
        # libyaml refuses an escaped surrogate, which the slower loader takes.
        return _load_bounded(data, yaml.SafeLoader)


def _load_bounded(data: bytes, loader: Any) -> Any:
    """Aliases can inflate a small file without limit, and deep nesting overflows libyaml's stack."""
    depth = 0
    for event in yaml.parse(data, loader):
        if isinstance(event, yaml.AliasEvent):
            raise ValueError("it uses a YAML alias")
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > _DEEPEST_YAML:
            raise ValueError("nested too deeply")
    return yaml.load(data, loader)
