"""Decides which of a repository's declarations make up its environment.

One list leads: the one that the README installs, or else the first by convention. Every other list, such as
a test extra or a notebook's `pip install`, gives only what the code or its tests use, and gives way in a
conflict. So two lists that disagree are never taken for a broken install.
"""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from packaging.requirements import Requirement

from auditor.errors import InputError
from auditor.files import read_text
from auditor.records.base import Site
from auditor.repo.documents import find_readmes
from auditor.repo.imports import Import, third_party_imports
from auditor.repo.known_packages import distribution_of, may_provide
from auditor.repo.layout import project_files
from auditor.repo.notebooks import Notebook, is_notebook, read_notebook
from auditor.repo.requirements import install_commands, pyproject, python_version
from auditor.repo.requirements.formats import CONDA_FILE, LOCK_FILES, PROJECT_FILES, read_file
from auditor.repo.requirements.interface import Declarations, Entry, Location, Need, Project, normal_path

_MAIN_LIST = re.compile(r"(req[a-z]*m[ea]n?ts?|reqs?)(\.txt)+|requirements/(base|main|common|prod\w*)\.txt", re.I)
_ANY_LIST = re.compile(r"([^/]*requirements?[^/]*|requirements/[^/]*)\.txt|requirements\.in", re.I)
_FOR_TESTS = re.compile(r"(?<![a-z])test(s|ing)?(?![a-z])", re.I)
_SIDE_LIST = re.compile(r"(?<![a-z])(dev\w*|test\w*|docs?|lint\w*|ci|optional|extras?)(?![a-z])", re.I)
_TEST_FILE = re.compile(r"(.*/)?(test_[^/]*|[^/]*_test|conftest)\.py")
_NOT_A_PROJECT = re.compile(r"(^|/)(docs?|\.[^/]+|third[_-]?party|vendor|mlruns|mlartifacts)(/|$)", re.I)
# Libraries that pandas and scikit-learn import only when one of these is called.
_NEEDED_BY_CALL = {
    "openpyxl": re.compile(r"\.(read_excel|to_excel|ExcelWriter)\("),
    "pyarrow": re.compile(r"\.(read|to)_(parquet|feather)\("),
    "tabulate": re.compile(r"\.to_markdown\("),
    "pandas": re.compile(r"\bas_frame\s*=\s*True"),
    "matplotlib": re.compile(r"%matplotlib|\.(plot|hist|boxplot)[.(]"),
    "jinja2": re.compile(r"\.style\.\w+\("),
}


def read_declarations(tree: Path, requirement_files: Sequence[str] = ()) -> Declarations:
    """`requirement_files`, when given, replace the search for files."""
    return _Discovery(tree).run(requirement_files)


def notebook_pythons(tree: Path) -> list[str]:
    """The Python versions that the notebooks were last saved with."""
    return [notebook.python_version for notebook in _Discovery(tree).notebooks if notebook.python_version]


