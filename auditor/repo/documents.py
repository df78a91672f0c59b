"""Finds the READMEs that speak for a repository."""

import posixpath
import re
from pathlib import Path

from auditor.repo.layout import project_files

_README = re.compile(r"read[ _-]?me((?:\.(?:md|markdown|rst|txt))*)", re.I)
_TRANSLATED = re.compile(r"read[ _-]?me[ ._(-].{0,20}\.(?:md|markdown|rst|txt)", re.I)
_FALLBACK_FOLDERS = (".github", "docs", "doc")
_PROJECT_FILE = re.compile(
    r".*\.(?:py|ipynb)|requirements?.*\.txt|pyproject\.toml|environment\.ya?ml|pipfile|dvc\.yaml|mlproject",
    re.I,
)


def find_readmes(tree: Path) -> list[str]:
    """The root's README first; then, when the root is no project itself, those of the projects below it."""
    files = project_files(tree)
    by_folder: dict[str, list[str]] = {}
    for path in files:
        folder, _, name = path.rpartition("/")
        by_folder.setdefault(folder, []).append(name)

    fallbacks = [folder for name in _FALLBACK_FOLDERS for folder in by_folder if folder.lower() == name]
    main = next(filter(None, (_readmes_in(folder, by_folder) for folder in ["", *fallbacks])), [])
    if main and any(map(_PROJECT_FILE.fullmatch, by_folder.get("", []))):
        return main

    code = [path for path in files if path.endswith((".py", ".ipynb"))]
    above_code = {path[: slash.start()] for path in code for slash in re.finditer("/", path)}
    projects: list[str] = []
    for folder in by_folder:
        if folder in fallbacks or folder not in above_code or not _readmes_in(folder, by_folder):
            continue
        if not any(folder.startswith(f"{project}/") for project in projects):
            projects.append(folder)
    return main + [path for folder in projects for path in _readmes_in(folder, by_folder)]


def linked_readmes(tree: Path) -> dict[str, str | None]:
    """Each README of the root that is a link, with the repository's file that it names, if there is one."""
    links = [path for path in sorted(tree.glob("[Rr]*")) if _README.fullmatch(path.name) and path.is_symlink()]
    files = set(project_files(tree)) if links else set()
    targets = {link.name: posixpath.normpath(link.readlink().as_posix()) for link in links}
    return {name: target if target in files else None for name, target in targets.items()}


def _readmes_in(folder: str, by_folder: dict[str, list[str]]) -> list[str]:
    names = by_folder.get(folder, [])
    # A translation repeats the README, so it counts only where there is nothing else.
    found = list(filter(_README.fullmatch, names)) or list(filter(_TRANSLATED.fullmatch, names))[:1]
    found.sort(key=lambda name: (not name.lower().endswith(".md"), name))
    return [posixpath.join(folder, name) for name in found]
