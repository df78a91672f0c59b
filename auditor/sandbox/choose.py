"""Opens the sandbox that was asked for, or the first that works."""

from dataclasses import dataclass
from pathlib import Path

from auditor.errors import AuditError
from auditor.sandbox.bubblewrap import Bubblewrap
from auditor.sandbox.interface import Sandbox
from auditor.sandbox.plan import host_system


@dataclass(frozen=True)
class SandboxOptions:
    base_image: str | None = None
    use_dockerfile: bool = False
    gpu: bool = False


def open_sandbox(
    name: str,
    source: Path,
    scratch: Path,
    options: SandboxOptions = SandboxOptions(),  # noqa: B008
) -> Sandbox:
    """`source` is the snapshot, which is only read. `scratch` is a private folder that the caller removes."""
    if name not in ("auto", "bubblewrap"):
        raise AuditError(f"there is no sandbox named {name!r}")
    scratch.mkdir(parents=True, exist_ok=True)
    try:
        sandbox = Bubblewrap(scratch, host_system(scratch))
        sandbox.isolation()
    except AuditError as error:
        raise AuditError(f"no sandbox works: {error}; run `sudo apt-get install bubblewrap`") from error
    return sandbox
