"""Options that the `code` commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

Root = Annotated[Path, Argument(metavar="PATH", help="The project's folder.")]
StateDir = Annotated[
    Path | None,
    Option(metavar="DIR", help="For reports and decisions. Default: your cache, and PATH/.mlaudit/code for decisions."),
]
ReadOnly = Annotated[bool, Option("--read-only", help="Refuse any write under PATH.")]
Exhaustive = Annotated[bool, Option("--exhaustive", help="Also the candidates of low priority.")]
PublicApi = Annotated[bool, Option("--public-api", help="A library: its public names are used from outside.")]
Profile = Annotated[Literal["code", "research"] | None, Option(help="research also reads TeX prose.")]
Exclude = Annotated[list[str] | None, Option(metavar="PATTERN", help="Files to leave out, as in .gitignore.")]
Similarity = Annotated[str | None, Option(metavar="SHARE", help="How alike duplicates are. Default: 0.75.")]
MinTokens = Annotated[int | None, Option(metavar="N", help="The smallest duplicate. Default: 12.")]
ForkLines = Annotated[int | None, Option(metavar="N", help="The shortest fork. Default: 40.")]
ForkSimilarity = Annotated[str | None, Option(metavar="SHARE", help="How alike forks are. Default: 0.75.")]
BlockStatements = Annotated[int | None, Option(metavar="N", help="The shortest repeated block. Default: 5.")]
