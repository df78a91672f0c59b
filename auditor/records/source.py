"""What the code says without being run, and what the index and the installed packages say about it."""

from typing import Literal

from auditor.records.base import Record, Site
from auditor.records.execution import Failure, Receipt

INSTANCE = "()"  # A step of a name's path: an object made by calling what came before.


class ImportedPackage(Record):
    """An import that neither the standard library nor a file of the repository answers."""

    module: str
    sites: list[Site]  # Those that a workflow reaches first.
    # "host": a notebook service or an operating system provides it. "local": it looks like a file that is missing.
    origin: Literal["package", "host", "local"] = "package"
    distribution: str | None = None  # Where it is a well-known one.
    reached: bool = False  # By a workflow.
    listed: bool = False  # Some list of requirements names it, though perhaps not one that was installed.

    @property
    def top(self) -> str:
        return self.module.partition(".")[0]


class Use(Record):
    site: Site
    first_line: int  # Of the whole expression or import, any line of which a traceback may name.
    last_line: int
    reached: bool = False  # By a workflow.

    def covers(self, site: Site | None) -> bool:
        if site is None or (site.file, site.cell) != (self.site.file, self.site.cell):
            return False
        return self.first_line <= (site.line or 0) <= self.last_line


class Reference(Record):
    """Something that the code expects of an installed package."""

    module: str
    path: list[str] = []  # Attributes from the module on.
    keyword: str | None = None  # Passed when that is called.
    uses: list[Use] = []


class UnknownSymbol(Record):
    kind: Literal["module", "name", "keyword"]
    owner: str  # The module, class or function that lacks it.
    name: str
    package: str  # The top-level import name; empty for a relative import.
    similar: str | None = None
    uses: list[Use]


class Secret(Record):
    """Never the value, nor a digest that it could be guessed from."""

    kind: str
    site: Site
    in_output: bool = False


class ModelFile(Record):
    path: str
    unsafe: list[str] = []  # What loading it would call.
    unread: str | None = None  # Why it could not be read to its end.


class Remark(Record):
    """What is the matter with one named thing."""

    name: str
    problem: str
    site: Site


class Scanned(Record):
    """What the facts were read from."""

    files: int
    modules: int  # Python files and notebooks that were parsed.
    unparsed: list[str] = []  # Those of which some or all could not be.


class SourceFacts(Record):
    scanned: Scanned | None = None
    imports: list[ImportedPackage] = []
    modules: list[str] = []  # All that the code imports from outside, optionally too.
    references: list[Reference] = []
    unknown_own_symbols: list[UnknownSymbol] = []
    secrets: list[Secret] = []
    model_files: list[ModelFile] = []
    stubs: list[Remark] = []
    vacuous_tests: list[Remark] = []
    moving_sources: list[Remark] = []  # Requirements by a URL whose content can change.


class Advisory(Record):
    id: str
    package: str
    version: str
    aliases: list[str] = []
    summary: str = ""
    fixed_in: list[str] = []


class Advisories(Record):
    source: Literal["index", "file"] | None = None
    problem: str | None = None  # Why there is no answer, or not a whole one.
    found: list[Advisory] = []
    not_covered: list[str] = []  # Installed packages that the source does not know.


class Lookups(Record):
    on_index: dict[str, bool] = {}  # By import name.
    index_problem: str | None = None
    advisories: Advisories = Advisories()


class Inspection(Record):
    """The installed packages' answers to the code's imports and references."""

    problem: str | None = None  # Why there are none.
    installed: dict[str, str] = {}  # Each import name that is there, with its distribution where it has one.
    absent: list[str] = []  # Modules that no installed package provides.
    unimportable: dict[str, str] = {}  # Modules that are there and fail, with the error.
    causes: dict[str, Failure] = {}  # The same errors, typed.
    unknown_symbols: list[UnknownSymbol] = []
    receipt: Receipt | None = None  # None when an earlier audit had the same environment and questions.


class Startup(Record):
    """A documented script, taken as far as it goes without doing any work."""

    workflow: str
    script: str
    reached: Literal["imports", "help"] = "imports"
    exception: str | None = None
    message: str | None = None
    missing_module: str | None = None
    in_package: bool = False  # It was raised in an installed package, while that was imported.
    site: Site | None = None
    excuse: str | None = None  # Why the failure may not be the repository's.


class Startups(Record):
    problem: str | None = None
    scripts: list[Startup] = []
