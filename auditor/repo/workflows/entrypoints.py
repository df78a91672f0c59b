"""The commands that installing the project creates."""

import re
from dataclasses import dataclass

from auditor.records.base import Site
from auditor.repo.workflows.project import Project, folder_of

_FILES = ("pyproject.toml", "setup.cfg", "setup.py")
# All three files spell one as `name = module:function`, and only the quotes differ.
_DECLARATION = re.compile(r"""(?<![\w.-])([\w.-]+)["']?\s*=\s*["']?([A-Za-z_][\w.]*):([A-Za-z_]\w*)""")


@dataclass(frozen=True)
class EntryPoint:
    name: str
    script: str
    function: str
    site: Site


def entry_points(project: Project) -> dict[str, EntryPoint]:
    found: dict[str, EntryPoint] = {}
    for path in (path for name in _FILES for path in project.named(name)):
        in_scripts = False
        for number, line in enumerate(project.text(path).split("\n"), 1):
            if "scripts" in line or line.startswith("["):
                in_scripts = "scripts" in line
            for name, module, function in _DECLARATION.findall(line.partition("#")[0]) if in_scripts else []:
                if script := project.module_file(module, folder_of(path)):
                    found.setdefault(name, EntryPoint(name, script, function, project.site(path, number)))
    return found
