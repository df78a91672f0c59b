"""What `review`, `verify-fix` and `reuse` share."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from typer import Context

from auditor.cli.code.options import settings_for
from auditor.errors import AuditError
from auditor.wording import listing, printable

if TYPE_CHECKING:
    from auditor.records.code import Unread
    from auditor.repo.config_model import CodeSettings


def settings_in(root: Path, context: Context) -> "CodeSettings":
    """The settings of the project at `root`, overruled by the command's options of the same names."""
    from auditor.repo.config_model import CodeSettings

    return settings_for(
        root, **{key: value for key, value in context.params.items() if key in CodeSettings.model_fields}
    )


def options_used(context: Context) -> set[str]:
    sources = {each.opts[0]: context.get_parameter_source(each.name or "") for each in context.command.params}
    return {option for option, source in sources.items() if source and source.name == "COMMANDLINE"}


def refuse_together(used: set[str], option: str, *others: str) -> None:
    if option in used and (clashing := [other for other in others if other in used]):
        raise AuditError(f"{option} does not go with {listing(clashing)}")


def say(line: str, aside: bool = False) -> None:
    """Results go to stdout, and an aside to stderr. Either may quote the project's text."""

    print(printable(line), file=sys.stderr if aside else sys.stdout)


def say_unparsed(files: list["Unread"]) -> None:
    for each in files:
        say(f"not scanned: {each.file}{f':{each.line}' if each.line else ''}: {each.reason}", aside=True)
