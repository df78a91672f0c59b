"""Arithmetic on values that are constant, made up, or measured."""

import ast
import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce

from auditor.source.origins import labels, naming
from auditor.source.origins.values import (
    REST,
    Affine,
    Choice,
    Const,
    Made,
    Opaque,
    Place,
    Table,
    Value,
    any_item,
    forcing,
    is_chance,
    is_whole,
    join,
    list_items,
    number,
    options,
)

Operator = type[ast.operator]

_OPERATIONS: dict[Operator, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: math.pow,
}
_LINEAR = (ast.Add, ast.Sub, ast.Mult, ast.Div)
_SHARE_SLACK = 0.02  # int(n * 0.97) / n is off by up to 1 / n.


def calculate(op: Operator, left: Value, right: Value, place: Place) -> Value:
    if isinstance(left, Choice) or isinstance(right, Choice):
        if len(options(left)) * len(options(right)) > 16:
            return Opaque()
        return join(calculate(op, one, other, place) for one in options(left) for other in options(right))
    if any(isinstance(side, Opaque) and side.carried for side in (left, right)):
        return Opaque(carried=True)
    if from_labels := labels.combine(op, left, right, place):
        return from_labels
    if isinstance(left, Table) or isinstance(right, Table):
        return _elementwise(op, left, right, place)
    if op not in _OPERATIONS:
        return Opaque()
    if isinstance(left, Const) and isinstance(right, Const):
        return _fold(op, left, right)
    if _bounds(left) and _bounds(right):
        return _make_up(op, left, right, place)
    if op is ast.Pow and number(right) == 0.5:
        return square_root(left)
    if op is ast.Div and isinstance(left, Opaque) and left.mean and isinstance(right, Opaque):
        return left.mean if right.is_length else Opaque()
    return _adjust(op, left, right, place) if op in _LINEAR else Opaque()


def square_root(value: Value) -> Value:
    if isinstance(value, Opaque):
        return Opaque(metric="rmse" if value.metric == "mse" else None, self_scored=value.self_scored)
    return apply(math.sqrt, value)


def apply(function: Callable[[float], float], value: Value) -> Value:
    """A mathematical function of one number."""
    if isinstance(value, Made):
        return replace(value, low=-math.inf, high=math.inf)
    if isinstance(value, Const) and (amount := number(value)) is not None:
        try:
            return replace(value, value=float(function(amount)))
        except (ArithmeticError, ValueError):
            return Opaque()
    return Opaque(self_scored=value.self_scored if isinstance(value, Opaque) else None)


def extreme(pick: Callable[[float, float], float], left: Value, right: Value) -> Value:
    """The `min` or `max` of two values."""
    one, other = _bounds(left), _bounds(right)
    if one and other:
        made = [side for side in (left, right) if isinstance(side, Made)]
        if not made:
            return left if pick(one[0], other[0]) == one[0] else right
        chief = max(made, key=lambda side: side.kind != "index")
        return replace(chief, low=pick(one[0], other[0]), high=pick(one[1], other[1]))
    if isinstance(left, Table) and other and _is_flat(left):
        return replace(left, slots={key: extreme(pick, item, right) for key, item in left.slots.items()})
    for side in (left, right):
        if isinstance(side, Opaque) and (side.altered or side.carried):
            return side
    return join(forcing(side) if _bounds(side) else side for side in (left, right))


def mean(value: Value, place: Place) -> Value:
    if isinstance(value, Opaque):
        return Opaque(metric=value.metric, self_scored=value.self_scored)
    items = list_items(value)
    if items and all(map(_bounds, items)):
        return calculate(ast.Div, total(items, place), Const(len(items), place=place), place)
    found = options(any_item(value))
    first = found[0]
    if all(isinstance(each, Made) for each in found):
        return first if len(found) == 1 else apply(float, first)
    if isinstance(first, Affine | Const) and all(
        type(each) is type(first) and getattr(each, "place", None) == first.place for each in found
    ):
        return first if isinstance(first, Affine) or len(found) == 1 else Opaque()
    if isinstance(first, Opaque) and len(found) == 1:
        return mean(first, place)
    return Opaque()


def total(items: Sequence[Value], place: Place) -> Value:
    return reduce(lambda left, right: calculate(ast.Add, left, right, place), items)


def _bounds(value: Value) -> tuple[float, float] | None:
    if isinstance(value, Made):
        return value.low, value.high
    amount = number(value)
    return None if amount is None else (amount, amount)


def _is_unit(amount: float | None) -> bool:
    return amount in (0.001, 0.01, 1, 100, 1000)


def _fold(op: Operator, left: Const, right: Const) -> Value:
    one, other = number(left), number(right)
    # A squared difference of constants is an error measured on data that is written in the code.
    is_square = left.folded and (op is ast.Pow or (op is ast.Mult and right.folded))
    if one is None or other is None or is_square:
        return Opaque()
    try:
        result = float(_OPERATIONS[op](one, other))
    except (ArithmeticError, ValueError):
        return Opaque()
    if not math.isfinite(result):
        return Opaque()
    return replace(
        right if op is ast.Mult and (_is_unit(one) or (is_whole(one) and not is_whole(other))) else left,
        value=result,
        names=left.names | right.names,
        guarded=left.guarded or right.guarded,
        folded=True,
        slack=left.slack + right.slack,
    )


