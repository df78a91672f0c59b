"""Follows a program from one entry point through its imports, functions and classes."""

import ast
from collections import Counter
from dataclasses import replace

from auditor.source.origins import containers
from auditor.source.origins.expressions import TooComplexError
from auditor.source.origins.memory import Flow
from auditor.source.origins.output import Findings
from auditor.source.origins.program import Program
from auditor.source.origins.statements import Statements
from auditor.source.origins.values import (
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
    join,
    listing,
    named,
)

_DEEPEST_CALL = 12
FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


def interpret(program: Program, entry: str, deadline: float) -> Findings:
    """What running `entry` may print and save."""
    interpreter = _Interpreter(program, deadline)
    try:
        interpreter.load(entry, "__main__")
    except (TooComplexError, RecursionError):
        return Findings(imported=interpreter.findings.imported, is_complete=False)
    # What the script itself reaches is known by now, even if the rest is too much to follow.
    reached = len(interpreter.findings.outputs), len(interpreter.findings.scorings)
    try:
        interpreter.enter_callbacks()
    except (TooComplexError, RecursionError):
        del interpreter.findings.outputs[reached[0] :], interpreter.findings.scorings[reached[1] :]
    return interpreter.findings


class _Interpreter(Statements):
    def __init__(self, program: Program, deadline: float) -> None:
        super().__init__(program, deadline)
        self._modules: dict[str, Scope] = {}
        self._stack: list[Function] = []
        self._functions: dict[FunctionNode, Function] = {}
        self._entered: set[FunctionNode] = set()

    def load(self, file: str, name: str) -> Scope:
        if file not in self._modules:
            module = self._modules[file] = Scope(file, slots={"__name__": Const(name, place=Place(file, 1))})
            if name != "__main__":
                self.findings.imported.add(file)
            # A module outlives the branch that imports it, so its changes are kept off the trail.
            outer, self.scope = self.scope, module
            with self.memory.unconditionally():
                self.run(self.program.module(file).body)
            self.scope = outer
        return self._modules[file]

    def enter_callbacks(self) -> None:
        """Read the functions that only a library can have called, such as a decorated `main`."""
        called = Counter(
            node.func.id if isinstance(node.func, ast.Name) else getattr(node.func, "attr", "")
            for function in self._functions
            for node in ast.walk(function)
            if isinstance(node, ast.Call)
        )
        for node in sorted(self._functions, key=lambda node: called[getattr(node, "name", "")]):
            if node not in self._entered:
                function = self._functions[node]

                def enter(function: Function = function) -> Flow:
                    self.invoke(function, [], {"**": Opaque()})
                    return Flow.RAISES  # Its changes are dropped: nothing says that it ever ran.

                self.memory.branch([enter])

    def call_back(self, function: Function) -> None:
        def one_call() -> Flow:
            self.invoke(function, [], {"**": Opaque()})
            return Flow.CONTINUES

        self.memory.repeat(one_call, counted=False)

    def inherited(self, name: str) -> Value:
        caller = self._stack[-1] if self._stack else None
        method = containers.attribute(Class(list(caller.bases), []), name) if caller else None
        return replace(method, receiver=caller.receiver) if caller and isinstance(method, Function) else Opaque()

    def imported(self, name: str, level: int = 0) -> Value:
        file = self.program.find_module(name, self.scope.file, level)
        return self.load(file, name) if file else External(name[-200:])

    def declare(self, node: ast.stmt) -> None:
        match node:
            case ast.Import():
                for alias in node.names:
                    name = alias.name if alias.asname else alias.name.partition(".")[0]
                    self.bind(alias.asname or name, package := self.imported(name))
                    if isinstance(package, Scope) and alias.name.count(".") == 1 and not alias.asname:
                        package.slots[alias.name.partition(".")[2]] = self.imported(alias.name)
            case ast.ImportFrom():
                self._import_from(node)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self.bind(node.name, self.define(node))
            case ast.ClassDef():
                self.bind(node.name, self._class(node))

    def _import_from(self, node: ast.ImportFrom) -> None:
        module = self.imported(node.module or "", node.level)
        members = module.slots if isinstance(module, Scope) else {}
        for alias in node.names:
            if alias.name == "*":
                for name, value in list(members.items()):
                    if not str(name).startswith("_"):
                        self.bind(str(name), value)
            else:
                dotted = f"{node.module}.{alias.name}" if node.module else alias.name
                self.bind(alias.asname or alias.name, members.get(alias.name) or self.imported(dotted, node.level))

    def define(self, node: FunctionNode) -> Function:
        signature = node.args
        positional = reversed([*signature.posonlyargs, *signature.args])
        pairs = [
            *zip(positional, reversed(signature.defaults), strict=False),
            *zip(signature.kwonlyargs, signature.kw_defaults, strict=True),
        ]
        defaults = {parameter.arg: self.evaluate(default) for parameter, default in pairs if default}
        decorators = frozenset(getattr(each, "id", "") for each in getattr(node, "decorator_list", ()))
        function = self._functions[node] = Function(node, self.scope, defaults, decorators)
        return function

    def _class(self, node: ast.ClassDef) -> Class:
        bases = [base for base in map(self.evaluate, node.bases) if isinstance(base, Class)]
        outer, self.scope = self.scope, Scope(self.scope.file, self.scope, node.name)
        self.run(node.body)
        slots, self.scope = self.scope.slots, outer
        members = {
            name: replace(value, scope=outer, bases=tuple(bases)) if isinstance(value, Function) else value
            for name, value in slots.items()
        }
        annotated = [each.target for each in node.body if isinstance(each, ast.AnnAssign)]
        fields = [*(name for base in bases for name in base.fields), *map(ast.unparse, annotated)]
        return Class(bases, fields[: containers.MOST_ITEMS], slots=members)

    def invoke(self, callee: Function | Class, arguments: list[Value], keywords: dict[str, Value]) -> Value:
        if isinstance(callee, Class):
            return self._construct(callee, arguments, keywords)
        node = callee.node
        if any(caller.node is node for caller in self._stack) or len(self._stack) >= _DEEPEST_CALL:
            for argument in [*arguments, *keywords.values()]:
                self.library.disturb(argument)
            return Opaque()
        self._entered.add(node)
        scope = Scope(callee.scope.file, callee.scope, getattr(node, "name", ""))
        scope.slots.update(_parameters(callee, arguments, keywords))
        outer, self.scope = self.scope, scope
        self._stack.append(callee)
        if isinstance(node, ast.Lambda):
            scope.returns.append(self.evaluate(node.body))
        else:
            self.run(node.body)
        self._stack.pop()
        self.scope = outer
        return join(scope.returns)

    def _construct(self, kind: Class, arguments: list[Value], keywords: dict[str, Value]) -> Value:
        instance = Instance(kind)
        initialiser = containers.attribute(kind, "__init__")
        if isinstance(initialiser, Function):
            self.invoke(replace(initialiser, receiver=instance), arguments, keywords)
            return instance
        if "**" in keywords:
            return Opaque()
        given = dict(zip(kind.fields, arguments, strict=False)) | keywords
        for name in kind.fields:
            instance.slots[name] = named(given.get(name) or kind.slots.get(name) or Opaque(), [name])
        return instance


def _parameters(function: Function, arguments: list[Value], keywords: dict[str, Value]) -> dict[str, Value]:
    signature = function.node.args
    positional = [parameter.arg for parameter in (*signature.posonlyargs, *signature.args)]
    names = [*positional, *(parameter.arg for parameter in signature.kwonlyargs)]
    arguments = [function.receiver, *arguments] if function.receiver else arguments
    defaults = {} if "**" in keywords else function.defaults
    given = defaults | dict(zip(positional, arguments, strict=False)) | keywords
    bound = {name: given.get(name) or Opaque() for name in names}
    # An array keeps its own names: a helper's `y_pred` says nothing of what its caller holds.
    bound = {name: value if isinstance(value, Opaque) else named(value, [name]) for name, value in bound.items()}
    if signature.vararg:
        bound[signature.vararg.arg] = listing(arguments[len(positional) :])
    if signature.kwarg:
        extra = Table(slots={name: value for name, value in keywords.items() if name not in names})
        bound[signature.kwarg.arg] = extra
    return bound
