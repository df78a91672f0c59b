"""Works out what each expression of a program may be."""

import ast
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace

from auditor.source.origins import containers, formatting, labels
from auditor.source.origins.arithmetic import calculate
from auditor.source.origins.library import Library
from auditor.source.origins.memory import Flow, Memory, one_of
from auditor.source.origins.output import Findings
from auditor.source.origins.program import Program
from auditor.source.origins.values import (
    Affine,
    Choice,
    Class,
    Const,
    External,
    Function,
    Instance,
    Opaque,
    Place,
    Scope,
    Table,
    Value,
    exact_items,
    is_chance,
    join,
    key_value,
    listing,
    named,
    number,
    options,
    repeating,
    string,
    view,
)

_MOST_STEPS = 100_000


class TooComplexError(Exception):
    """The program takes more steps, or longer, to follow than we allow."""


class Expressions(ABC):
    def __init__(self, program: Program, deadline: float) -> None:
        self.program = program
        self.memory = Memory()
        self.findings = Findings()
        self.library = Library(program, self.memory, self.findings)
        self.scope = Scope("")
        self.by_chance = False  # Under a condition that a random draw decides.
        self._tested: list[Value] = []
        self._steps = 0
        self._deadline = deadline

    @abstractmethod
    def assign(self, target: ast.expr, value: Value) -> None: ...

    @abstractmethod
    def invoke(self, callee: Function | Class, arguments: list[Value], keywords: dict[str, Value]) -> Value: ...

    @abstractmethod
    def define(self, node: ast.Lambda) -> Function: ...

    @abstractmethod
    def imported(self, name: str) -> Value: ...

    @abstractmethod
    def call(self, node: ast.Call) -> Value: ...

    def place(self, node: ast.expr | ast.stmt) -> Place:
        return Place(self.scope.file, node.lineno, node.col_offset)

    def step(self) -> None:
        self._steps += 1
        if self._steps > _MOST_STEPS or time.process_time() > self._deadline:
            raise TooComplexError

    def evaluate(self, node: ast.expr) -> Value:
        self.step()
        match node:
            case ast.Constant(value=int() | float() | str() | None as value):
                if isinstance(value, int | float) and not abs(value) < 1e300:
                    return Opaque()
                names = frozenset({self.scope.name})
                return Const(value, self.memory.depth > 0, place=self.place(node), names=names)
            case ast.Name():
                return self._variable(node.id)
            case ast.Attribute():
                return self.attribute(self.evaluate(node.value), node.attr)
            case ast.Subscript(slice=ast.Slice()):
                whole = self.evaluate(node.value)
                if isinstance(whole, Table):
                    return repeating(containers.element(whole))
                return containers.item(whole, Opaque())
            case ast.Subscript():
                return containers.item(self.evaluate(node.value), self.evaluate(node.slice))
            case ast.BinOp():
                return self.operate(node, self.evaluate(node.left), self.evaluate(node.right))
            case ast.UnaryOp():
                return self._unary(node)
            case ast.Compare():
                return self._compare(node)
            case ast.BoolOp():
                values = [self.evaluate(value) for value in node.values]
                return Opaque(chance=any(map(is_chance, values)))
            case ast.IfExp():
                return self._conditional(node)
            case ast.JoinedStr():
                return formatting.concatenate(map(self.evaluate, node.values))
            case ast.FormattedValue():
                parts = node.format_spec.values if isinstance(node.format_spec, ast.JoinedStr) else []
                specification = "".join(str(part.value) for part in parts if isinstance(part, ast.Constant))
                return formatting.field(self.evaluate(node.value), specification, self.place(node))
            case ast.List() | ast.Tuple() if len(node.elts) <= containers.MOST_ITEMS:
                items = self.spread(node.elts)
                return Opaque() if items is None else listing(items, self.memory.depth)
            case ast.Dict():
                return self._dict(node)
            case ast.ListComp() | ast.GeneratorExp() | ast.DictComp():
                return self._comprehension(node)
            case ast.Call():
                return self.call(node)
            case ast.Lambda():
                return self.define(node)
            case ast.NamedExpr():
                self.assign(node.target, result := self.evaluate(node.value))
                return result
        return Opaque()

    def test(self, node: ast.expr) -> tuple[bool | None, list[Value], bool]:
        """Whether a condition holds (if the source decides it), what it compares, and whether chance does."""
        self._tested = []
        value = self.evaluate(node)
        is_decided = isinstance(value, Const) and containers.is_flag(value)
        return bool(getattr(value, "value", None)) if is_decided else None, self._tested, is_chance(value)

    def operate(self, node: ast.BinOp | ast.AugAssign, left: Value, right: Value) -> Value:
        op = type(node.op)
        if any(formatting.is_text(option) for side in (left, right) for option in options(side)):
            return formatting.operate(op, left, right)
        if op is ast.Sub and isinstance(left, Opaque) and left.metric and getattr(right, "names", None):
            self.library.hold_against_measurement([right])
        if op is ast.BitOr and isinstance(left, Table):
            return containers.mapping([left, right], {}, self.memory)
        if op is ast.Mult and isinstance(left, Table) and number(right) != 100 and not is_chance(left):
            return Opaque()  # It may be a list, repeated.
        return calculate(op, left, right, self.place(node))

    def attribute(self, owner: Value, name: str) -> Value:
        match owner:
            case Choice():
                return join(self.attribute(option, name) for option in owner.options)
            case External():
                return self.imported(f"{owner.name}.{name}")
            case Scope():
                return owner.slots.get(name) or Opaque()
            case Instance() | Class():
                found = containers.attribute(owner, name) or Opaque()
                if not isinstance(found, Function) or found.receiver or "staticmethod" in found.decorators:
                    return named(found, owner.names)
                if "classmethod" in found.decorators:
                    return replace(found, receiver=owner.of if isinstance(owner, Instance) else owner)
                bound = replace(found, receiver=owner if isinstance(owner, Instance) else None)
                return self.invoke(bound, [], {}) if "property" in found.decorators else bound
            case Table() if name == "T":
                return owner
            case Table() if name in owner.slots:
                return containers.item(owner, key_value(name))
            case Opaque():
                return view(owner) if name == "values" else containers.part(owner, name)
        return Opaque()

    def _variable(self, name: str) -> Value:
        scope: Scope | None = self.scope
        while scope:
            if name in scope.slots:
                return scope.slots[name]
            scope = scope.parent
        return External(name)

    def _unary(self, node: ast.UnaryOp) -> Value:
        value = self.evaluate(node.operand)
        if isinstance(node.op, ast.UAdd):
            return value
        if isinstance(node.op, ast.USub):
            if isinstance(value, Const) and (amount := number(value)) is not None:
                return replace(value, value=-amount)
            if isinstance(value, Opaque):
                return Opaque(metric=value.metric)  # scikit-learn's scorers negate errors.
            return calculate(ast.Mult, value, Const(-1, place=self.place(node)), self.place(node))
        if isinstance(value, Const) and containers.is_flag(value):
            return replace(value, value=not value.value)
        return Opaque(chance=is_chance(value))

    def _compare(self, node: ast.Compare) -> Value:
        sides = [self.evaluate(side) for side in (node.left, *node.comparators)]
        left, right = sides[:2]
        self._tested += sides
        if isinstance(left, Const) and isinstance(right, Const) and len(sides) == 2:
            # Numbers are never compared for us: on data written in the code, that is the measurement.
            is_choice = string(left) == "__main__" or string(right) == "__main__" or right.value is None
            if is_choice and isinstance(node.ops[0], ast.Eq | ast.Is | ast.NotEq | ast.IsNot):
                holds = (left.value == right.value) == isinstance(node.ops[0], ast.Eq | ast.Is)
                return Const(holds, place=self.place(node))
        if made_at := labels.copied(left, right) or labels.copied(right, left):
            return Opaque(self_scored=made_at)
        if isinstance(left, Opaque) and left.altered and number(right) is not None:
            return view(left)
        if any(isinstance(side, Affine) or (isinstance(side, Opaque) and not side.carried) for side in sides):
            self.library.hold_against_measurement(sides)
            return Opaque(chance=any(isinstance(side, Opaque) and side.chance for side in sides))
        return Opaque(chance=any(map(is_chance, sides)))

    def _conditional(self, node: ast.IfExp) -> Value:
        holds, tested, by_chance = self.test(node.test)
        if holds is not None:
            return self.evaluate(node.body if holds else node.orelse)
        arms: list[Value] = []

        def take(arm: ast.expr) -> Flow:
            arms.append(self.evaluate(arm))
            return Flow.CONTINUES

        self.memory.branch([lambda: take(node.body), lambda: take(node.orelse)])
        return one_of([labels.altered(arm, self.place(node)) if by_chance else arm for arm in arms], tested)

    def spread(self, nodes: Sequence[ast.expr]) -> list[Value] | None:
        """The values of `nodes`, or None when a starred one has an unknown length."""
        groups = [
            exact_items(self.evaluate(node.value)) if isinstance(node, ast.Starred) else [self.evaluate(node)]
            for node in nodes
        ]
        values = [value for group in groups for value in group or ()]
        return None if None in groups or len(values) > containers.MOST_ITEMS else values

    def _dict(self, node: ast.Dict) -> Table:
        table = Table(depth=self.memory.depth)
        for key, value in zip(node.keys, node.values, strict=True):
            if key is None:
                containers.update(table, self.evaluate(value), self.memory)
            else:
                containers.store(table, containers.key_of(self.evaluate(key)), self.evaluate(value), self.memory)
        return table

    def _comprehension(self, node: ast.ListComp | ast.GeneratorExp | ast.DictComp) -> Value:
        clause, *further = node.generators
        source = self.evaluate(clause.iter)
        items = exact_items(source)
        is_exact = items is not None and len(items) <= 24 and not further
        result = Table(not isinstance(node, ast.DictComp), self.memory.depth if is_exact and not clause.ifs else -1)
        outer, self.scope = self.scope, Scope(self.scope.file, self.scope, self.scope.name)
        for item in items if items is not None and is_exact else [containers.element(source)]:
            self.assign(clause.target, item)
            for inner in further:
                self.assign(inner.target, containers.element(self.evaluate(inner.iter)))
            for condition in (condition for each in node.generators for condition in each.ifs):
                self.evaluate(condition)
            if isinstance(node, ast.DictComp):
                key = containers.key_of(self.evaluate(node.key))
                containers.store(result, key, self.evaluate(node.value), self.memory)
            else:
                self.memory.add(result, self.evaluate(node.elt))
        self.scope = outer
        return result
