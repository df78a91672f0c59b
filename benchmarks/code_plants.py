"""Plants each signal of `mlaudit code scan` in a copy of a real package, and says where it must be found."""

import ast
import copy
import random
import re
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from disguise import disguise, rename_variables, reorder_lines

SIMPLE = (ast.Assign, ast.AugAssign, ast.Expr)


@dataclass(frozen=True)
class Target:
    file: str
    line: int
    symbol: str = "<module>"
    end_line: int | None = None


@dataclass(frozen=True)
class Donor:
    file: str
    node: ast.FunctionDef
    is_global: bool

    @property
    def body(self) -> list[ast.stmt]:
        return self.node.body[ast.get_docstring(self.node) is not None :]

    @property
    def target(self) -> Target:
        return Target(self.file, self.node.lineno, self.node.name)


class NoDonorError(Exception):
    """The package has no function of the kind that a plant needs."""


def weight(statements: list[ast.stmt]) -> int:
    return sum(isinstance(node, ast.expr) for statement in statements for node in ast.walk(statement))


class Planter:
    """Each function gives to one plant at most. Files only grow at their end, so no line moves."""

    def __init__(self, root: Path, package: str, rng: random.Random) -> None:
        self.root, self.package, self.rng = root, package, rng
        self.files = sorted(path.relative_to(root).as_posix() for path in (root / package).rglob("*.py"))
        self.donors = []
        for file in self.files:
            for node in ast.parse((root / file).read_text()).body:
                members = node.body if isinstance(node, ast.ClassDef) else [node]
                self.donors += [Donor(file, each, each is node) for each in members if type(each) is ast.FunctionDef]
        rng.shuffle(self.donors)

    def name(self, stem: str = "step") -> str:
        return f"{stem}_{''.join(self.rng.choices('bcdfghjklmnpqrstvwz', k=7))}"

    def take(self, fits: Callable[[Donor], object]) -> Donor:
        donor = next(filter(fits, self.donors), None)
        if donor is None:
            raise NoDonorError
        self.donors.remove(donor)
        return donor

    def add(self, source: str, file: str | None = None, away_from: str = "") -> tuple[str, int]:
        """Appends to a file, by default to a real one. Returns it, and the line at which `source` starts."""
        file = file or self.rng.choice([each for each in self.files if each != away_from])
        path = self.root / file
        path.parent.mkdir(parents=True, exist_ok=True)
        before = path.read_text().rstrip("\n") + "\n\n\n" if path.exists() else ""
        path.write_text(before + source + "\n")
        return file, before.count("\n") + 1

    def add_function(self, node: ast.FunctionDef, file: str | None = None, away_from: str = "") -> Target:
        return Target(*self.add(ast.unparse(ast.fix_missing_locations(node)), file, away_from), node.name)

    def filler(self, statements: int) -> list[ast.stmt]:
        lines = (f"{self.name()} = {self.name()}.{self.name()}({self.rng.random()})" for _ in range(statements))
        return ast.parse("\n".join(lines)).body

    def inside_other_code(self, block: list[ast.stmt], source: Donor) -> Target:
        """The disguised block, amid enough else that the two functions are not alike."""
        whole = ast.Module([copy.deepcopy(source.node), *copy.deepcopy(block)], [])
        rename_variables(whole, self.rng)
        variables = sorted(
            {node.id for node in ast.walk(whole.body[0]) if _is_stored(node)} | _arguments(whole.body[0])
        )
        del whole.body[0]
        reorder_lines(whole, self.rng)
        name, padding = self.name(), weight(source.body) // 6 + 2
        before, middle, after = (_text(part) for part in (self.filler(padding), whole.body, self.filler(padding)))
        file, line = self.add(f"def {name}({', '.join(variables)}):\n{before}\n{middle}\n{after}", None, source.file)
        return Target(file, line + padding + 1, name, line + padding + 1 + middle.count("\n"))

    def inside_real_code(self, statement: str, preamble: str = "") -> Target:
        """One statement, at a random place in a disguised real function. Its variables are renamed with the rest."""
        donor, planted = self.take(lambda each: 2 <= len(each.body) <= 8), ast.parse(statement).body[0]
        planted.is_planted = True  # To find it again in the disguised copy.
        host = copy.copy(donor.node)
        host.body = donor.body
        host.body.insert(self.rng.randrange(len(host.body)), planted)
        host = disguise(host, self.rng)
        written = ast.unparse(next(each for each in host.body if hasattr(each, "is_planted")))
        source = f"{preamble}\n{ast.unparse(host)}"
        file, line = self.add(source, away_from=f"{self.package}/__init__.py")
        return Target(file, line + source[: source.index(written)].count("\n"), host.name)


def _text(statements: list[ast.stmt]) -> str:
    return textwrap.indent(ast.unparse(ast.fix_missing_locations(ast.Module(statements, []))), "    ")


