"""Results go to stdout, and progress to stderr."""

import shlex
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from rich.console import Console
from rich.text import Text

from auditor.bundle.reader import printable
from auditor.records.judgement import AuditResult
from auditor.report import terminal
from auditor.wording import shorten


def show(lines: Iterable[Text]) -> None:
    console = Console(highlight=False, soft_wrap=True)
    for line in lines:
        console.print(line)


def show_audit(result: AuditResult, earlier_bundle: Path | None, repo: str, key: Path | None, as_json: bool) -> None:
    if earlier_bundle:
        print(f"The earlier bundle is kept as {earlier_bundle.name}.", file=sys.stderr)
    if as_json:
        print(result.model_dump_json(indent=2))
        return
    print(file=sys.stderr)
    key_option = f" --key {shlex.quote(str(key.with_suffix('.pub')))}" if key else ""
    show([*terminal.summary(result), terminal.next_command(result, repo, key_option)])


class LiveProgress:
    """A line for each finished step; on a terminal, also a spinner that says what is happening."""

    def __init__(self) -> None:
        self._console = Console(stderr=True, highlight=False)
        self._spinner = self._console.status("") if self._console.is_terminal else None
        self._step, self._detail, self._began = "", "", 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._spinner:
            self._spinner.stop()

    def start(self, step: str) -> None:
        self._step, self._began = step, time.monotonic()
        self.detail("")

    def detail(self, message: str) -> None:
        self._detail = printable(shorten(message, 90))
        if self._spinner:
            self._spinner.update(Text(f"{self._step:<12} {self._detail}"))
            self._spinner.start()

    def finish(self, skipped: str | None) -> None:
        self.__exit__()
        summary = f"skipped: {skipped}" if skipped else self._detail
        seconds = time.monotonic() - self._began
        self._console.print(Text(f"  {self._step:<12} {seconds:5.1f} s  {summary}", style="dim"), soft_wrap=True)
