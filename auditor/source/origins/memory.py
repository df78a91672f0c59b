"""Variables and containers whose changes can be undone, so that each branch of a program is tried alone."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from enum import Enum, auto

from auditor.source.origins.values import (
    REST,
    Const,
    Holder,
    Made,
    Opaque,
    Scope,
    Table,
    Value,
    forcing,
    is_whole,
    join,
    number,
    options,
)

Slot = tuple[Holder, Hashable]


class Flow(Enum):
    """How a piece of code ends."""

    CONTINUES = auto()
    MAY_LEAVE = auto()
    LEAVES = auto()  # By return, break or continue.
    RAISES = auto()


class Memory:
    def __init__(self) -> None:
        self._trail: list[tuple[Slot, Value | None]] = []
        self.depth = 0  # How many undecided conditions enclose the code being read.
        self.rehearsing = False  # In the first pass over a loop, whose values hold for one round only.

    def write(self, holder: Holder, key: Hashable, value: Value) -> None:
        if self.depth:
            self._trail.append(((holder, key), holder.slots.get(key)))
        holder.slots[key] = value

    def add(self, table: Table, value: Value) -> None:
        """Store `value` at the end of a list, or under an unknown key."""
        if table.is_list and REST not in table.slots and table.depth == self.depth:
            self.write(table, len(table.slots), value)
        else:
            self.write(table, REST, join([table.slots.get(REST, value), value]))

    def blur(self, table: Table) -> None:
        """Forget what a container holds."""
        for key in [*table.slots, REST]:
            self.write(table, key, Opaque())

    def branch(self, arms: Sequence[Callable[[], Flow]], tested: Sequence[Value] = ()) -> Flow:
        """Take exactly one of `arms`, chosen by comparing the `tested` values."""
        outcomes = [outcome for outcome in map(self._attempt, arms) if outcome[0] is not Flow.RAISES]
        for slot in dict.fromkeys(slot for _, writes in outcomes for slot in writes):
            before = slot[0].slots.get(slot[1])
            after = [value for _, writes in outcomes if (value := writes.get(slot, before))]
            self.write(*slot, _merge(before, after, tested))
        flows = {flow for flow, _ in outcomes} or {Flow.RAISES}
        return flows.pop() if len(flows) == 1 else Flow.MAY_LEAVE

    def repeat(self, body: Callable[[], Flow], *, counted: bool) -> None:
        """Run `body` some unknown number of times; `counted` when the data does not decide how many."""
        rehearsing, self.rehearsing = self.rehearsing, True
        _, first_round = self._attempt(body)
        self.rehearsing = rehearsing
        for (holder, key), after in first_round.items():
            before = holder.slots.get(key)
            if key == REST or (before is None and (rehearsing or not isinstance(holder, Scope))):
                self.write(holder, key, after)
            elif before not in (None, after):
                self.write(holder, key, _carried(before, after, counted))
        if rehearsing:
            return  # Knowing what changes is enough, and keeps nested loops from doubling the work.
        for slot, value in self._attempt(body)[1].items():
            is_accumulated = any(isinstance(each, Opaque) and each.carried for each in options(value))
            self.write(*slot, Opaque() if is_accumulated else value)

    @contextmanager
    def unconditionally(self) -> Iterator[None]:
        depth, rehearsing = self.depth, self.rehearsing
        self.depth, self.rehearsing = 0, False
        yield
        self.depth, self.rehearsing = depth, rehearsing

    def _attempt(self, code: Callable[[], Flow]) -> tuple[Flow, dict[Slot, Value]]:
        start = len(self._trail)
        self.depth += 1
        flow = code()
        self.depth -= 1
        writes = {slot: slot[0].slots[slot[1]] for slot, _ in self._trail[start:]}
        for (holder, key), old in reversed(self._trail[start:]):
            if old is None:
                holder.slots.pop(key, None)
            else:
                holder.slots[key] = old
        del self._trail[start:]
        return flow, writes


def _merge(before: Value | None, after: list[Value], tested: Sequence[Value]) -> Value:
    if isinstance(before, Const) and any(
        isinstance(value, Const) and value.place == before.place and value.value != before.value for value in after
    ):
        return Opaque()  # Points awarded under a condition.
    return one_of(after, tested)


def one_of(values: Sequence[Value], tested: Sequence[Value]) -> Value:
    """Either a measured value or, when a test of that very value says so, its replacement."""
    if any(value in tested and not isinstance(value, Const | Made) for value in values):
        return join(value if value in tested else forcing(value) for value in values)
    return join(values)


def _carried(before: Value | None, after: Value, counted: bool) -> Value:
    """What a variable holds at the start of any round, given what the first round did to it."""
    if not isinstance(before, Const | Made):
        return Opaque(carried=True)
    changed = [value for value in options(after) if not isinstance(value, Const) or value.place != before.place]
    if changed and all(isinstance(value, Made) and value.kind != "index" for value in changed):
        first = changed[0]
        assert isinstance(first, Made)
        return Made(first.kind, place=first.place, names=first.names)
    start, end = number(before), number(after)
    if counted and isinstance(after, Const) and after.folded and start and end and not is_whole(end - start):
        return Made("curve", place=after.place, names=after.names)
    return Opaque(carried=True)
