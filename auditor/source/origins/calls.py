"""Sends each call to the repository's own function, or to what we know of the library."""

import ast
from abc import abstractmethod
from collections.abc import Sequence
from functools import partial

from auditor.source.origins import labels
from auditor.source.origins.expressions import Expressions
from auditor.source.origins.memory import Flow
from auditor.source.origins.values import (
    Call,
    Class,
    External,
    Function,
    Instance,
    Opaque,
    Scope,
    Table,
    Value,
    join,
    options,
)


class Calls(Expressions):
    @abstractmethod
    def inherited(self, name: str) -> Value:
        """`super().name`."""

    @abstractmethod
    def call_back(self, function: Function) -> None:
        """Allow for any number of calls of `function` by a library."""

    def call(self, node: ast.Call) -> Value:
        receiver, name = None, ""
        callee: Value = Opaque()
        if isinstance(node.func, ast.Attribute) and _is_super(node.func.value):
            callee = self.inherited(node.func.attr)
        elif isinstance(node.func, ast.Attribute):
            owner, name = self.evaluate(node.func.value), node.func.attr
            if any(isinstance(each, Scope | Instance | Class | External) for each in options(owner)):
                callee = self.attribute(owner, name)
            else:
                receiver = owner
        else:
            callee = self.evaluate(node.func)
        arguments = self.spread(node.args) or [Opaque() for _ in node.args]
        keywords: dict[str, Value] = {}
        for keyword in node.keywords:
            value = self.evaluate(keyword.value)
            if keyword.arg:
                keywords[keyword.arg] = value
            else:
                known = value.slots if isinstance(value, Table) else {"**": value}
                keywords.update({key if isinstance(key, str) else "**": each for key, each in known.items()})
        if name == "append" and self.by_chance:
            arguments = [labels.altered(argument, self.place(node)) for argument in arguments]
        results: list[Value] = []

        def enter(target: Value, subject: Value | None) -> Flow:
            if isinstance(target, Function | Class):
                results.append(self.invoke(target, arguments, keywords))
            else:
                for argument in (*arguments, *keywords.values()):
                    if isinstance(argument, Function):
                        self.call_back(argument)
                dotted = target.name if isinstance(target, External) else name
                call = Call(dotted, subject, arguments, keywords, self.place(node), node.end_lineno or 0)
                results.append(self.library.call(call))
            return Flow.CONTINUES

        targets = [(each, subject) for each in options(callee) for subject in _receivers(receiver)]
        if len(targets) == 1:
            enter(*targets[0])
        else:
            self.memory.branch([partial(enter, *target) for target in targets])
        return join(results)


def _is_super(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "super"


def _receivers(receiver: Value | None) -> Sequence[Value | None]:
    return options(receiver) if receiver else [None]
