"""Opens the sandbox that was asked for, or the first that works."""

import functools
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from auditor.errors import AuditError
from auditor.files import remove_tree
from auditor.locations import shipped
from auditor.sandbox.bubblewrap import Bubblewrap
from auditor.sandbox.docker.backend import DEFAULT_BASE_IMAGE, Docker
from auditor.sandbox.gpu import with_gpus
from auditor.sandbox.interface import NotInstalledError, Sandbox, SandboxOptions
from auditor.sandbox.namespaces import NamespaceSandbox
from auditor.sandbox.nix.backend import Nix
from auditor.sandbox.nix.shell import nix_file
from auditor.sandbox.none import NoSandbox
from auditor.sandbox.plan import System, host_system
from auditor.sandbox.unshare import Unshare

__all__ = ["BACKENDS", "NAMES", "SandboxOptions", "open_sandbox", "working_namespaces"]


@dataclass(frozen=True)
class Backend:
    open: Callable[[Path, Path, SandboxOptions], Sandbox]  # From the source, a scratch folder and options.
    cure: str


def _on_host(backend: Callable[[Path, System], Sandbox], _: Path, scratch: Path, options: SandboxOptions) -> Sandbox:
    system = host_system(scratch)
    return backend(scratch, with_gpus(system) if options.gpu else system)


def working_namespaces(scratch: Path) -> type[NamespaceSandbox]:
    try:
        Bubblewrap(scratch, host_system(scratch)).isolation()
    except AuditError:
        return Unshare
    return Bubblewrap


def _nix(source: Path, scratch: Path, options: SandboxOptions) -> Sandbox:
    return Nix(source, scratch, options, functools.partial(working_namespaces(scratch), scratch))


# In the order in which `auto` tries them.
BACKENDS = {
    "nix": Backend(_nix, "run `sudo apt-get install nix-bin`, or see https://nixos.org/download"),
    "docker": Backend(
        Docker,
        f"start Docker or Podman, and run `docker build -t {DEFAULT_BASE_IMAGE} {shipped('containers')}`",
    ),
    "bubblewrap": Backend(functools.partial(_on_host, Bubblewrap), "run `sudo apt-get install bubblewrap`"),
    "unshare": Backend(
        functools.partial(_on_host, Unshare),
        "run `sudo apt-get install util-linux`, and allow unprivileged user namespaces",
    ),
    "none": Backend(functools.partial(_on_host, NoSandbox), ""),
}
NAMES = ("auto", *BACKENDS)

_DEFAULTS = SandboxOptions()


def open_sandbox(name: str, source: Path, scratch: Path, options: SandboxOptions = _DEFAULTS) -> Sandbox:
    """`source` is the snapshot, which is only read. `scratch` is a private folder that the caller removes."""
    failures: list[tuple[str, AuditError]] = []
    for candidate in _candidates(name, source, options):
        scratch.mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix=f"{candidate}-", dir=scratch)).resolve()
        try:
            sandbox = BACKENDS[candidate].open(source.resolve(), folder, options)
            sandbox.isolation()
        except AuditError as error:
            remove_tree(folder)
            failures.append((candidate, error))
        else:
            sandbox.passed_over = [(failed, str(error)) for failed, error in failures]
            return sandbox
    raise AuditError(_complaint(failures))


def _candidates(name: str, source: Path, options: SandboxOptions) -> list[str]:
    if name not in NAMES:
        raise AuditError(f"there is no sandbox named {name!r}; choose from {', '.join(NAMES)}")
    if options.base_image or options.use_dockerfile:
        if name not in ("auto", "docker"):
            raise AuditError(f"a base image or a Dockerfile needs the docker sandbox, not {name}")
        return ["docker"]
    if name != "auto":
        return [name]
    return [known for known in BACKENDS if known != "none" and (known != "nix" or nix_file(source))]


def _complaint(failures: list[tuple[str, AuditError]]) -> str:
    if len(failures) > 1:
        causes = "; ".join(f"{name}: {error}" for name, error in failures)
        return f"no sandbox works here ({causes}); {BACKENDS['bubblewrap'].cure}"
    name, error = failures[0]
    cure = f"; {BACKENDS[name].cure}" if isinstance(error, NotInstalledError) else ""
    return f"the {name} sandbox cannot be used: {error}{cure}"
