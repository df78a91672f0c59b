"""Puts what makes a file before what needs it."""

from collections.abc import Callable, Iterable
from typing import TypeVar

Item = TypeVar("Item")


def in_order(items: Iterable[Item], needs: Callable[[Item, Item], bool]) -> list[Item]:
    """Each item after those it needs, and otherwise as given. A cycle keeps its given order."""
    pending = list(items)
    ordered = []
    while pending:
        ready = (
            index
            for index, item in enumerate(pending)
            if not any(needs(item, other) for at, other in enumerate(pending) if at != index)
        )
        ordered.append(pending.pop(next(ready, 0)))
    return ordered
