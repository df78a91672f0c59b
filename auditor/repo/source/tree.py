"""The one reader of a repository's code, settings and documents. An audit shares it as `snapshot.source`."""

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from auditor.records.base import Site
from auditor.repo.layout import project_files
from auditor.repo.notebooks import Notebook, python_source, read_notebook
from auditor.support.files import TEXT_LIMIT, decode, read_bytes
from auditor.support.syntax import parse_or_none
from auditor.support.wording import is_notebook

LARGEST_SEARCHED = 2**20  # Bytes of a file that is searched or analysed. A larger one is generated, or data.
_MOST_FILES = 2000  # Of one kind.
_CODE = re.compile(r".*\.(?:py|sh|bash|r|rmd|jl|m|mk)|(?:.*/)?(?:makefile|mlproject|dvc\.yaml)", re.I)
_SETTINGS = re.compile(
    r".*\.(?:ya?ml|toml|ini|cfg)|(?:.*/)?[^/]*(?:conf|param|setting)[^/]*(?:/[^/]+)?\.json",
    re.I,
)
_DOCUMENT = re.compile(
    r".*\.(?:md|markdown|rst)|(?:.*/)?(?:(?:read[ _-]?me|install|usage)[^/.]*(?:\.txt)?|docs?/.*\.txt"
    r"|[^/]*env[._-](?:example|sample|template|dist)|(?:example|sample)\.env)",
    re.I,
)


@dataclass(frozen=True)
class Text:
    """A file, or one cell of a notebook."""

    file: str
    content: str
    cell: int | None = None
    python: str | None = None  # The content as Python, line for line, where it is Python.

    def site(self, line: int) -> Site:
        shown = "".join(self.content.split("\n")[line - 1 : line]).strip()[:240]
        return Site(file=self.file, cell=self.cell, line=line, text=shown)

    def site_at(self, offset: int) -> Site:
        return self.site(self.content.count("\n", 0, offset) + 1)

    @cached_property
    def syntax(self) -> ast.Module | None:
        """Shared by all readers, so none may change it. None where it is not Python that we can parse."""
        return None if self.python is None else parse_or_none(self.python)

    @property
    def bound_names(self) -> set[str]:
        """Every name that it assigns, defines or imports, with "*" for an import of all."""
        return _bound_by(list(ast.walk(self.syntax))) if self.syntax else set()

    @property
    def global_names(self) -> set[str]:
        """Those of `bound_names` that code outside a function, class or comprehension can see."""
        if self.syntax is None:
            return set()
        nodes: list[ast.AST] = [self.syntax]
        for node in nodes:
            if isinstance(node, ast.comprehension):
                nodes += node.ifs  # Its target is its own, but `:=` binds outside.
            elif not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Lambda):
                nodes += ast.iter_child_nodes(node)
        declared = {name for node in ast.walk(self.syntax) if isinstance(node, ast.Global) for name in node.names}
        return _bound_by(nodes) | (declared & self.bound_names)


def _bound_by(nodes: list[ast.AST]) -> set[str]:
    return {
        *(node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)),
        *(node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)),
        *(node.asname or node.name.partition(".")[0] for node in nodes if isinstance(node, ast.alias)),
    }


class SourceTree:
    """Reads and parses each file when it is first asked for, and keeps the result. The folder must not change."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._texts: dict[str, tuple[int, Text]] = {}  # Each with its size in bytes.
        self._notebooks: dict[str, Notebook | None] = {}
        self._cells_of: dict[str, list[Text]] = {}

    @cached_property
    def files(self) -> list[str]:
        return project_files(self.root)

    def text(self, path: str, limit: int = TEXT_LIMIT) -> Text | None:
        """None for what is no regular file of the tree, or has more than `limit` bytes."""
        if path not in self._texts:
            if (data := read_bytes(self.root, path, limit)) is None:
                return None
            content = decode(data)
            self._texts[path] = len(data), Text(path, content, python=content if path.endswith(".py") else None)
        size, text = self._texts[path]
        return text if size <= limit else None

    def notebook(self, path: str) -> Notebook | None:
        if path not in self._notebooks:
            self._notebooks[path] = read_notebook(self.root, path)
        return self._notebooks[path]

    def cells(self, path: str) -> list[Text]:
        """A notebook's cells, of every type."""
        if path not in self._cells_of:
            notebook = self.notebook(path)
            self._cells_of[path] = [
                Text(path, cell.source, cell.index, python_source(cell) if cell.type == "code" else None)
                for cell in (notebook.cells if notebook else ())
            ]
        return self._cells_of[path]

    def python_cells(self, path: str) -> list[Text] | None:
        """A notebook's code cells. None for any other file, and for a notebook in another language."""
        notebook = self.notebook(path) if is_notebook(path) else None
        if notebook is None or notebook.language != "python":
            return None
        return [cell for cell in self.cells(path) if cell.python is not None]

    @cached_property
    def code(self) -> list[Text]:
        return [*self._read(_CODE), *(cell for cell in self._cells if cell.python is not None)]

    @cached_property
    def settings(self) -> list[Text]:
        return [text for text in self._read(_SETTINGS) if not _CODE.fullmatch(text.file)]

    @cached_property
    def documents(self) -> list[Text]:
        return [*self._read(_DOCUMENT), *(cell for cell in self._cells if cell.python is None)]

    @cached_property
    def _cells(self) -> list[Text]:
        paths = list(filter(is_notebook, self.files))[:_MOST_FILES]
        return [cell for path in paths for cell in self.cells(path)]

    def _read(self, kind: re.Pattern[str]) -> Iterator[Text]:
        for path in list(filter(kind.fullmatch, self.files))[:_MOST_FILES]:
            if (text := self.text(path, LARGEST_SEARCHED)) and text.content:
                yield text


def search(texts: Iterable[Text], pattern: str, flags: int = 0) -> Iterator[Site]:
    """The first match in each text. Lines that are only a comment are passed over, except in documents."""
    compiled = re.compile(pattern, flags)
    for text in texts:
        sites = (text.site_at(match.start()) for match in compiled.finditer(text.content))
        is_document = text.python is None and (text.cell is not None or _DOCUMENT.fullmatch(text.file))
        if site := next((site for site in sites if is_document or not site.text.startswith("#")), None):
            yield site
