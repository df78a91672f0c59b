from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from auditor.cli import options


def run(
    repo: Annotated[str, Argument(metavar="[REPO|URL]", help="A repository, a folder or a git URL.")] = ".",
    level: Annotated[
        options.LevelName,
        Option(help="standard runs the workflows and checks the claims; forensic challenges them."),
    ] = "quick",
    out: Annotated[Path, Option(metavar="DIR", help="Where the bundle goes.")] = Path("audit_artifacts"),
    commit: Annotated[str | None, Option(metavar="REV", help="The commit to audit. Default: HEAD.")] = None,
    worktree: Annotated[bool, Option("--worktree", help="Audit the work tree, with its uncommitted changes.")] = False,
    workflow: Annotated[list[str] | None, Option(metavar="NAME", help="Run only this workflow, or kind.")] = None,
    command: Annotated[list[str] | None, Option(metavar="CMD", help="Run this, not the README's commands.")] = None,
    claims: Annotated[Path | None, Option(metavar="FILE", help="More claims, in the form of claims.yaml.")] = None,
    inputs: options.Inputs = None,
    sandbox: options.Sandbox = "auto",
    policy: options.Policy = "default",
    key: Annotated[Path | None, Option(metavar="PRIVATE.pem", help="The signing key. Default: your own.")] = None,
    timeout: options.Timeout = 1800,
    memory: options.Memory = 8,
    allow_network: options.AllowNetwork = None,
    allow_build_network: options.AllowBuildNetwork = False,
    allow_repo_index: options.AllowRepoIndex = False,
    base_image: options.BaseImage = None,
    dockerfile: options.Dockerfile = False,
    gpu: options.Gpu = False,
    include_values: options.IncludeValues = False,
    redact: options.Redact = False,
    vendor: Annotated[bool, Option("--vendor", help="Keep the source and the wheels in the bundle.")] = False,
    advisories: Annotated[
        Path | None, Option(metavar="FILE|DIR|ZIP", help="Offline OSV advisories, in place of the index's.")
    ] = None,
    focus: Annotated[
        Literal["data", "training", "metrics"] | None, Option(help="Run the workflows and judge this part alone.")
    ] = None,
    budget: Annotated[
        float | None, Option(metavar="SECONDS", help="Forensic: the time limit of all challenge runs together.")
    ] = None,
    against: Annotated[list[Path] | None, Option(metavar="BUNDLE", help="Forensic: compare with this audit.")] = None,
    against_key: Annotated[
        list[Path] | None, Option(metavar="NAME.pub", help="A signer to trust for --against, besides --key.")
    ] = None,
    seeds: Annotated[int, Option(metavar="N", help="Forensic: how many runs with other seeds.")] = 8,
    jobs: Annotated[int | None, Option(metavar="N", help="Forensic: how many runs go side by side.")] = None,
    resume: Annotated[bool, Option(help="Go on with the same audit, if one was interrupted.")] = True,
    as_json: options.Json = False,
) -> None:
    """Audit a repository and write a signed bundle."""
    from auditor.cli.output import LiveProgress, show_audit
    from auditor.pipeline import run_audit
    from auditor.stages.request import AuditRequest, parse_level

    request = AuditRequest(
        repo=repo,
        level=parse_level(level),
        out=out,
        commit=commit,
        worktree=worktree,
        workflows=workflow or (),
        commands=command or (),
        claims=claims,
        inputs=inputs or (),
        sandbox=sandbox,
        policy=policy,
        key=key,
        timeout=timeout,
        memory=memory,
        allow_network=allow_network or (),
        allow_build_network=allow_build_network,
        allow_repo_index=allow_repo_index,
        base_image=base_image,
        use_dockerfile=dockerfile,
        gpu=gpu,
        include_values=include_values,
        redact=redact,
        vendor=vendor,
        advisories=advisories,
        focus=focus,
        budget=budget,
        against=against or (),
        against_keys=against_key or (),
        seeds=seeds,
        jobs=jobs,
        resume=resume,
    )
    with LiveProgress() as progress:
        published = run_audit(request, progress)
    show_audit(published.result, published.earlier_bundle, repo, key, as_json)
    raise Exit(published.result.exit_code)
