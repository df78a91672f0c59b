"""Disguises a function as a careless copy would: other names, and its lines in another order."""

import ast
import copy
import random

Definition = ast.FunctionDef | ast.AsyncFunctionDef

_WORDS = "acc buf cur elem entry held item obj part piece slot thing tmp unit val"


def disguise(function: Definition, rng: random.Random, name: str | None = None) -> Definition:
    """A copy without docstring, annotations and decorators, whose variables are renamed and lines reordered."""
    twin = copy.deepcopy(function)
    twin.name, twin.decorator_list, twin.returns = name or f"routine_{rng.randrange(10**6)}", [], None
    if ast.get_docstring(twin) is not None and len(twin.body) > 1:
        del twin.body[0]
    rename_variables(twin, rng)
    reorder_lines(twin, rng)
    return twin


def rename_variables(tree: ast.AST, rng: random.Random) -> None:
    nodes = list(ast.walk(tree))
    names = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    names |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    names |= {node.name for node in nodes if isinstance(node, ast.ExceptHandler) and node.name}
    names -= {name for node in nodes if isinstance(node, ast.Global | ast.Nonlocal) for name in node.names}
    fresh = {old: f"{rng.choice(_WORDS.split())}{number}" for number, old in enumerate(sorted(names))}
    for node in nodes:
        if isinstance(node, ast.Name):
            node.id = fresh.get(node.id, node.id)
        elif isinstance(node, ast.arg):
            node.arg, node.annotation = fresh.get(node.arg, node.arg), None
        elif isinstance(node, ast.ExceptHandler) and node.name:
            node.name = fresh.get(node.name, node.name)


def reorder_lines(tree: ast.AST, rng: random.Random) -> None:
    """Swaps about half of the neighbouring statements of which neither uses a variable that the other sets."""
    for node in ast.walk(tree):
        for block in (getattr(node, field, None) for field in ("body", "orelse", "finalbody")):
            for index in range(len(block) - 1 if isinstance(block, list) else 0):
                if _independent(block[index], block[index + 1]) and rng.random() < 0.5:
                    block[index], block[index + 1] = block[index + 1], block[index]


def _independent(first: ast.stmt, second: ast.stmt) -> bool:
    if not all(isinstance(each, ast.Assign | ast.AnnAssign | ast.AugAssign | ast.Expr) for each in (first, second)):
        return False
    return not (_names(first, ast.Store) & _names(second) or _names(second, ast.Store) & _names(first))


def _names(tree: ast.AST, context: type = ast.expr_context) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, context)}
