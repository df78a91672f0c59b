"""The files that a run read, parsed on first use."""

import ast
import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from auditor.errors import InputError
from auditor.files import read_text
from auditor.records.base import Site
from auditor.repo.notebooks import is_notebook, python_source, read_notebook
from auditor.source.origins.values import Const, Opaque, Place, Table, Value
from auditor.syntax import parse_or_none
from auditor.yamlfile import YamlDocument, load_yaml

_LARGEST_SOURCE = 2**20
_LARGEST_CONFIG = 2**16
_CELL_STRIDE = 1_000_000  # A notebook is one module, whose line numbers also hold the cell.
# Results files are left out: an earlier run may have written them honestly.
_CONFIG = re.compile(r"(?i)(?:conf|cfg|param|setting)[^.]*\.(?:ya?ml|json)$")
_WRITTEN_BY_A_RUN = re.compile(r"(?i)best|result|metric|output|artifact|run|tuned|checkpoint|model")


@dataclass(frozen=True)
class Module:
    body: list[ast.stmt]
    lines: dict[int, str]
    displayed: frozenset[ast.stmt] = frozenset()  # The expressions that end a notebook's cells.


class Program:
    def __init__(self, tree: Path, files: Sequence[str]) -> None:
        self._tree = tree
        self._files = list(dict.fromkeys(files))
        self.sources = [file for file in self._files if file.endswith(".py") or is_notebook(file)]
        self._modules: dict[str, Module] = {}
        self._importable: dict[str, list[str]] = {}
        for file in self.sources:
            parts = file.removesuffix(".py").removesuffix("/__init__").split("/")
            for start in range(len(parts)):
                self._importable.setdefault(".".join(parts[start:]), []).append(file)

    def module(self, file: str) -> Module:
        if file not in self._modules:
            self._modules[file] = self._notebook(file) if is_notebook(file) else self._script(file)
        return self._modules[file]

    def find_module(self, name: str, importer: str, level: int = 0) -> str | None:
        """The file that `importer` gets for a dotted name, when only one can be meant."""
        folder = importer.split("/")[: -max(level, 1)]
        for stem in ("/".join([*folder, *filter(None, name.split("."))]), name.replace(".", "/")):
            for file in (f"{stem}.py", f"{stem}/__init__.py"):
                if file in self._importable.get(stem.replace("/", "."), ()) and file != importer:
                    return file
            if level:
                return None
        found = self._importable.get(name, [])
        return found[0] if len(found) == 1 and found[0] != importer else None

    def config(self, path: str) -> Value:
        """The content of the configuration file whose path ends as `path` does."""
        name = posixpath.basename(path)
        found = [file for file in self._files if posixpath.basename(file) == name]
        if len(found) != 1 or not _CONFIG.search(found[0]) or _WRITTEN_BY_A_RUN.search(found[0]):
            return Opaque()
        try:
            document = load_yaml(read_text(self._tree, found[0], _LARGEST_CONFIG) or "", found[0])
        except InputError:
            return Opaque()
        return _config_value(document, document.data, ())

    def comments_at(self, place: Place) -> str:
        """The comment on a line of code, and the one just above it."""
        lines = self.module(place.file).lines if place.file in self.sources else {}
        above = lines.get(place.line - 1, "").strip()
        return lines.get(place.line, "").partition("#")[2] + (above if above.startswith("#") else "")

    def _script(self, file: str) -> Module:
        source = read_text(self._tree, file, _LARGEST_SOURCE) or ""
        return Module(_parse(source).body, dict(enumerate(source.split("\n"), 1)))

    def _notebook(self, file: str) -> Module:
        notebook = read_notebook(self._tree, file)
        body: list[ast.stmt] = []
        lines: dict[int, str] = {}
        displayed = set()
        for cell in notebook.code_cells if notebook else ():
            source = python_source(cell) if len(cell.source) < _CELL_STRIDE else ""
            statements = ast.increment_lineno(_parse(source), cell.index * _CELL_STRIDE).body
            body += statements
            displayed.update(statements[-1:])
            lines.update(enumerate(source.split("\n"), cell.index * _CELL_STRIDE + 1))
        return Module(body, lines, frozenset(displayed))


def site_of(place: Place) -> Site:
    cell, line = divmod(place.line, _CELL_STRIDE) if is_notebook(place.file) else (None, place.line)
    return Site(file=place.file, line=line, cell=cell)


def covers(place: Place, last_line: int, site: Site) -> bool:
    """Whether `site` lies in the code from `place` to `last_line`."""
    if place.file != site.file:
        return False
    if site.line is None:
        return site.cell in (None, place.line // _CELL_STRIDE)
    return place.line <= (site.cell or 0) * _CELL_STRIDE + site.line <= last_line


def _parse(source: str) -> ast.Module:
    return parse_or_none(source) or ast.Module([], [])


def _config_value(document: YamlDocument, data: object, path: tuple[str | int, ...]) -> Value:
    if isinstance(data, dict | list) and len(data) <= 200:
        entries = data.items() if isinstance(data, dict) else enumerate(data)
        slots = {key: _config_value(document, item, (*path, key)) for key, item in entries}
        return Table(isinstance(data, list), slots=slots)
    if isinstance(data, float):
        return Const(data, place=Place(document.file_name, document.line(*path) or 1), guarded=True)
    return Opaque()