def _is_stored(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)


def _arguments(function: ast.AST) -> set[str]:
    """And its inner functions, which a copy must be given too."""
    nodes = list(ast.walk(function))[1:]
    inner = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    return inner | {node.arg for node in nodes if isinstance(node, ast.arg)}


def dead_module(p: Planter) -> list[Target]:
    function = disguise(p.take(lambda each: weight(each.body) > 10).node, p.rng)
    return [Target(p.add_function(function, f"{p.package}/{p.name('old')}.py").file, 1)]


def similar_functions(p: Planter) -> list[Target]:
    """With a statement more, so that it is not an exact copy."""
    donor = p.take(lambda each: weight(each.body) >= 30 and each.node.end_lineno - each.body[0].lineno < 30)
    function = disguise(donor.node, p.rng)
    function.body[:0] = p.filler(1)
    return [donor.target, p.add_function(function)]


def diverged_copy(p: Planter) -> list[Target]:
    """One statement in ten is replaced."""
    donor = p.take(lambda each: _text(each.body).count("\n") >= 42)
    function = disguise(donor.node, p.rng)
    blocks = [node.body for node in ast.walk(function) if isinstance(getattr(node, "body", None), list)]
    simple = [(block, index) for block in blocks for index, each in enumerate(block) if isinstance(each, SIMPLE)]
    for block, index in p.rng.sample(simple, len(simple) // 10):
        block[index] = p.filler(1)[0]
    function.body[:0] = p.filler(1)
    return [donor.target, p.add_function(function, away_from=donor.file)]


def twin_functions(p: Planter) -> list[Target]:
    """Every attribute, keyword and string is another."""

    def is_wordy(donor: Donor) -> bool:
        nodes = [node for statement in donor.body for node in ast.walk(statement)]
        return sum(isinstance(node, ast.Attribute) for node in nodes) * 4 >= weight(donor.body) >= 30

    donor = p.take(is_wordy)
    function = disguise(donor.node, p.rng)
    for node in ast.walk(function):
        if isinstance(node, ast.Attribute):
            node.attr = p.name()
        elif isinstance(node, ast.keyword) and node.arg:
            node.arg = p.name()
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            node.value = p.name()
    return [donor.target, p.add_function(function)]


def inline_copy(p: Planter) -> list[Target]:
    def is_helper(donor: Donor) -> bool:
        returns = [node for node in ast.walk(donor.node) if isinstance(node, ast.Return)]
        return donor.is_global and returns == donor.body[-1:] and returns[0].value and 20 <= weight(donor.body) <= 120

    donor = p.take(is_helper)
    *steps, last = donor.body
    block = [*steps, ast.Assign([ast.Name("outcome", ast.Store())], last.value, lineno=0)]
    source = Donor(donor.file, copy.copy(donor.node), True)
    source.node.body = block
    return [donor.target, p.inside_other_code(block, source)]


def _block(p: Planter, length: int, least_weight: int) -> list[Target]:
    def blocks(donor: Donor) -> list[list[ast.stmt]]:
        runs = (donor.body[start : start + length] for start in range(len(donor.body) - length + 1))
        simple = (run for run in runs if all(isinstance(each, SIMPLE) for each in run))
        return [run for run in simple if least_weight <= weight(run) <= 0.6 * weight(donor.body)]

    donor = p.take(blocks)
    block = p.rng.choice(blocks(donor))
    original = Target(donor.file, block[0].lineno, donor.node.name, block[-1].end_lineno)
    return [original, p.inside_other_code(block, donor)]


def reimplemented(p: Planter) -> list[Target]:
    """Under the library's name, with half of its statements written otherwise."""
    donor = p.take(
        lambda each: each.is_global and each.node.name[0] != "_" and len(each.body) >= 4 and each.node.name != "main"
    )
    function = disguise(donor.node, p.rng, donor.node.name)
    function.body[::2] = p.filler(len(function.body[::2]))
    target = p.add_function(function, f"{p.name('job')}.py")
    p.add(f'if __name__ == "__main__":\n    {function.name}()', target.file)
    return [donor.target, target]


def path_ignores_env(p: Planter) -> list[Target]:
    variable, folder = p.name("run").upper(), f"{p.name('results')}/latest"
    reader = p.inside_real_code(f"folder = os.environ.get({variable!r}, {folder!r})", "import os")
    return [reader, p.inside_real_code(f"table = open('{folder}/table.csv')")]


def script_cannot_import(p: Planter) -> list[Target]:
    own = p.name("lib")
    p.add_function(disguise(p.take(lambda each: each.body).node, p.rng, "work"), f"{own}/__init__.py")
    file, line = p.add(
        f'import sys\nfrom {own} import work\n\nif __name__ == "__main__":\n    work()', f"scripts/{p.name()}.py"
    )
    return [Target(file, line + 1)]


def script_as_library(p: Planter) -> list[Target]:
    script = p.name("experiment")
    p.add_function(disguise(p.take(lambda each: each.body).node, p.rng, "work"), f"{script}.py")
    guard = Target(*p.add('if __name__ == "__main__":\n    work()', f"{script}.py"))
    return [guard, Target(*p.add(f"from {script} import work"))]


def module_mutation(p: Planter) -> list[Target]:
    settings = p.name("settings")
    p.add("LIMIT = 1", f"{p.package}/{settings}.py")
    return [p.inside_real_code(f"{settings}.LIMIT = 5", f"from {p.package} import {settings}")]


def forwarding_wrapper(p: Planter) -> list[Target]:
    donor = p.take(lambda each: each.is_global and each.node.args.args)
    name, arguments = p.name(), ", ".join(p.name() for _ in donor.node.args.args)
    return [Target(*p.add(f"def {name}({arguments}):\n    return {donor.node.name}({arguments})"), name)]


def unreferenced_function(p: Planter) -> list[Target]:
    return [p.add_function(disguise(p.take(lambda each: len(each.body) > 2).node, p.rng, p.name("_spare")))]


def same_name(p: Planter) -> list[Target]:
    donor = p.take(
        lambda each: (
            each.is_global and not re.match(r"main|run|cli|setup|test|__", each.node.name) and weight(each.body) > 3
        )
    )
    other = disguise(p.take(lambda each: len(each.body) > 2).node, p.rng, donor.node.name)
    return [donor.target, p.add_function(other, away_from=donor.file)]


def _by_hand(p: Planter, helper: str, expression: str) -> list[Target]:
    name = p.name(helper)
    shared = Target(
        *p.add(f"def {name}(value):\n    return {expression.format('value')}", f"{p.package}/{p.name()}.py"), name
    )
    return [p.inside_real_code(f"result = {expression.format(p.rng.randrange(99))}"), shared]


def _prose(p: Planter, text: str) -> list[Target]:
    """After comments and mathematics, which must not shift its line."""
    padding = ["% a note; with; semicolons", "\\begin{equation}\n  a; b; c\n\\end{equation}", "Plain words stand here."]
    before = "\n\n".join(p.rng.choices(padding, k=p.rng.randrange(3, 12)))
    file, _ = p.add(f"\\documentclass{{article}}\n\\begin{{document}}\n{before}", f"paper/{p.name()}.tex")
    return [Target(*p.add(text, file))]


CONFIG = r"""
code:
  profile: research
  patterns:
    - {name: own-pattern, pattern: 'zz_pool\(', helper: 'readout_\w+'}
"""

PLANTS: dict[str, Callable[[Planter], list[Target]]] = {
    "diverged-copy": diverged_copy,
    "inline-copy": inline_copy,
    "repeated-block": lambda p: _block(p, 5, 30),
    "dense-block": lambda p: _block(p, 2, 30),
    "twin-functions": twin_functions,
    "similar-functions": similar_functions,
    "reimplemented": reimplemented,
    "dead-module": dead_module,
    "env-never-read": lambda p: [p.inside_real_code(f"os.environ[{p.name().upper()!r}] = 'on'", "import os")],
    "path-ignores-env": path_ignores_env,
    "script-cannot-import": script_cannot_import,
    "script-as-library": script_as_library,
    "loosened-loading": lambda p: [
        p.inside_real_code(
            p.rng.choice(["net.load_state_dict(w, strict=False)", "w = torch.load(f, weights_only=False)"])
        )
    ],
    "dynamic-loading": lambda p: [p.inside_real_code("spec = importlib.util.spec_from_file_location(n, place)")],
    "module-mutation": module_mutation,
    "forwarding-wrapper": forwarding_wrapper,
    "unreferenced-function": unreferenced_function,
    "same-name": same_name,
    "hash-by-hand": lambda p: _by_hand(p, "digest", "hashlib.sha3_384(bytes({})).hexdigest()"),
    "seed-by-hand": lambda p: _by_hand(p, "set_seed", "torch.manual_seed({})"),
    "device-by-hand": lambda p: _by_hand(p, "pick_device", "{} if torch.cuda.is_available() else 'cpu'"),
    "own-pattern": lambda p: _by_hand(p, "readout", "zz_pool({})"),
    "personal-path": lambda p: [p.inside_real_code(f"source = '/home/{p.name()}/data.csv'")],
    "semicolon-chain": lambda p: _prose(p, "We train; we tune;\nwe report."),
    "stock-opener": lambda p: _prose(p, "It is worth noting that\nthe loss falls."),
    "em-dash-rate": lambda p: _prose(p, "It works---mostly---and fails---rarely---too."),
    "flat-sentences": lambda p: _prose(p, "The model reads one batch a step.\n" * 7),
    "bare-pm": lambda p: _prose(p, "It scores $0.91 \\pm 0.02$ here."),
}
