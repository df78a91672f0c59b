"""What each line of a program prints or saves."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

from auditor.source.origins.values import (
    Const,
    Holder,
    Instance,
    Place,
    Table,
    Text,
    Value,
    named,
    options,
    string,
)

_MOST_ENTRIES = 400
_DEEPEST = 6


class Entry(NamedTuple):
    """A value inside a printed or saved container."""

    keys: tuple[str, ...]
    row: tuple[str, ...]  # The strings beside it, such as the name of a model.
    value: Value


class Output(NamedTuple):
    place: Place
    last_line: int
    parts: tuple[Value, ...]
    entries: tuple[Entry, ...]


class Scoring(NamedTuple):
    """A call of a library's metric."""

    place: Place
    last_line: int
    copied_at: Place | None  # Where its predictions were made from its labels.


@dataclass
class Findings:
    """All that reading a program from one entry point showed."""

    outputs: list[Output] = field(default_factory=list)
    scorings: list[Scoring] = field(default_factory=list)
    yardsticks: set[Place] = field(default_factory=set)  # Numbers that measurements are held against.
    thresholds: set[float] = field(default_factory=set)  # Their values.
    written_files: set[str] = field(default_factory=set)
    imported: set[str] = field(default_factory=set)
    is_complete: bool = True

    def write(self, place: Place, last_line: int, value: Value) -> None:
        for parts in islice(_spellings(value), 16):
            entries = (entry for part in parts for entry in _entries(part, (), (), _DEEPEST))
            found = tuple(entry for entry in islice(entries, _MOST_ENTRIES) if entry.keys)
            self.outputs.append(Output(place, last_line, parts, found))


def _spellings(value: Value) -> Iterator[tuple[Value, ...]]:
    """Each text that `value` may be. A choice between texts inside it gives one spelling for each."""
    parts = value.parts if isinstance(value, Text) else (value,)
    for index, part in enumerate(parts):
        if any(isinstance(option, Text) for option in options(part)):
            for option in options(part):
                inner = option.parts if isinstance(option, Text) else (option,)
                yield from _spellings(Text((*parts[:index], *inner, *parts[index + 1 :])))
            return
    yield parts


def _entries(value: Value, keys: tuple[str, ...], row: tuple[str, ...], depth: int) -> Iterator[Entry]:
    for option in options(value):
        if not isinstance(option, Holder) or not option.slots or not depth:
            yield Entry(keys, row, _number_in(option))
            continue
        if not isinstance(option, Table | Instance):
            yield Entry(keys, row, option)
        beside = tuple(text for item in option.slots.values() if (text := _label(item)))
        for key, item in option.slots.items():
            inner = (*keys, key) if isinstance(key, str) else keys
            yield from _entries(named(item, option.names), inner, (*row, *beside), depth - 1)


def _label(value: Value) -> str | None:
    text = string(value)
    return text if text and text[0].isalpha() and len(text) < 60 else None


def _number_in(value: Value) -> Value:
    """The number in a cell such as `f"{score:.1%}"` or `"97.5%"`."""
    if isinstance(value, Text):
        parts = [part for part in value.parts if (string(part) or "x").strip(" %") and string(part) != ""]
        return parts[0] if len(parts) == 1 else value
    if isinstance(value, Const) and isinstance(value.value, str):
        try:
            return replace(value, value=float(value.value.strip(" %")))
        except ValueError:
            return value
    return value
