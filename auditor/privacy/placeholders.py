"""What stands in a bundle for a text that it withholds."""

import re
from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel

T = TypeVar("T")

PLACEHOLDER = re.compile(r"\[(?:withheld|label|name)(?: \d+)?\]")


def revealed(value: T, texts: Mapping[str, str]) -> T:
    """A record, a list of them or a text, with what each placeholder stands for."""

    def reveal(item: Any) -> Any:
        if isinstance(item, BaseModel):
            return item.model_copy(update={name: reveal(field) for name, field in item})
        if isinstance(item, list | tuple):
            return like(item, map(reveal, item))
        if isinstance(item, dict):
            return {reveal(key): reveal(each) for key, each in item.items()}
        if type(item) is str and "[" in item:
            return PLACEHOLDER.sub(lambda found: texts.get(found[0], found[0]), item)
        return item

    shown: T = reveal(value) if texts else value
    return shown


def like(sequence: Any, items: Any) -> Any:
    """`items` in a list, tuple or named tuple as `sequence` is."""
    return getattr(type(sequence), "_make", type(sequence))(items)
