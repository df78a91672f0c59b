import json
from pathlib import Path
from typing import Annotated

from typer import Argument

from auditor.cli import options


def diff(
    old: Annotated[Path, Argument(help="The earlier bundle.")],
    new: Annotated[Path, Argument(help="The later bundle.")],
    as_json: options.Json = False,
) -> None:
    """Show what changed between two audits, without verifying them."""
    from auditor.bundle.evidence import read_evidence
    from auditor.bundle.reader import Bundle
    from auditor.cli.output import show
    from auditor.policy.verify import read_result
    from auditor.report import terminal
    from auditor.report.changes import evidence_changes, judgement_changes

    bundles = [Bundle(old), Bundle(new)]
    before, after = results = [read_result(bundle) for bundle in bundles]
    first, second = (read_evidence(b, result.verdict.level) for b, result in zip(bundles, results, strict=True))
    changes = [*evidence_changes(first, second), *judgement_changes(before, after)]
    if as_json:
        print(json.dumps({"changes": [change.model_dump() for change in changes]}, indent=2))
    else:
        show(terminal.comparison(before, after, changes))
