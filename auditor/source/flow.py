"""Whether the result of one call goes on into another, or is only looked at.

Values are followed by name, in the order of the statements, and into the repository's own functions.
"""

import ast
from collections.abc import Collection, Iterable
from functools import cached_property
from pathlib import Path

from auditor.records.base import Site
from auditor.source.codebase import Codebase, Module
from auditor.syntax import Function, last_name

_CHANGE_THEIR_OWNER = ("append", "extend", "add", "update", "insert", "remove", "pop")
_RETURNED = "<returned>"


class Flows:
    def __init__(self, tree: Path) -> None:
        self._tree = tree
        self._known: dict[tuple[Site, tuple[str, ...], tuple[str, ...]], bool] = {}

    @cached_property
    def _modules(self) -> dict[str, Module]:
        return Codebase(self._tree).modules

    @cached_property
    def _functions(self) -> dict[str, list[Function]]:
        found: dict[str, list[Function]] = {}
        for module in self._modules.values():
            for node in module.outline.scopes:
                if isinstance(node, Function):
                    found.setdefault(node.name, []).append(node)
        return found

    def reaches(self, site: Site, sources: Collection[str], sinks: Collection[str]) -> bool:
        """Whether what a function of `sources` gives at `site` has a part in an argument of one of `sinks`."""
        key = (site, tuple(sources), tuple(sinks))
        if key not in self._known:
            self._known[key] = self._follow(site, sources, sinks)
        return self._known[key]

    def _follow(self, site: Site, sources: Collection[str], sinks: Collection[str]) -> bool:
        home = self._modules.get(site.file)
        if home is None:
            return False
        calls = (place.node for place in home.outline.places if isinstance(place.node, ast.Call))
        starts = {call for call in calls if last_name(call.func) in sources and _stands_at(call, home, site)}
        walk = _Walk(self._functions, starts, sinks)
        try:
            for module in self._modules.values() if starts else ():
                walk.module(module)
        except RecursionError:
            return False
        return walk.arrived


def _stands_at(call: ast.Call, module: Module, site: Site) -> bool:
    places = (module.site(line) for line in range(call.lineno, (call.end_lineno or call.lineno) + 1))
    return any((place.cell, place.line) == (site.cell, site.line) for place in places)


class _Walk:
    """`held` is always the set of names that hold something made from the result."""

    def __init__(self, functions: dict[str, list[Function]], starts: set[ast.Call], sinks: Collection[str]) -> None:
        self._functions, self._starts, self._sinks = functions, starts, sinks
        self._returns: dict[tuple[Function, frozenset[str]], bool] = {}
        self._globals: set[str] = set()
        self._attributes: set[str] = set()  # Of `self`, in any class.
        self._whole: set[str] = set()  # Names for the result itself, with nothing picked from it.
        self.arrived = False

    def module(self, module: Module) -> None:
        self._globals = set()
        self._block(module.body, self._globals, False)
        for node in module.outline.scopes:  # A framework may call what the module itself does not.
            if isinstance(node, Function):
                self._function(node, set())

    def _block(self, body: Iterable[ast.AST], held: set[str], depends: bool) -> None:
        """`depends` says that the result decides whether the block runs."""
        for node in body:
            if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign) and node.value:
                carries = self._carries(node.value, held) or depends
                for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                    if carries or not isinstance(node, ast.AugAssign):
                        self._bind(target, carries, held)
                    if isinstance(target, ast.Name) and node.value in self._starts:
                        self._whole.add(target.id)
            elif isinstance(node, ast.For | ast.If | ast.While):
                decides = self._carries(node.iter if isinstance(node, ast.For) else node.test, held)
                if isinstance(node, ast.For):
                    self._bind(node.target, decides, held)
                self._block([*node.body, *node.orelse], held, depends or decides)
            elif isinstance(node, ast.Delete) and depends:
                for target in node.targets:
                    self._bind(target, True, held)
            elif isinstance(node, ast.Return) and node.value and self._carries(node.value, held):
                held.add(_RETURNED)
            elif isinstance(node, ast.Expr):
                carries = self._carries(node.value, held) or depends
                if carries and (owner := _changed_by(node.value)):
                    self._bind(owner, True, held)
            elif isinstance(node, ast.With | ast.Try | ast.ExceptHandler):
                self._block(ast.iter_child_nodes(node), held, depends)

    def _bind(self, target: ast.AST, carries: bool, held: set[str]) -> None:
        if isinstance(target, ast.Name):
            (held.add if carries else held.discard)(target.id)
            self._whole.discard(target.id)
        elif isinstance(target, ast.Tuple | ast.List):
            for element in target.elts:
                self._bind(element, carries, held)
        elif isinstance(target, ast.Attribute | ast.Subscript) and carries:
            if isinstance(target, ast.Attribute) and last_name(target.value) == "self":
                self._attributes.add(target.attr)
            else:
                self._bind(target.value, True, held)

    def _carries(self, node: ast.AST, held: set[str]) -> bool:
        if isinstance(node, ast.Name):
            return node.id in held
        if isinstance(node, ast.Call):
            return self._call(node, held)
        if isinstance(node, ast.Attribute) and last_name(node.value) == "self":
            return node.attr in self._attributes
        if isinstance(node, ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp):
            held = set(held)  # Its variables are its own.
            for loop in node.generators:
                self._bind(loop.target, self._carries(loop.iter, held), held)
        if isinstance(node, ast.Attribute) and node.attr == "columns" and self._is_whole(node.value):
            return False  # These are all the names, whatever the values.
        parts = [self._carries(child, held) for child in ast.iter_child_nodes(node)]  # Any of them may hold a sink.
        return any(parts)

    def _is_whole(self, node: ast.expr) -> bool:
        return node in self._starts or (isinstance(node, ast.Name) and node.id in self._whole)

    def _call(self, call: ast.Call, held: set[str]) -> bool:
        name, on_result = last_name(call.func), self._carries(call.func, held)
        positional = [self._carries(argument, held) for argument in call.args]
        named = {keyword.arg or "" for keyword in call.keywords if self._carries(keyword.value, held)}
        given = any(positional) or bool(named)
        self.arrived |= given and name in self._sinks
        returns = [
            self._function(function, named | _parameters(function, positional))
            for function in self._functions.get(name, [])
        ]
        is_own = bool(returns) and isinstance(call.func, ast.Name)
        return call in self._starts or on_result or any(returns) or (given and not is_own)

    def _function(self, function: Function, given: set[str]) -> bool:
        """Whether it returns something made from the result."""
        held = given | (self._globals - {argument.arg for argument in function.args.args})
        key = (function, frozenset(held | {f"self.{name}" for name in self._attributes}))
        if key not in self._returns:
            self._returns[key] = False  # For a function that calls itself.
            self._block(function.body, held, False)
            self._returns[key] = _RETURNED in held
        return self._returns[key]


def _parameters(function: Function, carrying: list[bool]) -> set[str]:
    names = [each.arg for each in (*function.args.posonlyargs, *function.args.args) if each.arg not in ("self", "cls")]
    return {name for name, carries in zip(names, carrying, strict=False) if carries}


def _changed_by(node: ast.expr) -> ast.expr | None:
    """The list or frame that a call of its method alters."""
    if not isinstance(node, ast.Call) or not isinstance(node.func, ast.Attribute):
        return None
    in_place = any(keyword.arg == "inplace" for keyword in node.keywords)
    return node.func.value if in_place or node.func.attr in _CHANGE_THEIR_OWNER else None