class _Discovery:
    def __init__(self, tree: Path) -> None:
        self.tree = tree
        self.files = project_files(tree)
        self.found = Declarations()

    @cached_property
    def imports(self) -> list[Import]:
        return third_party_imports(self.tree)

    @cached_property
    def modules(self) -> set[str]:
        return {found.module for found in self.imports if not found.guarded}

    @cached_property
    def has_tests(self) -> bool:
        return any(map(_TEST_FILE.fullmatch, self.files))

    @cached_property
    def notebooks(self) -> list[Notebook]:
        return list(filter(None, (read_notebook(self.tree, path) for path in filter(is_notebook, self.files))))

    def run(self, configured: Sequence[str]) -> Declarations:
        for path in configured:
            if read_text(self.tree, path) is None:
                raise InputError(path, None, "the config names it as a requirements file, but there is none")
        readmes = [install_commands.in_readme(self.tree, path) for path in find_readmes(self.tree)]
        documented = [path for readme in readmes for file in readme.files if (path := self._locate(*file))]
        folders = self._folders(documented, configured)
        for folder in dict.fromkeys(["", *folders]):
            for name in python_version.NAMES:
                self.found.extend(python_version.read(self.tree, posixpath.join(folder, name)))

        candidates = list(configured) or [*documented, *(p for f in folders for p in self._lists_in(f))]
        for path in dict.fromkeys(candidates):
            leads = bool(configured) or not (self.found.files or _SIDE_LIST.search(posixpath.basename(path)))
            # Projects in separate folders are all declared, but never had to agree with each other.
            elsewhere = not leads and path == next(iter(self._lists_in(_home(path))), None)
            whole = elsewhere and all(_home(path) != _home(file) for file in self.found.files)
            self._take(self._read_with_lock(path), leads=leads, whole=whole, group=_group_of(path))
        for readme in readmes:
            self._take_readme(readme.packages, may_lead=not configured)
        for folder in folders:
            self._take_project(folder, None, frozenset())
        declares = bool(self.found.files)
        for notebook in () if configured else self.notebooks:
            packages = install_commands.in_notebook(self.tree, notebook).packages
            # Hosted notebooks install only what their image lacks, so this is never the whole list.
            self._take(replace(packages, locations=[]), leads=False, whole=not declares)
        if not declares:
            self._infer()
        return self._finished()

    def _locate(self, written: str, site: Site) -> str | None:
        """The file that a README means, which may be behind a `cd` or spelt in another case."""
        folder = posixpath.dirname(site.file)
        wanted = [normal_path(folder, written).lower(), normal_path("", written).lower()]
        by_name = {path.lower(): path for path in reversed(self.files)}
        return next((by_name[path] for path in wanted if path in by_name), None)

    def _folders(self, documented: Sequence[str], configured: Sequence[str]) -> list[str]:
        """The root when it declares anything, or else the outermost folders that do."""
        folders = list(dict.fromkeys(map(_home, [*configured, *documented])))
        if configured or any(read_file(self.tree, path).files for path in self._lists_in("")):
            return list(dict.fromkeys([*folders, ""]))
        for folder in dict.fromkeys(map(_home, self.files)):
            nested = any(outer and folder.startswith(f"{outer}/") for outer in folders)
            if not nested and not _NOT_A_PROJECT.search(folder) and (not folder or self._lists_in(folder)):
                folders.append(folder)
        return list(dict.fromkeys(folders))

    def _lists_in(self, folder: str) -> list[str]:
        """A folder's declaring files, the conventional one first."""
        names = self._names_by_home.get(folder, [])
        locked = [name for name, locks in LOCK_FILES.items() if name in names and set(locks) & set(names)]
        ordered = [
            *sorted(filter(_MAIN_LIST.fullmatch, names), key=lambda name: name != "requirements.txt"),
            *locked,
            *(name for name in (*PROJECT_FILES, "Pipfile") if name in names),
            *(name for name in ["Pipfile.lock"] if name in names and "Pipfile" not in names),
            *filter(CONDA_FILE.fullmatch, names),
            *sorted(filter(_ANY_LIST.fullmatch, names), key=lambda name: ("cpu" not in name, len(name))),
        ]
        return [posixpath.join(folder, name) for name in dict.fromkeys(ordered)]

    @cached_property
    def _names_by_home(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for path in self.files:
            names.setdefault(_home(path), []).append(path[len(_home(path)) :].lstrip("/"))
        return names

    def _read_with_lock(self, path: str) -> Declarations:
        folder, name = posixpath.split(path)
        if name in LOCK_FILES["pyproject.toml"] or name == "Pipfile.lock":
            owner = next(owner for owner, locks in LOCK_FILES.items() if name in locks)
            name = owner if posixpath.join(folder, owner) in self.files else name
        found = read_file(self.tree, posixpath.join(folder, name))
        locks = [posixpath.join(folder, lock) for lock in LOCK_FILES.get(name, ())]
        if found.files and (lock := next((lock for lock in locks if lock in self.files), None)):
            locked = read_file(self.tree, lock)
            # The managers lock again when their lock has fallen behind, so that is no defect.
            locked.constraints = [pin for pin in locked.constraints if not _outdated(pin, found.entries)]
            found.extend(locked)
        return found

    def _take(
        self,
        listed: Declarations,
        *,
        leads: bool,
        whole: bool = False,
        group: str | None = None,
        extras: frozenset[str] = frozenset(),
    ) -> None:
        """Adds what is wanted of a list: all that it requires when it `leads` or is taken `whole`."""
        own_names = {project.name for project in listed.projects}
        for entry in listed.entries:  # As in `all = ["project[plots]"]`.
            if entry.name in own_names and (entry.group is None or entry.group in extras):
                extras |= entry.requirement.extras
        taken = Declarations(pythons=listed.pythons if leads else [])
        for entry in listed.entries:
            required = entry.group is None or entry.group in extras
            if required and leads:
                taken.entries.append(entry)
            elif (required and whole) or self._is_used(entry.name, entry.group or group):
                need = Need.INFERRED if entry.need is Need.TRANSLATED else Need.OPTIONAL
                taken.entries.append(replace(entry, need=need))
        locations = [
            location
            for location in listed.locations
            if ((leads or whole) and (location.group is None or location.group in extras))
            or (location.name and self._is_used(location.name, location.group or group))
        ]
        if leads or whole:
            taken = replace(taken, files=listed.files, sources=listed.sources)
        if leads:
            taken = replace(taken, constraints=listed.constraints, problems=listed.problems, repairs=listed.repairs)
        elif self.found.files:
            taken.files = [file for file in listed.files if whole or any(e.site.file == file for e in taken.entries)]
        self.found.extend(taken)
        for location in locations:
            self._take_location(location)

    def _is_used(self, name: str, group: str | None) -> bool:
        if self.has_tests and (name.startswith("pytest") or _FOR_TESTS.search(group or "")):
            return True
        return any(may_provide(name, module) for module in self.modules)

    def _take_readme(self, packages: Declarations, *, may_lead: bool) -> None:
        own = {p.name: p.folder for f in self._project_files("") for p in read_file(self.tree, f).projects}
        for entry in list(packages.entries):
            if entry.name in own:  # `pip install` of its own release means this commit.
                packages.entries.remove(entry)
                extras = frozenset(entry.requirement.extras)
                packages.locations.append(Location(own[entry.name], entry.site, entry.name, extras))
        for location in packages.locations:
            # A README's path may be behind a `cd` into another checkout.
            if not location.is_url and self._project_files(location.target):
                self._take_project(location.target, location.site, location.extras)
        leads = may_lead and not self.found.files and bool(packages.entries)
        files = [entry.site.file for entry in packages.entries[:1]]
        urls = [place for place in packages.locations if place.is_url and place.name not in own and leads]
        self._take(replace(packages, files=files, locations=urls), leads=leads)

    def _take_location(self, location: Location) -> None:
        if not location.is_url and self._project_files(location.target):
            self._take_project(location.target, location.site, location.extras)
        elif location not in self.found.locations:
            self.found.locations.append(location)

    def _project_files(self, folder: str) -> list[str]:
        names = self._names_by_home.get(folder, [])
        return [posixpath.join(folder, name) for name in PROJECT_FILES if name in names]

    def _take_project(self, folder: str, documented_at: Site | None, extras: frozenset[str]) -> None:
        earlier = next((project for project in self.found.projects if project.folder == folder), None)
        if earlier and (not documented_at or (earlier.documented and extras <= earlier.extras)):
            return
        files, listed = self._project_files(folder), Declarations()
        for path in files:
            listed.extend(read_file(self.tree, path))
        is_package = any(
            not project.site.file.endswith(".toml") or pyproject.is_package(self.tree, project.site.file)
            for project in listed.projects
        )
        if not (documented_at or is_package):
            return
        if earlier:
            self.found.projects.remove(earlier)
            extras |= earlier.extras
        name = next((project.name for project in listed.projects if project.name), None)
        site = next((project.site for project in listed.projects), documented_at)
        assert site  # It is documented, or a file describes it.
        self.found.projects.append(Project(folder, name, site, bool(documented_at), extras))
        if documented_at:
            self._take(listed, leads=True, extras=extras)
        else:
            self.found.extend(Declarations(pythons=listed.pythons))

    def _infer(self) -> None:
        sites: dict[str, Site] = {}
        for found in self.imports:
            name = distribution_of(found.module)
            provided = any(may_provide(entry.name, found.module) for entry in self.found.entries)
            if name and not provided and not found.guarded and posixpath.basename(found.site.file) != "setup.py":
                sites.setdefault(name, found.site)
        if "pandas" in sites or "scikit-learn" in sites:
            for path in dict.fromkeys(found.site.file for found in self.imports):
                content = read_text(self.tree, path) or ""
                for name, call in _NEEDED_BY_CALL.items():
                    if name not in sites and call.search(content):
                        sites[name] = Site(file=path)
        if "keras" in sites and not {"tensorflow", "torch", "jax"} & set(sites):
            sites["tensorflow"] = sites["keras"]  # Its default back end, which it does not require.
        self.found.entries += [Entry(Requirement(name), site, Need.INFERRED) for name, site in sites.items()]

    def _finished(self) -> Declarations:
        """Without the repository's own packages, and without second opinions on what is declared."""
        found = self.found
        own = {project.name for project in found.projects} | {place.name for place in found.locations}
        firm = {entry.name for entry in found.entries if entry.need in (Need.DECLARED, Need.TRANSLATED)}
        found.entries = [
            entry
            for entry in found.entries
            if entry.name not in own and (entry.need in (Need.DECLARED, Need.TRANSLATED) or entry.name not in firm)
        ]
        return found


def _home(path: str) -> str:
    """The folder that a file speaks for."""
    folder = posixpath.dirname(path)
    return posixpath.dirname(folder) if posixpath.basename(folder).lower() == "requirements" else folder


def _group_of(path: str) -> str:
    return posixpath.basename(path)


def _outdated(pin: Entry, wanted: Sequence[Entry]) -> bool:
    versions = [specifier.version for specifier in pin.requirement.specifier]
    ranges = [entry.requirement.specifier for entry in wanted if entry.name == pin.name]
    return bool(ranges) and not any(allowed.contains(v, prereleases=True) for allowed in ranges for v in versions)
