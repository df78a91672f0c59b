"""Reading and changing lists, dicts, data frames and objects."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

from auditor.source.origins.memory import Memory
from auditor.source.origins.values import (
    REST,
    Affine,
    Choice,
    Class,
    Const,
    Instance,
    Made,
    Opaque,
    Table,
    Value,
    any_item,
    exact_items,
    is_whole,
    join,
    key_value,
    list_items,
    listing,
    named,
    number,
    repeating,
    string,
    view,
)

MOST_ITEMS = 200


def key_of(index: Value) -> Hashable | None:
    amount = number(index)
    return int(amount) if amount is not None and is_whole(amount) else string(index)


def item(container: Value, index: Value) -> Value:
    key = key_of(index)
    if isinstance(container, Choice):
        return join(item(option, index) for option in container.options)
    if isinstance(container, Table):
        return _table_item(container, key)
    if not isinstance(container, Opaque):
        return container if isinstance(container, Affine) else Opaque()
    if isinstance(key, str):
        return part(container, key)
    # Only the bare counter of a loop keeps rows aligned: `y[i - 1]` is a forecast.
    if isinstance(index, Made) and index.is_counter:
        return view(container)
    return Opaque(chance=container.chance, metric=container.metric, copied_at=container.copied_at)


def part(value: Opaque, name: str) -> Value:
    """A column or an attribute. It is the same value each time that it is read."""
    return value.slots.setdefault(name, Opaque(names=frozenset({name})))


def _table_item(table: Table, key: Hashable | None) -> Value:
    if table.is_list and isinstance(key, str):
        return repeating(item(any_item(table), key_value(key)))  # A column of a data frame.
    if key is None or (table.is_list and REST in table.slots):
        return any_item(table)
    if table.is_list and isinstance(key, int) and key < 0:
        key += len(table.slots)
    found = [table.slots[each] for each in (key, REST) if each in table.slots]
    return named(join(found), table.names | {key} if isinstance(key, str) else table.names)


def attribute(holder: Instance | Class, name: str) -> Value | None:
    if name in holder.slots:
        return holder.slots[name]
    pending = [holder.of] if isinstance(holder, Instance) else list(holder.bases)
    for ancestor in pending:
        if name in ancestor.slots:
            return ancestor.slots[name]
        pending += [base for base in ancestor.bases if base not in pending]
    return None


def element(value: Value) -> Value:
    """What iterating over `value` may yield."""
    if isinstance(value, Choice):
        return join(map(element, value.options))
    return Opaque() if isinstance(value, Table) and not value.is_list else any_item(value)


def unpack(value: Value, count: int) -> list[Value]:
    if isinstance(value, Choice):
        return [join(column) for column in zip(*(unpack(each, count) for each in value.options), strict=True)]
    items = exact_items(value)
    if items is not None and len(items) == count:
        return items
    return [element(value) if isinstance(value, Table) else Opaque() for _ in range(count)]


def zipped(sources: Sequence[Value]) -> Table:
    columns = [items for source in sources if (items := exact_items(source)) is not None]
    if len(columns) == len(sources):
        return listing(listing(row) for row in zip(*columns, strict=False))
    return repeating(listing(map(element, sources)))


def mapping(sources: Sequence[Value], keywords: Mapping[str, Value], memory: Memory) -> Table:
    table = Table(depth=memory.depth)
    for source in sources:
        update(table, source, memory)
    table.slots.update({key: named(value, [key]) for key, value in keywords.items()})
    return table


def update(table: Table, source: Value, memory: Memory) -> None:
    if isinstance(source, Instance) or (isinstance(source, Table) and not source.is_list):
        for key, value in list(source.slots.items()):
            store(table, None if key == REST else key, named(value, source.names), memory)
    elif (pairs := exact_items(source)) is not None:
        for index, value in (unpack(pair, 2) for pair in pairs):
            store(table, key_of(index), value, memory)
    else:
        memory.add(table, Opaque())


def store(table: Table, key: Hashable | None, value: Value, memory: Memory) -> None:
    if key is None or len(table.slots) > MOST_ITEMS or (table.is_list and key not in table.slots):
        memory.write(table, REST, join([table.slots.get(REST, value), value]))
    else:
        memory.write(table, key, named(value, [key]) if isinstance(key, str) else value)


def frame(data: Value, keywords: Mapping[str, Value]) -> Value:
    """A data frame or a series, as a list of rows wherever its shape is known."""
    if not isinstance(data, Table):
        return view(data) if isinstance(data, Opaque) else Opaque()
    rows: list[Value] = list(data.slots.values())
    columns = [exact_items(column) or [] for column in rows if isinstance(column, Table) and column.is_list]
    keys: list[Hashable] = list(data.slots)
    if not data.is_list and columns and len(columns) == len(rows) and len(set(map(len, columns))) == 1:
        rows = [Table(slots=dict(zip(keys, row, strict=True))) for row in zip(*columns, strict=True)]
        data = replace(listing(rows), names=data.names) if rows else data
    if data.is_list and (header := _strings(keywords.get("columns"))):
        data = replace(data, slots={key: _keyed(row, header) for key, row in data.slots.items()})
    index = _strings(keywords.get("index"))
    return _keyed(data, index) if index else replace(data, slots=dict(data.slots))


def _strings(value: Value | None) -> list[str]:
    return [string(each) or "" for each in (exact_items(value) or [] if value else [])]


def _keyed(row: Value, keys: Sequence[str]) -> Value:
    if isinstance(row, Choice):
        return join(_keyed(option, keys) for option in row.options)
    items = list_items(row)
    if items is None or len(items) != len(keys):
        return row
    return Table(slots=dict(zip(keys, items, strict=True)))


def call_method(table: Table, name: str, arguments: Sequence[Value], memory: Memory) -> Value | None:
    """The result of a method of `list` or `dict`, or None for any other."""
    first = arguments[0] if arguments else Opaque()
    if name == "append":
        memory.add(table, first if len(table.slots) < MOST_ITEMS else Opaque())
    elif name == "extend":
        for each in exact_items(first) or [element(first)]:
            store(table, None, each, memory)
    elif name == "update":
        update(table, first, memory)
    elif name == "get":
        # The default is a fallback, so it is never taken for the value.
        is_present = key_of(first) in table.slots or key_of(first) is None or REST in table.slots
        return item(table, first) if is_present else Opaque()
    elif name == "setdefault":
        if key_of(first) not in table.slots:
            store(table, key_of(first), arguments[-1] if isinstance(arguments[-1], Table) else Opaque(), memory)
        return item(table, first)
    elif name in ("items", "values", "keys"):
        return _pairs(table, name)
    elif name in ("pop", "remove", "clear", "insert", "sort", "reverse", "popitem", "fill"):
        memory.blur(table)
    else:
        return None
    return Opaque()


def _pairs(table: Table, kind: str) -> Table:
    rows: dict[Hashable, Value] = {}
    for position, (key, value) in enumerate(table.slots.items()):
        label, value = key_value(key), named(value, table.names)
        row = listing([label, value]) if kind == "items" else label if kind == "keys" else value
        rows[REST if key == REST else position] = row
    return Table(True, -1, slots=rows)


def is_flag(value: Value) -> bool:
    return isinstance(value, Const) and number(value) is None
