from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from auditor.cli import options


def rebuild(
    bundle: options.BundlePath,
    out: Annotated[Path, Option(metavar="DIR", help="Where the rebuild's own bundle goes.")],
    repo: Annotated[
        str | None,
        Option(metavar="PATH|URL", help="The repository. Default: the bundle's source, or its URL."),
    ] = None,
    keys: options.TrustedKeys = None,
    sign_key: Annotated[
        Path | None, Option(metavar="PRIVATE.pem", help="Signs the rebuild. Default: your own.")
    ] = None,
    inputs: options.Inputs = None,
    sandbox: options.Sandbox = "auto",
    policy: options.Policy = "default",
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
    as_json: options.Json = False,
) -> None:
    """Make an audit again from its bundle, with empty caches, and compare."""
    from auditor.cli.output import LiveProgress, show_audit
    from auditor.rebuild import run_rebuild
    from auditor.stages.request import AuditRequest

    request = AuditRequest(
        out=out,
        key=sign_key,
        inputs=inputs or (),
        sandbox=sandbox,
        policy=policy,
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
    )
    with LiveProgress() as progress:
        published = run_rebuild(bundle, keys or (), repo, request, progress)
    show_audit(published.result, published.earlier_bundle, repo or ".", sign_key, as_json)
    raise Exit(published.result.exit_code)
