"""What can be known of a value without running the code."""

import ast
import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

MOST_OPTIONS = 16
MOST_NAMES = 24
REST = ("rest",)  # The slot for entries whose key or position is not known.


class Place(NamedTuple):
    file: str
    line: int
    column: int = 0


class Value:
    """Values compare by identity: two unknown numbers are the same only if one came from the other."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Traced(Value):
    """A value that the source decides, wholly or in part."""

    place: Place
    names: frozenset[str] = frozenset()  # Variables, keys and functions that it has passed through.
    forced: bool = False  # It takes over when a measured value is too low or too high.


@dataclass(frozen=True, eq=False)
class Const(Traced):
    value: float | str | None
    guarded: bool = False  # Written under a condition that only a run decides.
    folded: bool = False
    slack: float = 0.0  # How far the true value may be from `value`.


@dataclass(frozen=True, eq=False)
class Made(Traced):
    """A number between two bounds into which no measurement flows."""

    kind: Literal["index", "curve", "draw"]
    low: float = -math.inf
    high: float = math.inf
    is_gap: bool = False  # A difference of drawn numbers: the error of a forecast, once squared.
    is_counter: bool = False  # The variable of a loop, as yet unchanged.


@dataclass(eq=False, kw_only=True)
class Holder(Value):
    """A value with parts that the program can change. Only `Memory` writes the slots."""

    slots: dict[Hashable, Value] = field(default_factory=dict)
    names: frozenset[str] = frozenset()


@dataclass(eq=False, kw_only=True)
class Opaque(Holder):
    """Data, a measurement, or anything else that only a run can tell."""

    metric: str | None = None
    chance: bool = False  # Random positions or a random mask.
    carried: bool = False  # Left by the previous round of a loop.
    is_length: bool = False
    mean: Value | None = None  # For the sum of a list.
    copy_of: "Opaque | None" = None  # The array whose values it repeats, row by row.
    copied_at: Place | None = None
    altered: bool = False  # A copy with noise or flips.
    overwritten: bool = False  # A copy that served as a buffer for something else.
    self_scored: Place | None = None  # Compares labels with the copy of them that was made there.


@dataclass(frozen=True, eq=False)
class Affine(Traced):
    """`base * factor + offset`, where the offset lies between `low` and `high`."""

    base: Opaque
    factor: float = 1.0
    low: float = 0.0
    high: float = 0.0
    drawn: bool = False
    fractional: bool = False  # What was added was no whole number, as the offset of a count would be.
    divided: bool = False  # By a whole number, as a sum is on its way to a mean.
    operands: frozenset[str] = frozenset()  # The names of the constants in it.


@dataclass(frozen=True, eq=False)
class Choice(Value):
    options: tuple[Value, ...]


@dataclass(frozen=True, eq=False)
class Text(Value):
    """Constant strings, and between them the values that are formatted into the text."""

    parts: tuple[Value, ...]


@dataclass(eq=False)
class Table(Holder):
    """A list (keyed by position), a dict or a data frame."""

    is_list: bool = False
    depth: int = 0  # How many undecided conditions enclosed its creation.


@dataclass(eq=False)
class Scope(Holder):
    file: str
    parent: "Scope | None" = None
    name: str = ""
    outer_names: set[str] = field(default_factory=set)  # Declared `global` or `nonlocal`.
    returns: list[Value] = field(default_factory=list)


@dataclass(eq=False)
class Class(Holder):
    bases: list["Class"]
    fields: list[str]


@dataclass(eq=False)
class Instance(Holder):
    of: Class


@dataclass(frozen=True, eq=False)
class Function(Value):
    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
    scope: Scope
    defaults: dict[str, Value]
    decorators: frozenset[str] = frozenset()
    receiver: Value | None = None
    bases: tuple[Class, ...] = ()  # Of the class that defines it.


@dataclass(frozen=True, eq=False)
class External(Value):
    """A builtin or something of a library, by its dotted name."""

    name: str


@dataclass(frozen=True, eq=False)
class Handle(Value):
    """An open file, or a writer on one."""

    opened: Place
    last_line: int
    path: str | None


@dataclass(frozen=True)
class Call:
    """A call of a builtin, of a library, or of a method of a value that the repository did not define."""

    name: str  # Dotted for a function, bare for a method.
    receiver: Value | None
    arguments: list[Value]
    keywords: dict[str, Value]
    place: Place
    last_line: int

    @property
    def verb(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def operands(self) -> list[Value]:
        """The same for `x.mean()` as for `mean(x)`."""
        return [self.receiver, *self.arguments] if self.receiver else self.arguments


def options(value: Value) -> tuple[Value, ...]:
    return value.options if isinstance(value, Choice) else (value,)


def number(value: Value | None) -> float | None:
    if isinstance(value, Const) and isinstance(value.value, int | float) and not isinstance(value.value, bool):
        return value.value
    return None


def string(value: Value | None) -> str | None:
    return value.value if isinstance(value, Const) and isinstance(value.value, str) else None


def is_whole(amount: float) -> bool:
    return float(amount).is_integer()


def join(values: Iterable[Value]) -> Value:
    """A value that may be any of `values`."""
    distinct: dict[Hashable, Value] = {}
    for value in values:
        for option in options(value):
            distinct.setdefault(_identity(option), option)
    found = tuple(distinct.values())
    if len(found) == 1:
        return found[0]
    unforced = [option for option in found if isinstance(option, Const) and not option.forced]
    counts = {amount for amount in map(number, unforced) if amount is not None and is_whole(amount)}
    # Neighbouring whole numbers are a tally or an indicator: the condition is the measurement.
    if not found or len(found) > MOST_OPTIONS or any(count + 1 in counts for count in counts):
        return Opaque()
    return Choice(found)


def _identity(value: Value) -> Hashable:
    if isinstance(value, Const):
        return value.place, value.value, value.names, value.forced
    if isinstance(value, Made):
        return value.place, value.low, value.high, value.names, value.forced
    return value


def named(value: Value, names: Iterable[str]) -> Value:
    """`value`, remembering that it went by these names."""
    names = frozenset(names)
    if isinstance(value, Choice):
        return Choice(tuple(named(option, names) for option in value.options))
    if isinstance(value, Traced) and len(value.names) < MOST_NAMES and not names <= value.names:
        return replace(value, names=value.names | names)
    if isinstance(value, Table | Instance | Opaque) and len(value.names) < MOST_NAMES:
        value.names |= names
    return value


def forcing(value: Value) -> Value:
    return join(replace(each, forced=True) if isinstance(each, Traced) else each for each in options(value))


def listing(items: Iterable[Value], depth: int = -1) -> Table:
    return Table(True, depth, slots=dict(enumerate(items)))


def repeating(item: Value) -> Table:
    """A list of unknown length."""
    return Table(True, -1, slots={REST: item})


def exact_items(value: Value) -> list[Value] | None:
    """What iterating over `value` yields, when each item is known."""
    if not isinstance(value, Table) or REST in value.slots:
        return None
    if value.is_list:
        return [named(item, value.names) for item in value.slots.values()]
    return [key_value(key) for key in value.slots]


def list_items(value: Value) -> list[Value] | None:
    """As `exact_items`, but None for a mapping."""
    return exact_items(value) if isinstance(value, Table) and value.is_list else None


def key_value(key: Hashable) -> Value:
    return Const(key, place=Place("", 0)) if isinstance(key, str) else Opaque()


def any_item(value: Value) -> Value:
    """Any one of the values that `value` holds."""
    if isinstance(value, Table):
        return named(join(value.slots.values()), value.names)
    if isinstance(value, Choice):
        return join(map(any_item, value.options))
    if isinstance(value, Affine):
        return value
    if isinstance(value, Opaque):
        return view(value)
    return Opaque()


def view(value: Opaque) -> Opaque:
    """The same numbers in another container."""
    return replace(value, slots={}, copy_of=None if value.overwritten else value.copy_of or value)


def is_chance(value: Value) -> bool:
    if isinstance(value, Table):
        return REST in value.slots and is_chance(value.slots[REST])
    return (isinstance(value, Made) and value.kind == "draw") or (isinstance(value, Opaque) and value.chance)
