"""Follows the data of a fit back through the source, by names alone, to the calls that could have made it up.

Going by names reaches too much rather than too little. So it says where to look, once the run has shown that no
real data was read; and anything on the way that could be real data is reason to say nothing.
"""

import ast
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from auditor.records.base import Site
from auditor.source.corpus import Text
from auditor.syntax import last_name

_DRAWS = re.compile(
    r"randn?|random(?:_sample)?|randint|randrange|integers|uniform|(?:standard_|log|multivariate_)?normal|gauss"
    r"|\w+variate|binomial|poisson|exponential|gamma|beta|choices?|triangular|laplace|weibull|dirichlet|rvs"
)
_RANDOM = re.compile(r"random|rng|rand|\brs\b|\bgen\b|generator|stats|torch", re.I)
_MAKES_NO_DATA = re.compile(r"make_(?:pipeline|union|scorer|column_\w+)")
_TRAINS = re.compile(r"(?:partial_)?fit\w*|cross_val\w+|train")
_GROWS = frozenset({"append", "extend", "insert", "update", "add"})
# Any other package may bring data of its own, which the probe would not see.
_WITHOUT_DATA = (sys.stdlib_module_names - {"sqlite3", "dbm", "shelve", "subprocess"}) | {
    *("numpy", "pandas", "sklearn", "scipy", "torch", "joblib", "yaml", "tqdm"),
    *("xgboost", "lightgbm", "catboost", "imblearn"),
}
_DATA_FILE = re.compile(r"[\w./ -]+\.(?:csv|tsv|parquet|feather|xlsx?|jsonl|np[yz]|arff|data)(?:\.gz)?", re.I)
_MOST_TYPED_NUMBERS = 20  # More, in one literal, may be measurements.
_MOST_TYPED_WORDS = 40


@dataclass(frozen=True)
class Draw:
    site: Site
    call: str
    is_fallback: bool  # It stands in an `except` or `else`.


@dataclass
class Upstream:
    draws: list[Draw] = field(default_factory=list)
    data_files: list[str] = field(default_factory=list)  # Named on the way.
    may_be_real: bool = False


