"""uv.lock. It fixes versions; pyproject.toml says which packages are wanted."""

import re
from pathlib import Path

from auditor.repo.loose import items, strings, table
from auditor.repo.requirements.interface import Declarations, Entry, parse_requirement
from auditor.repo.requirements.toml_file import load_toml


def read(tree: Path, path: str) -> Declarations:
    found, text, data = load_toml(tree, path)
    line = None
    for package in map(table, items(data.get("package"))):
        if "registry" in table(package, "source"):
            name = str(package.get("name"))
            site = text.find(rf'^name = "{re.escape(name)}"', line and line + 1)
            line = site.line
            forks = " or ".join(f"({marker})" for marker in strings(package.get("resolution-markers")))
            if requirement := parse_requirement(f"{name}=={package.get('version')}{forks and '; '}{forks}"):
                found.constraints.append(Entry(requirement, site))
    return found
