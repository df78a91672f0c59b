"""What several scanners need to know of a project, worked out once."""

from functools import cached_property

from auditor.codeaudit.candidates import in_order
from auditor.codeaudit.imports import ImportGraph
from auditor.codeaudit.model import Function
from auditor.codeaudit.project import Project
from auditor.codeaudit.similarity import connected, similar_pairs
from auditor.codeaudit.usage import Usage

Pair = tuple[Function, Function, float]


class Survey:
    def __init__(self, project: Project) -> None:
        self.project, self.settings = project, project.settings
        self.graph = ImportGraph(project)
        self.usage = Usage(project, self.graph)

    @property
    def is_library(self) -> bool:
        """Whether code that we cannot see may use its public names."""
        return self.settings.public_api or self.graph.root_is_package

    @cached_property
    def forks(self) -> list[list[Pair]]:
        return _grouped([pair for pair in self._pairs if self._is_fork(*pair)])

    @cached_property
    def duplicates(self) -> list[list[Pair]]:
        least = self.settings.similarity
        return _grouped([pair for pair in self._pairs if pair[2] >= least and not self._is_fork(*pair)])

    def are_copies(self, first: Function, second: Function) -> bool:
        """Whether they are reported as duplicates or forks, so that no other scanner need say it again."""
        return first in self._family and self._family[first] is self._family.get(second)

    def copies_of(self, function: Function) -> list[Function]:
        return [other for other in self._family.get(function, []) if other is not function]

    def is_unused(self, function: Function) -> bool:
        if function.module.is_test or (self.is_library and not function.is_private):
            return False
        is_plain = function.is_global and not function.decorators and not function.is_special
        is_plain = is_plain and "$globals" not in function.module.vocabulary  # Which may look it up by a made name.
        return function.module in self.usage.dead_modules or (is_plain and self.usage.is_unreferenced(function))

    def notes_on_use(self, functions: list[Function]) -> list[str]:
        return [f"Nothing uses `{each.name}` in {each.file}." for each in functions if self.is_unused(each)]

    @cached_property
    def _family(self) -> dict[Function, list[Function]]:
        groups = connected(pair[:2] for group in (*self.forks, *self.duplicates) for pair in group)
        return {function: group for group in groups for function in group}

    @cached_property
    def _pairs(self) -> list[Pair]:
        settings = self.settings
        large = [each for each in self.project.functions if each.size >= settings.min_tokens]
        pairs = list(similar_pairs(large, min(settings.similarity, settings.fork_similarity)))
        # Inner functions are alike because the outer ones are.
        group_of = {each: id(group) for group in connected(pair[:2] for pair in pairs) for each in group}
        return [
            (first, second, score)
            for first, second, score in pairs
            if not (first.outer in group_of and second.outer in group_of and first.outer is not second.outer)
            or group_of[first.outer] != group_of[second.outer]
        ]

    def _is_fork(self, first: Function, second: Function, score: float) -> bool:
        is_long = min(_lines_of_code(first), _lines_of_code(second)) >= self.settings.fork_lines
        return is_long and first.module is not second.module and self.settings.fork_similarity <= score < 1


def members(pairs: list[Pair]) -> list[Function]:
    return in_order(dict.fromkeys(function for pair in pairs for function in pair[:2]))


def _lines_of_code(function: Function) -> int:
    docstring = function.docstring.count("\n") + 1 if function.docstring else 0
    return function.end_line - function.line + 1 - docstring


def _grouped(pairs: list[Pair]) -> list[list[Pair]]:
    group_of = {each: index for index, group in enumerate(connected(pair[:2] for pair in pairs)) for each in group}
    groups: dict[int, list[Pair]] = {}
    for pair in pairs:
        groups.setdefault(group_of[pair[0]], []).append(pair)
    return list(groups.values())
