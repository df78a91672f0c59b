"""Follows arrays that repeat another array's values, to find predictions made from the labels."""

import ast
from dataclasses import replace

from auditor.source.origins import naming
from auditor.source.origins.values import (
    Affine,
    Choice,
    Const,
    Made,
    Opaque,
    Place,
    Table,
    Value,
    any_item,
    is_chance,
    number,
    options,
    view,
)


def altered(value: Value, place: Place) -> Value:
    """`value`, of which chance keeps only a part."""
    if not isinstance(value, Opaque) or value.chance or value.overwritten:
        return value
    return replace(view(value), altered=True, copied_at=value.copied_at if value.altered else place)


def as_prediction(value: Opaque, place: Place) -> Opaque:
    """`value` under a name that calls it a prediction. The array that it came from keeps its own names."""
    return replace(view(value), copied_at=value.copied_at or place, slots=dict(value.slots))


def note_store(array: Opaque, index: Value, item: Value, *, by_chance: bool) -> None:
    """`array[index] = item` either spoils a few entries, or reuses the array for something else."""
    source = item.base if isinstance(item, Affine) else item
    is_own = isinstance(source, Opaque) and source.copied_at == array.copied_at
    is_own_flip = is_own and isinstance(item, Affine) and item.factor == -1 and item.low == item.high == 1
    is_arbitrary = is_own or isinstance(item, Const | Made) or is_chance(item)
    if array.copy_of and (((by_chance or is_chance(index)) and is_arbitrary) or is_own_flip):
        array.altered = True
    else:
        array.overwritten = True


def combine(op: type[ast.operator], left: Value, right: Value, place: Place) -> Value | None:
    """The result of arithmetic that involves labels and their copy, or an array and noise."""
    if made_at := copied(left, right) or copied(right, left):
        return Opaque(self_scored=made_at)
    for one, other in ((left, right), (right, left)):
        if isinstance(one, Opaque) and one.self_scored and not getattr(other, "metric", None):
            return Opaque(self_scored=one.self_scored)
        array = one.base if isinstance(one, Affine) and one.factor > 0 else one
        if not isinstance(array, Opaque) or array.metric:
            continue
        # A lone draw is noise only on the entries of an array; on a lone number it is padding.
        is_noise = is_chance(other) and (not isinstance(other, Made) or array.copy_of is not None)
        if op in (ast.Add, ast.Sub, ast.Mult) and is_noise and not array.chance:
            return altered(array, place)
        if array.altered and number(other) is not None and op is not ast.Sub:
            return view(array)
    if op is ast.Mod and isinstance(left, Affine) and left.base.copied_at:
        return Opaque(copied_at=left.base.copied_at)
    return None


def copied(truth: Value, predictions: Value) -> Place | None:
    """Where `predictions` were made from `truth`, if they were."""
    if not isinstance(truth, Opaque) or truth.altered or truth.overwritten:
        return None
    if isinstance(predictions, Choice):
        return next(filter(None, (copied(truth, option) for option in predictions.options)), None)
    if not isinstance(predictions, Opaque | Table):
        return None
    names = predictions.names
    if naming.is_prediction(truth.names) or naming.is_openly_no_model(names):
        return None
    if not naming.is_prediction(names):
        return None
    rows = options(any_item(predictions)) if isinstance(predictions, Table) else (predictions,)
    for row in rows:
        if not isinstance(row, Opaque) or row.overwritten or row.copy_of is not (truth.copy_of or truth):
            continue
        if row.altered or row is predictions:
            return row.copied_at
    return None