def _make_up(op: Operator, left: Value, right: Value, place: Place) -> Value:
    low, high = -math.inf, math.inf
    one, other = _bounds(left) or (low, high), _bounds(right) or (low, high)
    if op in _LINEAR and not (op is ast.Div and other[0] <= 0 <= other[1]):
        corners = [_OPERATIONS[op](a, b) for a in one for b in other]
        if not any(map(math.isnan, corners)):
            low, high = min(corners), max(corners)
    made = [side for side in (left, right) if isinstance(side, Made)]
    chief = max(made, key=lambda side: ("index", "curve", "draw").index(side.kind))
    gaps = sum(side.is_gap for side in made)
    if (op is ast.Pow and gaps) or (op is ast.Mult and gaps == 2):
        return Opaque()
    chief = replace(chief, is_gap=bool(gaps) or (op is ast.Sub and chief.kind == "draw"))
    amount = number(left) or number(right) or 0
    if chief.kind == "index" and (not is_whole(amount) or (op is ast.Add and amount >= 50)):
        return Made("curve", low, high, place=place)
    return replace(chief, low=low, high=high, is_counter=False)


def _is_flat(value: Value) -> bool:
    items = value.slots.values() if isinstance(value, Table) else ()
    return not any(isinstance(option, Table) for item in items for option in options(item))


def _elementwise(op: Operator, left: Value, right: Value, place: Place) -> Value:
    if not (_is_flat(left) and _is_flat(right)):
        return Opaque()
    if isinstance(left, Table) and _bounds(right) and op is not ast.Pow:
        slots = {key: calculate(op, item, right, place) for key, item in left.slots.items()}
        return Table(left.is_list, -1, slots=slots, names=left.names)
    if isinstance(right, Table) and _bounds(left):
        slots = {key: calculate(op, left, item, place) for key, item in right.slots.items()}
        return Table(right.is_list, -1, slots=slots, names=right.names)
    if isinstance(left, Opaque) and left.metric and isinstance(right, Table) and is_chance(right):
        return calculate(op, left, right.slots[REST], place)
    return Opaque()


def _adjust(op: Operator, left: Value, right: Value, place: Place) -> Value:
    """Linear arithmetic in which at least one side is measured."""
    if _bounds(left):
        if op is ast.Div:
            return Opaque()
        if op is ast.Sub:
            op, right = ast.Add, _adjust(ast.Mult, right, Const(-1, place=place), place)
        left, right = right, left
    measured = Affine(left, place=place) if isinstance(left, Opaque) else left
    if not isinstance(measured, Affine):
        return Opaque()
    bounds = _bounds(right)
    if not bounds or not isinstance(right, Const | Made):
        return _with_itself(op, measured, right, place)
    if isinstance(right, Made) and right.kind == "index":
        return Opaque()
    low, high = bounds
    drawn = measured.drawn or low != high
    measured = replace(measured, drawn=drawn, operands=measured.operands | right.names)
    if op in (ast.Add, ast.Sub):
        low, high = (low, high) if op is ast.Add else (-high, -low)
        return replace(
            measured,
            low=measured.low + low,
            high=measured.high + high,
            fractional=measured.fractional or low != high or not is_whole(low * 2),
            place=place if low or high else measured.place,
        )
    middle = (low + high) / 2
    if not middle or not math.isfinite(middle):
        return Opaque()
    factor = middle if op is ast.Mult else 1 / middle
    ends = sorted((measured.low * factor, measured.high * factor))
    return replace(
        measured,
        factor=measured.factor * factor,
        low=ends[0],
        high=ends[1],
        divided=measured.divided or (op is ast.Div and is_whole(middle) and not _is_unit(middle)),
        place=measured.place if _is_unit(middle) else place,
    )


def _with_itself(op: Operator, left: Affine, right: Value, place: Place) -> Value:
    """`score + (1 - score) * 0.3`, and shares such as `n * 0.97 / n` and `(correct + 8) / n`."""
    if op is ast.Div and right is left.base and 0 < left.factor < 1 and not (left.low or left.high):
        if left.drawn:
            return Made("draw", place=left.place)
        return Const(left.factor, place=left.place, names=left.operands, folded=True, slack=_SHARE_SLACK)
    if op is ast.Div and isinstance(right, Opaque) and right.is_length and left.factor == 1:
        if right is left.base and left.high <= -2:
            return Made("draw" if left.drawn else "curve", 0, 1, place=left.place)
        if left.low >= 2 and naming.is_hit_count(left.base.names):
            # The bonus is a count over an unknown length, so only its sign is known.
            share = Opaque(metric="accuracy")
            return replace(left, base=share, low=0, high=1, drawn=True)
    if op is ast.Add and isinstance(right, Affine) and right.base is left.base:
        return replace(
            right,
            factor=left.factor + right.factor,
            low=left.low + right.low,
            high=left.high + right.high,
            place=place,
        )
    return Opaque()
