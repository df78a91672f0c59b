"""Builtins and array functions that convert, round, bound or summarise numbers."""

import math
import re
from collections.abc import Callable
from dataclasses import replace
from functools import reduce

from auditor.claims.words import word_set
from auditor.source.origins import arithmetic, containers, labels
from auditor.source.origins.values import (
    Affine,
    Call,
    Choice,
    Const,
    External,
    Instance,
    Made,
    Opaque,
    Place,
    Table,
    Value,
    exact_items,
    is_chance,
    join,
    list_items,
    listing,
    number,
    repeating,
    string,
    view,
)

_DECIMAL = re.compile(r"\d{0,9}\.\d{1,20}")
_SAME = word_set(
    "float float32 float64 item round around array asarray tensor list tuple copy deepcopy clone tolist to_list"
    " to_numpy numpy cpu detach astype ravel flatten squeeze reshape tqdm str repr dumps safe_dump dump strip"
    " Path PurePath resolve to_dict asdict _asdict vars reset_index tabulate dedent transpose pformat"
    " to_string to_markdown to_frame Decimal"
)
_REORDERED = word_set("sorted reversed sort_values set_index")
_MATH: dict[str, Callable[[float], float]] = {
    "exp": math.exp,
    "log": math.log,
    "log1p": math.log1p,
    "tanh": math.tanh,
    "sin": math.sin,
    "cos": math.cos,
}


def numeric(call: Call) -> Value | None:
    """The result of `call`, or None when it is not one of these functions."""
    if not call.operands:
        return None
    verb, (first, *rest) = call.verb, call.operands
    if isinstance(first, Choice):
        calls = (replace(call, receiver=None, arguments=[option, *rest]) for option in first.options)
        return join(numeric(each) or Opaque() for each in calls)
    if verb == "float" and isinstance(first, Const) and _DECIMAL.fullmatch(string(first) or ""):
        return replace(first, value=float(str(first.value)))
    if verb in ("round", "around") and isinstance(first, Const):
        digits = min(max(number([*rest, None][0]) or 0, -20), 20)
        return arithmetic.apply(lambda amount: round(amount, int(digits)), first)
    if verb == "linspace" and rest and (start := number(first)) and (end := number(rest[0])):
        return repeating(Made("curve", min(start, end), max(start, end), place=call.place))
    if verb in _SAME:
        return _same(first, call)
    if verb in _REORDERED and isinstance(first, Table):
        return replace(first, slots=dict(first.slots)) if call.receiver else _reordered(first)
    if verb in ("int", "floor", "ceil"):
        if isinstance(first, Affine) and first.low % 1 == 0.5:
            return Opaque()  # Rounding by hand.
        rounding = math.ceil if verb == "ceil" else math.floor
        return arithmetic.apply(rounding, first) if isinstance(first, Const) else first
    if verb in ("min", "max", "minimum", "maximum", "amin", "amax"):
        return _extreme(min if "min" in verb else max, first, rest, call)
    if verb in ("clip", "clamp"):
        limits = [*rest, *call.keywords.values()]
        for pick, limit in zip((max, min), limits, strict=False):
            first = first if containers.is_flag(limit) else arithmetic.extreme(pick, first, limit)
        return first
    if verb in ("mean", "average", "fmean", "nanmean") and not rest and "weights" not in call.keywords:
        return arithmetic.mean(first, call.place)
    if verb in ("sum", "count_nonzero"):
        return _sum(first, call.place)
    if verb == "len":
        return _length(first, call.place)
    if verb == "sqrt":
        return arithmetic.square_root(first)
    if verb in ("abs", "absolute", "square"):
        is_error = isinstance(first, Const) or (isinstance(first, Made) and first.is_gap)
        return Opaque() if is_error else arithmetic.apply(abs, first)
    if verb == "where" and len(rest) == 2 and is_chance(first):
        kept = [arm for arm in rest if isinstance(arm, Opaque) and not arm.chance]
        return labels.altered(kept[0], call.place) if kept else Opaque()
    if verb in ("where", "nonzero", "flatnonzero"):
        return Opaque(chance=is_chance(first))
    return arithmetic.apply(_MATH[verb], first) if verb in _MATH else None


def _same(value: Value, call: Call) -> Value:
    if isinstance(value, Table | Instance):
        return replace(value, slots=dict(value.slots))
    if isinstance(value, Opaque) and call.verb not in ("float", "item", "round", "str"):
        copy = replace(view(value), slots=dict(value.slots))
        copy.copied_at = value.copied_at or call.place
        return copy
    return Opaque() if isinstance(value, External) else value


def _reordered(table: Table) -> Value:
    """Sorting pairs or keys leaves each with its own value; sorting numbers loses which is where."""
    items = exact_items(table)
    if items and all(isinstance(each, Table) or string(each) for each in items) and not table.is_list:
        return listing(items)
    return repeating(containers.element(table))


def _extreme(pick: Callable[[float, float], float], first: Value, rest: list[Value], call: Call) -> Value:
    if rest:
        return reduce(lambda left, right: arithmetic.extreme(pick, left, right), rest, first)
    if not isinstance(first, Table):
        return Opaque()
    items = exact_items(first)
    if items and not call.keywords and all(number(each) is not None for each in items):
        return reduce(lambda left, right: arithmetic.extreme(pick, left, right), items)
    return containers.element(first)


def _sum(value: Value, place: Place) -> Value:
    items = exact_items(value)
    if items and all(isinstance(each, Const | Made) for each in items):
        return arithmetic.total(items, place)
    average = arithmetic.mean(value, place)
    return Opaque(self_scored=average.self_scored) if isinstance(average, Opaque) else Opaque(mean=average)


def _length(value: Value, place: Place) -> Value:
    items = list_items(value)
    if items and all(isinstance(each, Const | Made) for each in items):
        return Const(len(items), place=place)
    if isinstance(value, Opaque):
        return value.slots.setdefault(("length",), Opaque(is_length=True))
    return Opaque(is_length=True)
