"""Tells from the source alone whether a printed or saved metric was invented.

The program is followed with abstract values (constant, drawn, measured, measured and shifted), and whatever is
not understood counts as measured. So the answer is None unless the source shows the invention.
"""

import ast
import time
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from auditor.records.base import Site
from auditor.records.claims import MetricStatement
from auditor.records.metrics import ValueOrigin
from auditor.source.origins.interpreter import interpret
from auditor.source.origins.judgement import Judge
from auditor.source.origins.matching import Line
from auditor.source.origins.output import Findings, Output, Scoring
from auditor.source.origins.program import Program, covers, site_of
from auditor.source.origins.values import Place

__all__ = ["OriginFinder"]

# Steps are what bounds the work on one entry point; the clock only stops input that is built to be slow.
_CPU_SECONDS = 20
_MOST_OUTPUTS = 2000
Event = TypeVar("Event", Output, Scoring)


class OriginFinder:
    """Answers for one run. `files` are the scripts, notebooks and configuration files that it read."""

    def __init__(self, tree: Path, files: Sequence[str]) -> None:
        self._program = Program(tree, files)

    def origin(self, statement: MetricStatement, text: str, site: Site | None) -> ValueOrigin | None:
        """How the number in the line `text` was invented, given the line that printed it or opened its file."""
        if statement.aside or statement.comparison not in ("equal", "about"):
            return None
        outputs = self._at(site, lambda run: run.outputs)
        if len(outputs) > _MOST_OUTPUTS:
            return None
        line = Line(text, statement)
        judge = Judge(line, self._program, list(self._runs.values()))
        verdicts = [judge.origin(group) for group in line.candidates(outputs, anchored=site is None)]
        return verdicts[0] if verdicts and all(verdicts) else None

    def constants(self) -> list[tuple[float, Site]]:
        """Every numeric literal in the code that is not a whole number."""
        return [
            (node.value, site_of(Place(file, node.lineno)))
            for file in self._program.sources
            for statement in self._program.module(file).body
            for node in ast.walk(statement)
            if isinstance(node, ast.Constant) and isinstance(node.value, float) and node.value % 1 > 0
        ]

    def labels_as_predictions(self, call_site: Site) -> Site | None:
        """Where the predictions of the metric call at `call_site` were made from its labels."""
        places = [scoring.copied_at for scoring in self._at(call_site, lambda run: run.scorings)]
        return site_of(places[0]) if places and places[0] and all(places) else None

    @cached_property
    def _runs(self) -> dict[str, Findings]:
        deadline = time.process_time() + _CPU_SECONDS
        return {file: interpret(self._program, file, deadline) for file in self._program.sources}

    def _at(self, site: Site | None, events: Callable[[Findings], list[Event]]) -> list[Event]:
        """What happens at `site`. A module's own demo counts only if no script that imports it gets there."""
        # A script that we could not follow to its end may reach the lines of its modules with any value.
        if any(not run.is_complete and (site is None or site.file in run.imported) for run in self._runs.values()):
            return []
        imported = {file for run in self._runs.values() for file in run.imported}
        for is_imported in (False, True):
            found = [
                event
                for file, run in self._runs.items()
                if (file in imported) == is_imported
                for event in events(run)
                if site is None or covers(event.place, event.last_line, site)
            ]
            if found:
                return found
        return []
