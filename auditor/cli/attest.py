import json
from pathlib import Path
from typing import Annotated

from typer import Exit, Option, Typer

import auditor
from auditor.cli import options

app = Typer(help="Make keys, and verify and read bundles.", rich_markup_mode=None)


@app.command()
def keygen(out: Annotated[Path, Option(metavar="NAME", help="Writes NAME.pem and NAME.pub.")]) -> None:
    """Make a signing key."""
    from auditor.attest.keys import generate

    private, public = generate(out)
    print(f"Sign with --key {private}, and keep it secret. Verifiers trust it with --key {public}.")


@app.command()
def verify(
    bundle: options.BundlePath,
    keys: options.TrustedKeys = None,
    policy: options.Policy = "default",
    commit: Annotated[str | None, Option(metavar="REV", help="The commit id that it must be the audit of.")] = None,
    min_level: Annotated[options.LevelName | None, Option(help="Fail an audit of a lower level.")] = None,
    artifact: Annotated[list[Path] | None, Option(metavar="FILE", help="A file that it must cover.")] = None,
    as_json: options.Json = False,
) -> None:
    """Verify a bundle offline, and exit by its gate."""
    try:
        result = auditor.verify(
            bundle,
            keys=keys or (),
            policy=policy,
            commit=commit,
            min_level=min_level,
            artifacts=artifact or (),
        )
    except auditor.EvidenceError as error:
        if as_json:
            print(json.dumps({"verified": False, "problems": error.problems}, indent=2))
        raise
    if as_json:
        print(json.dumps({"verified": True, **result.model_dump(mode="json")}, indent=2))
    else:
        from auditor.cli.output import show as show_lines
        from auditor.report import terminal

        show_lines(terminal.verification(result, artifact or ()))
    raise Exit(result.exit_code)


@app.command()
def show(bundle: options.BundlePath, as_json: options.Json = False) -> None:
    """Show every finding, claim and skipped check of a bundle, without verifying it."""
    from auditor.bundle.reader import Bundle
    from auditor.cli.output import show as show_lines
    from auditor.policy.verify import read_result
    from auditor.report import terminal

    result = read_result(Bundle(bundle))
    if as_json:
        print(result.model_dump_json(indent=2))
    else:
        show_lines([*terminal.summary(result, everything=True), terminal.unverified(result.bundle)])