class Flow:
    def __init__(self, code: Sequence[Text]) -> None:
        self._owner: dict[ast.AST, Text] = {}
        self._feeds: dict[str, list[ast.AST]] = defaultdict(list)  # By name: all that may flow into it.
        self._functions: dict[str, list[ast.FunctionDef]] = defaultdict(list)
        self._random: set[str] = set()  # Names of random functions and generators.
        self._foreign: set[str] = set()
        self._fallbacks: set[ast.AST] = set()
        self._local = {part for text in code for part in text.file.removesuffix(".py").split("/")}
        for text in code:
            self._owner |= dict.fromkeys(ast.walk(text.syntax) if text.syntax else (), text)
        for node in self._owner:
            self._learn(node)
        for node in self._owner:
            if isinstance(node, ast.Call):
                self._learn_call(node)

    def upstream(self, sites: Iterable[Site]) -> Upstream:
        found, seen = Upstream(), set()
        pending = [node for site in sites for node in self._data_at(site)]
        while pending:
            node = pending.pop()
            if node in seen:
                continue
            seen.add(node)
            self._note(node, found)
            name = last_name(node)
            pending += self._feeds.get(name, []) if name else []
            # An index or a mask chooses among rows, and makes none.
            pending += [node.value] if isinstance(node, ast.Subscript) else ast.iter_child_nodes(node)
        found.draws.sort(key=lambda draw: (not draw.is_fallback, draw.site.file, draw.site.cell, draw.site.line))
        return found

    def _data_at(self, site: Site) -> list[ast.AST]:
        """The arguments of the fit on this line, or else the whole statement."""
        statements = [
            node
            for node, text in self._owner.items()
            if isinstance(node, ast.stmt)
            and (text.file, text.cell) == (site.file, site.cell)
            and node.lineno <= (site.line or 0) <= (node.end_lineno or 0)
        ]
        if not statements:
            return []
        calls = (node for node in ast.walk(statements[-1]) if isinstance(node, ast.Call))
        fits = [call for call in calls if _TRAINS.fullmatch(last_name(call.func))]
        return [given for call in fits for given in (*call.args, *call.keywords)] or [statements[-1]]

    def _note(self, node: ast.AST, found: Upstream) -> None:
        if isinstance(node, ast.Call) and self._is_draw(node):
            site = self._owner[node].site(node.lineno)
            found.draws.append(Draw(site, ast.unparse(node.func)[-60:], node in self._fallbacks))
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and _DATA_FILE.fullmatch(node.value):
            found.data_files.append(node.value)
        elif isinstance(node, ast.Name | ast.Attribute):
            found.may_be_real |= isinstance(node, ast.Name) and node.id in self._foreign
        elif isinstance(node, ast.List | ast.Tuple | ast.Dict | ast.Constant):
            found.may_be_real |= _is_typed_in_data(node)

    def _is_draw(self, call: ast.Call) -> bool:
        name = last_name(call.func)
        if name.startswith("make_"):
            return name not in self._functions and not _MAKES_NO_DATA.fullmatch(name)
        if not _DRAWS.fullmatch(name):
            return False
        if isinstance(call.func, ast.Attribute):
            owner = call.func.value
            return name == "rvs" or last_name(owner) in self._random or bool(_RANDOM.search(ast.unparse(owner)))
        return name in self._random

    def _learn(self, node: ast.AST) -> None:
        match node:
            case ast.Assign(targets=targets, value=value):
                self._feed(targets, value)
                if isinstance(value, ast.Call) and last_name(value.func) in ("default_rng", "RandomState", "Random"):
                    self._random.update(map(last_name, targets))
            case ast.AugAssign() | ast.AnnAssign() | ast.NamedExpr() if node.value:
                self._feed([node.target], node.value)
            case ast.For() | ast.comprehension():
                self._feed([node.target], node.iter)
            case ast.FunctionDef():
                self._functions[node.name].append(node)
                self._feeds[node.name] += [each for each in ast.walk(node) if isinstance(each, ast.Return | ast.Yield)]
            case ast.ExceptHandler(body=body) | ast.If(orelse=body):
                self._fallbacks.update(inner for statement in body for inner in ast.walk(statement))
            case ast.Import() | ast.ImportFrom(level=0):
                for alias in node.names:
                    path = f"{getattr(node, 'module', '')}.{alias.name}".lstrip(".").split(".")
                    bound = alias.asname or alias.name.partition(".")[0]
                    if path[0] not in _WITHOUT_DATA | self._local or (path[0] == "scipy" and "datasets" in path):
                        self._foreign.add(bound)
                    elif "random" in path:
                        self._random.add(bound)

    def _learn_call(self, call: ast.Call) -> None:
        if isinstance(call.func, ast.Attribute) and call.func.attr in _GROWS:
            for argument in call.args:
                self._feed([call.func.value], argument)
        for function in self._functions.get(last_name(call.func), []):
            parameters = [each.arg for each in function.args.args if each.arg not in ("self", "cls")]
            for parameter, argument in zip(parameters, call.args, strict=False):
                self._feeds[parameter].append(argument)
            for keyword in call.keywords:
                self._feeds[keyword.arg or ""].append(keyword.value)

    def _feed(self, targets: Sequence[ast.AST], value: ast.AST) -> None:
        for name in _assigned(targets):
            self._feeds[name].append(value)


def _assigned(targets: Sequence[ast.AST]) -> Iterator[str]:
    for target in targets:
        if isinstance(target, ast.Tuple | ast.List):
            yield from _assigned(target.elts)
        elif isinstance(target, ast.Subscript | ast.Starred) or last_name(target) in ("loc", "iloc"):
            yield from _assigned([getattr(target, "value", ast.Pass())])
        else:
            yield last_name(target)


def _is_typed_in_data(literal: ast.AST) -> bool:
    values = list(_constants(literal))
    numbers = sum(isinstance(value, int | float) for value in values)
    words = sum(len(re.findall(r"[ ,;\t\n]+", value)) for value in values if isinstance(value, str))
    return numbers > _MOST_TYPED_NUMBERS or words > _MOST_TYPED_WORDS


def _constants(node: ast.AST) -> Iterator[object]:
    """Those of a literal, less the arguments of any call in it."""
    if isinstance(node, ast.Constant):
        yield node.value
    elif isinstance(node, ast.List | ast.Tuple | ast.Dict | ast.UnaryOp):
        for child in ast.iter_child_nodes(node):
            yield from _constants(child)
