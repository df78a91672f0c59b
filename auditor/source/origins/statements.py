"""Follows assignments, branches and loops."""

import ast
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from auditor.source.origins import containers, labels, naming
from auditor.source.origins.calls import Calls
from auditor.source.origins.memory import Flow
from auditor.source.origins.values import (
    Class,
    Const,
    Holder,
    Instance,
    Made,
    Opaque,
    Scope,
    Table,
    Value,
    exact_items,
    named,
    options,
)

_MOST_UNROLLED = 64  # Rounds, multiplied over nested loops.


class Statements(Calls):
    _unrolled = 1

    @abstractmethod
    def declare(self, node: ast.stmt) -> None:
        """Take in an import, a function or a class."""

    def run(self, body: Sequence[ast.stmt]) -> Flow:
        for index, node in enumerate(body):
            flow = self._statement(node)
            if flow is Flow.MAY_LEAVE:
                rest = self.memory.branch([partial(self.run, body[index + 1 :]), lambda: Flow.LEAVES])
                return Flow.LEAVES if rest is Flow.LEAVES else Flow.MAY_LEAVE
            if flow is not Flow.CONTINUES:
                return flow
        return Flow.CONTINUES

    def bind(self, name: str, value: Value) -> None:
        scope = self.scope
        if name in scope.outer_names:
            while scope.parent and (scope is self.scope or name not in scope.slots):
                scope = scope.parent
        self.memory.write(scope, name, value)

    def assign(self, target: ast.expr, value: Value) -> None:
        match target:
            case ast.Name():
                self.bind(target.id, self._under_name(value, target.id, target))
            case ast.Tuple() | ast.List():
                is_starred = any(isinstance(each, ast.Starred) for each in target.elts)
                items = containers.unpack(Opaque() if is_starred else value, len(target.elts))
                for each, item in zip(target.elts, items, strict=True):
                    self.assign(each.value if isinstance(each, ast.Starred) else each, item)
            case ast.Attribute():
                for owner in options(self.evaluate(target.value)):
                    if isinstance(owner, Instance | Class | Scope | Opaque | Table):
                        self.memory.write(owner, target.attr, self._under_name(value, target.attr, target))
            case ast.Subscript():
                self._store(target, value)

    def _under_name(self, value: Value, name: str, target: ast.expr) -> Value:
        if isinstance(value, Opaque):
            if naming.is_prediction([name]) and not naming.is_prediction(value.names):
                value = labels.as_prediction(value, self.place(target))
            value.metric = value.metric or naming.metric_in(name)
        return named(value, [name])

    def _store(self, target: ast.Subscript, value: Value) -> None:
        holder = target.value
        is_indexer = isinstance(holder, ast.Attribute) and holder.attr in (
            "loc",
            "iloc",
            "at",
            "iat",
            "values",
        )
        owners = options(self.evaluate(holder.value if is_indexer and hasattr(holder, "value") else holder))
        index = self.evaluate(target.slice)
        key = None if is_indexer else containers.key_of(index)
        for owner in owners:
            if isinstance(owner, Table):
                containers.store(owner, key if len(owners) == 1 else None, value, self.memory)
            elif isinstance(owner, Opaque) and isinstance(key, str):
                self.memory.write(owner, key, self._under_name(value, key, target))
            elif isinstance(owner, Opaque):
                labels.note_store(owner, index, value, by_chance=self.by_chance)
                for name in list(owner.slots):
                    self.memory.write(owner, name, Opaque())

    def _statement(self, node: ast.stmt) -> Flow:
        self.step()
        match node:
            case ast.Expr():
                value = self.evaluate(node.value)
                if node in self.program.module(self.scope.file).displayed and isinstance(value, Holder):
                    self.findings.write(self.place(node), node.end_lineno or 0, value)
            case ast.Assign():
                value = self.evaluate(node.value)
                for target in node.targets:
                    self.assign(target, value)
            case ast.AnnAssign(value=ast.expr() as source):
                self.assign(node.target, self.evaluate(source))
            case ast.AugAssign():
                self._augment(node)
            case ast.Return():
                result = self.evaluate(node.value) if node.value else Const(None, place=self.place(node))
                self.scope.returns.append(result)
                return Flow.LEAVES
            case ast.Break() | ast.Continue():
                return Flow.LEAVES
            case ast.Raise():
                return Flow.RAISES
            case ast.Assert():
                self.evaluate(node.test)
            case ast.If():
                return self._if(node)
            case ast.For() | ast.AsyncFor() | ast.While():
                return self._loop(node)
            case ast.With() | ast.AsyncWith():
                for item in node.items:
                    value = self.evaluate(item.context_expr)
                    if item.optional_vars:
                        self.assign(item.optional_vars, value)
                return self.run(node.body)
            case ast.Try() | ast.TryStar():
                return self._try(node)
            case ast.Match():
                arms = [partial(self.run, case.body) for case in node.cases]
                return self.memory.branch([*arms, partial(self.run, [])])
            case ast.Global() | ast.Nonlocal():
                self.scope.outer_names.update(node.names)
            case _:
                self.declare(node)
        return Flow.CONTINUES

    def _augment(self, node: ast.AugAssign) -> None:
        before, change = self.evaluate(node.target), self.evaluate(node.value)
        if isinstance(before, Table) and isinstance(node.op, ast.Add) and isinstance(change, Table):
            containers.call_method(before, "extend", [change], self.memory)
        elif isinstance(node.target, ast.Subscript) and not isinstance(node.target.slice, ast.Constant):
            is_known = containers.key_of(self.evaluate(node.target.slice)) is not None
            # Under an unknown key it is a tally.
            self.assign(node.target, self.operate(node, before, change) if is_known else Opaque())
        else:
            self.assign(node.target, self.operate(node, before, change))

    def _if(self, node: ast.If) -> Flow:
        holds, tested, by_chance = self.test(node.test)
        if holds is not None:
            return self.run(node.body if holds else node.orelse)
        outer, self.by_chance = self.by_chance, by_chance
        flow = self.memory.branch([partial(self.run, node.body), partial(self.run, node.orelse)], tested)
        self.by_chance = outer
        return flow

    def _try(self, node: ast.Try | ast.TryStar) -> Flow:
        arms = [node.body + node.orelse, *(handler.body for handler in node.handlers)]
        flow = self.memory.branch([partial(self.run, arm) for arm in arms])
        last = self.run(node.finalbody)
        return flow if last is Flow.CONTINUES else last

    def _loop(self, node: ast.For | ast.AsyncFor | ast.While) -> Flow:
        returns = len(self.scope.returns)
        source = Opaque() if isinstance(node, ast.While) else self.evaluate(node.iter)

        def one_round(item: Value | None = None) -> Flow:
            if isinstance(node, ast.While):
                self.evaluate(node.test)
            else:
                self.assign(node.target, item or _counter(containers.element(source)))
            self.run(node.body)
            return Flow.CONTINUES

        items = exact_items(source)
        stops_early = any(isinstance(inner, ast.Break | ast.Return) for inner in ast.walk(node))
        if items and not stops_early and len(items) * self._unrolled <= _MOST_UNROLLED:
            outer, self._unrolled = self._unrolled, self._unrolled * len(items)
            for item in items:
                one_round(item)
            self._unrolled = outer
        else:
            counter = containers.element(source)
            self.memory.repeat(one_round, counted=isinstance(counter, Made) and counter.high < float("inf"))
        if stops_early and not isinstance(node, ast.While):
            self.assign(node.target, Opaque())  # Where the loop stopped is a measurement.
        self.memory.branch([partial(self.run, node.orelse), partial(self.run, [])])
        return Flow.MAY_LEAVE if len(self.scope.returns) > returns else Flow.CONTINUES


def _counter(item: Value) -> Value:
    return replace(item, is_counter=True) if isinstance(item, Made) and item.kind == "index" else item
