"""The sandbox and the environment that an audit ran in."""

from typing import Literal

from auditor.records.base import Record, Site
from auditor.records.execution import Repair


class Isolation(Record):
    backend: str
    version: str = ""
    isolated: bool
    hermetic: bool  # Nothing of the host's system libraries is used.
    reference: str | None = None  # The image id or Nix closure hash of a hermetic environment.
    confirmed: list[str] = []  # Guarantees and limits that a self-test saw hold, such as "no-network".
    details: dict[str, str] = {}  # Such as the base image's id, or the hash of flake.lock.
    gpus: list[str] = []


class SystemPackage(Record):
    """A part of a hermetic environment that is not a Python package, such as a Nix store path."""

    name: str
    version: str = ""
    reference: str
    sha256: str | None = None


class DeclaredRequirement(Record):
    name: str  # Normalised.
    requirement: str  # As PEP 508.
    pinned: bool  # By `==` or by a lock file.
    site: Site

    def admits(self, version: str) -> bool:
        from packaging.requirements import InvalidRequirement, Requirement

        try:
            return Requirement(self.requirement).specifier.contains(version, prereleases=True)
        except InvalidRequirement:
            return True


class InstalledPackage(Record):
    name: str  # Normalised.
    version: str
    sha256: str | None = None  # Of the wheel or source archive that it was installed from.
    yanked: str | None = None  # The index's reason, possibly empty, when the release was withdrawn.


class Archive(Record):
    """A wheel or source archive that went into the environment, its tools or a build."""

    name: str  # Normalised.
    version: str
    filename: str
    sha256: str


Fault = Literal[
    "conflict",
    "unknown-package",
    "unknown-version",
    "invalid-requirement",
    "build-failed",
    "other-platform",
    "needs-consent",  # A build that wants the network, or an index that the repository names.
    "no-cpu-build",  # The operator refuses CUDA, and has no build of torch that fits. No defect.
]


class InstallProblem(Record):
    """A defect of the declared environment. Trouble on our side is an AuditError instead."""

    kind: Fault
    message: str
    package: str | None = None
    site: Site | None = None


class EnvironmentReport(Record):
    status: Literal["installed", "repaired", "failed"]
    isolation: Isolation
    python_version: str = ""
    python_requested: str | None = None
    declared_files: list[str] = []  # Empty when the repository declares nothing.
    declared: list[DeclaredRequirement] = []
    packages: list[InstalledPackage] = []
    lock_sha256: str | None = None
    problems: list[InstallProblem] = []
    repairs: list[str] = []  # How a repaired environment departs from the declared one: the `attempts` that worked.
    attempts: list[Repair] = []  # Each departure, and each change that was tried and taken back, in order.
    python_declared: bool = False  # The repository names this minor version and no other.
    may_be_python2: bool = False  # It names no Python 3.
    python2_files: list[str] = []  # Only where it names no Python 3.
    locked: list[str] = []  # Packages whose installed version is that of a lock file or a constraint.
    unasked: list[str] = []  # Installed packages that nothing declared needs, directly or not.
    notes: list[str] = []  # What a reader should know of how the versions were chosen.
    inferred: list[str] = []  # Well-known packages installed only for their imports.
    added: list[str] = []  # Those of them that were put beside declared ones. Together they are one repair.
    resolved_as_of: str | None = None  # The last day whose releases were considered; None for the latest.
    projects: list[str] = []  # Folders of the repository that were installed, editable.
    archives: list[Archive] = []

    @property
    def python_chosen(self) -> bool:
        return not self.python_declared

    def chose(self, name: str) -> bool:
        """Whether the audit picked the installed version of a package, as against a pin or a lock."""
        if name in self.locked:
            return False
        installed = [package.version for package in self.packages if package.name == name]
        pins = [each for each in self.declared if each.name == name and each.pinned]
        return not (installed and pins and all(pin.admits(installed[0]) for pin in pins))

    @property
    def holds_all_as_declared(self) -> bool:
        return self.status == "installed" or (bool(self.added) and len(self.repairs) == 1)

    @property
    def improvised(self) -> bool:
        """Whether the audit departed from what is declared, or had nothing to go by."""
        return (self.status == "repaired" and not self.holds_all_as_declared) or not self.declared_files

    @property
    def guessed(self) -> bool:
        """Whether the author may have had other versions than the audit."""
        pinned = all(requirement.pinned for requirement in self.declared)
        return self.status != "installed" or not self.declared_files or not pinned
