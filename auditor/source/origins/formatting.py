"""The text that string formatting gives, with a hole for each value that is not a constant string."""

import ast
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from string import Formatter

from auditor.source.origins.arithmetic import calculate
from auditor.source.origins.values import Const, Opaque, Place, Table, Text, Value, list_items, string

_MOST_PARTS = 400
_PERCENT_FIELD = re.compile(r"%(?:\((\w+)\))?[-+ #0]{0,5}\d{0,3}(?:\.\d{0,3})?([a-zA-Z%])")


def is_text(value: Value) -> bool:
    return isinstance(value, Text) or string(value) is not None


def concatenate(values: Iterable[Value]) -> Value:
    parts = [part for value in values for part in (value.parts if isinstance(value, Text) else (value,))]
    return Text(tuple(parts)) if len(parts) <= _MOST_PARTS else Opaque()


def separated(values: Sequence[Value], separator: Value) -> Value:
    return concatenate([part for value in values for part in (separator, value)][1:])


def field(value: Value, specification: str, place: Place) -> Value:
    if specification.endswith("%"):
        return Text((calculate(ast.Mult, value, Const(100, place=place), place), Const("%", place=place)))
    if string(value) is not None and specification:
        padding = Const(" ", place=place)
        return Text((padding, value, padding))
    return value


def with_percent(template: Const, arguments: Sequence[Value]) -> Value:
    """`template % arguments`."""
    text, position = str(template.value), 0
    parts: list[Value] = []
    remaining = iter(arguments)
    mapping = arguments[0].slots if arguments and isinstance(arguments[0], Table) else {}
    for match in _PERCENT_FIELD.finditer(text):
        parts.append(replace(template, value=text[position : match.start()]))
        position = match.end()
        if match[2] == "%":
            parts.append(replace(template, value="%"))
        else:
            parts.append(mapping.get(match[1], Opaque()) if match[1] else next(remaining, Opaque()))
    return concatenate([*parts, replace(template, value=text[position:])])


def with_braces(template: Const, arguments: Sequence[Value], keywords: Mapping[str, Value]) -> Value:
    """`template.format(*arguments, **keywords)`."""
    parts: list[Value] = []
    remaining = iter(arguments)
    known = {str(index): argument for index, argument in enumerate(arguments)} | dict(keywords)
    try:
        for text, name, specification, _ in Formatter().parse(str(template.value)):
            parts.append(replace(template, value=text))
            if name is not None:
                value = known.get(name, Opaque()) if name else next(remaining, Opaque())
                parts.append(field(value, specification or "", template.place))
    except ValueError:
        return Opaque()
    return concatenate(parts)


def operate(op: type[ast.operator], left: Value, right: Value) -> Value:
    """An operator of which at least one side is text."""
    if op is ast.Add:
        return concatenate([left, right])
    if op is ast.Mod and isinstance(left, Const):
        items = list_items(right)
        return with_percent(left, items or [right])
    return right if op is ast.Div else Opaque()  # Of a path, only the file's name matters.
