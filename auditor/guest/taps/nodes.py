"""What each number and array was made from, found again by the object's identity."""

from __future__ import annotations

import itertools
import sys
import weakref
from functools import partial
from typing import Any, Iterable, Iterator

from .values import ARRAY, FLOAT, INTEGER, LIST, MAPPING, kind_of

_SWEEP_EVERY = 1024
_MOST_ALIVE = 50_000
_MOST_ITEMS = 2000
_DEEPEST = 3

ticks = itertools.count(1)
key = object.__hash__  # Tells living objects apart as `id` does, which is slow because it calls each audit hook.


class NumberNode:
    __slots__ = (
        "calls",
        "copy_of",
        "cut_from",
        "depth",
        "filled",
        "inputs",
        "is_blend",
        "is_column",
        "is_measured",
        "is_predicted",
        "maker",
        "pieces",
        "root",
        "scores",
        "taken_from",
        "tap",
        "tick",
        "value",
    )

    def __init__(self, tap: Any, value: float | None = None, root: str | None = None) -> None:
        self.tap, self.value, self.tick = tap, value, next(ticks)
        self.root = root  # What joins here besides `inputs`: a "literal", a "draw", or something "unknown".
        self.inputs: tuple[NumberNode, ...] = ()
        self.depth = 0
        self.pieces: tuple[Any, ...] = ()  # The latest pairs that it rests on.
        self.calls: tuple[int, ...] = ()  # The times of libraries' events that gave it.
        self.is_measured = False  # It, or one of its inputs, rests on a pair or a call.
        # The rest is for a column, which has a value for each row.
        self.is_column = self.is_predicted = False
        self.is_blend = False  # Several predictions went into it, and no other column.
        self.maker: Any = None
        self.scores: Any = None  # The real numbers that it was rounded from.
        self.cut_from = 0  # How many estimates were made, where these are some of them.
        self.filled: tuple[Any, ...] = ()  # The indices by which it was written, part after part.
        self.taken_from = 0  # The length of the column that it was last cut from.
        self.copy_of: Any = None  # The column that it is, but for noise; and the tap that copied it.


# By key: the object, or a weak reference to it; and its node. A number is held, so that its key stays its own.
_by_identity: dict[int, tuple[Any, NumberNode]] = {}
_by_value: dict[float, NumberNode] = {}  # For a number that has been through an array or a frame.
_next_sweep = _SWEEP_EVERY


def remember(value: Any, kind: int, node: NumberNode) -> None:
    own = key(value)
    _by_identity[own] = (weakref.ref(value, partial(_by_identity.pop, own)) if kind == ARRAY else value), node
    if node.is_measured and kind == FLOAT:
        _by_value[float(value)] = node
    if len(_by_identity) >= _next_sweep:
        _sweep()


def identity(value: Any) -> Any:
    """To compare with `is`, also after the value has died and a new one has taken its address."""
    return weakref.ref(value) if kind_of(value) == ARRAY else value


def forget(value: Any) -> None:
    _by_identity.pop(key(value), None)


def node_of(value: Any) -> NumberNode | None:
    entry = _by_identity.get(key(value))
    if entry is None:
        return None
    return entry[1] if entry[0] is value or (type(entry[0]) is weakref.ref and entry[0]() is value) else None


def node_of_number(value: Any) -> NumberNode | None:
    return node_of(value) or (_by_value.get(float(value)) if kind_of(value) == FLOAT else None)


def numbers_in(value: Any, depth: int = 0) -> Iterator[Any]:
    """The single values in lists and dictionaries, and the arrays there."""
    kind = kind_of(value)
    if kind in (FLOAT, INTEGER, ARRAY):
        yield value
    elif kind in (LIST, MAPPING) and depth < _DEEPEST and len(value) <= _MOST_ITEMS:
        items: Iterable[Any] = list(dict.values(value)) if kind == MAPPING else value
        for item in items:
            yield from numbers_in(item, depth + 1)


def _references(entry: tuple[Any, Any]) -> int:
    return sys.getrefcount(entry[0])


def _sweep() -> None:
    global _next_sweep
    only_ours = _references(([], None))
    for own, entry in list(_by_identity.items()):
        if type(entry[0]) is not weakref.ref and _references(entry) <= only_ours:
            _by_identity.pop(own, None)
    for table in (_by_identity, _by_value):
        for old in list(table)[:-_MOST_ALIVE]:
            table.pop(old, None)  # type: ignore[call-overload]
    _next_sweep = 2 * len(_by_identity) + _SWEEP_EVERY
