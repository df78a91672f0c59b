"""The stages of a `dvc.yaml`, as plain commands: `dvc repro` would skip what its cache already holds."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from auditor.repo.loose import one_or_many, table
from auditor.repo.workflows.ordering import in_order
from auditor.repo.workflows.project import Project, folder_of, joined
from auditor.repo.workflows.stagefile import Stage, read_yaml

NAME = "dvc.yaml"
_INTERPOLATION = re.compile(r"\$\{\s*([\w.\[\]-]+)\s*\}")
_MOST_STAGES = 200


def dvc_stages(project: Project, path: str, wanted: Sequence[str] = ()) -> list[Stage]:
    """The `wanted` stages (all by default) and those they depend on, each after its dependencies."""
    document, folder = read_yaml(project, path), folder_of(path)
    values = dict(table(read_yaml(project, joined(folder, "params.yaml")).data))
    for source in one_or_many(table(document.data).get("vars")):
        is_file = isinstance(source, str)
        values |= table(read_yaml(project, joined(folder, source.split(":")[0])).data if is_file else source)

    stages: list[tuple[list[Stage], set[str], set[str]]] = []
    for name, definition in table(table(document.data).get("stages")).items():
        place = ("stages", name, *(["do"] if "do" in table(definition) else []), "cmd")
        site = project.site(path, document.line(*place))
        for body, scope in _instances(table(definition), values):
            cwd = joined(folder, _filled(body.get("wdir", "."), scope))
            commands = [] if body.get("frozen") else one_or_many(body.get("cmd"))
            lines = [Stage(str(name), _filled(command, scope), cwd, site) for command in commands]
            outputs = _paths(body, ("outs", "metrics", "plots"), cwd, scope)
            stages.append((lines, _paths(body, ("deps",), cwd, scope), outputs))
    del stages[_MOST_STAGES:]

    def needs(later: int, earlier: int) -> bool:
        pairs = ((f"{used}/", f"{made}/") for used in stages[later][1] for made in stages[earlier][2])
        return any(used.startswith(made) or made.startswith(used) for used, made in pairs)

    order = in_order(range(len(stages)), needs)
    chosen = {index for index in order if any(line.name in wanted for line in stages[index][0])} or set(order)
    for index in reversed(order):
        if any(needs(other, index) for other in chosen):
            chosen.add(index)
    return [line for index in order if index in chosen for line in stages[index][0]]


def _instances(stage: dict[Any, Any], values: dict[Any, Any]) -> Iterator[tuple[dict[Any, Any], dict[Any, Any]]]:
    if "foreach" in stage:
        items = _resolved(stage["foreach"], values)
        for key, item in items.items() if isinstance(items, dict) else enumerate(one_or_many(items)):
            yield table(stage.get("do")), values | {"key": key, "item": item}
        return
    combinations: list[dict[Any, Any]] = [{}]
    for axis, choices in table(stage.get("matrix")).items():
        options = one_or_many(_resolved(choices, values))[:_MOST_STAGES]
        combinations = [each | {axis: option} for each in combinations for option in options][:_MOST_STAGES]
    yield from ((stage, values | {"item": item}) for item in combinations)


def _resolved(value: Any, scope: dict[Any, Any]) -> Any:
    reference = _INTERPOLATION.fullmatch(value) if isinstance(value, str) else None
    if reference is None:
        return value
    found: Any = scope
    for key in re.findall(r"[\w-]+", reference[1]):
        is_index = isinstance(found, list) and key.isdecimal() and int(key) < len(found)
        found = found[int(key)] if is_index else table(found).get(key)
    return value if found is None else found


def _filled(text: Any, scope: dict[Any, Any]) -> str:
    def fill(reference: re.Match[str]) -> str:
        value = _resolved(reference[0], scope)
        if isinstance(value, dict):
            return " ".join(f"--{key} {item}" for key, item in value.items())
        return str(value).lower() if isinstance(value, bool) else str(value)

    return " ".join(_INTERPOLATION.sub(fill, str(text)).replace("\\\n", " ").split())


def _paths(body: dict[Any, Any], keys: Sequence[str], cwd: str, scope: dict[Any, Any]) -> set[str]:
    entries = (entry for key in keys for entry in one_or_many(body.get(key)))
    return {joined(cwd, _filled(path, scope)) for entry in entries for path in table(entry) or [entry]}
