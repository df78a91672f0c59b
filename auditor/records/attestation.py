"""What the signed links and the manifest say about a bundle."""

from typing import Literal

from auditor.records.base import Level, Record

FORMAT_VERSION = 1


class ManifestEntry(Record):
    path: str
    sha256: str
    size: int
    step: str


class EvidenceManifest(Record):
    format_version: int
    audit_id: str
    level: Level
    mlaudit_version: str
    created: str  # ISO 8601, in UTC.
    files: list[ManifestEntry]  # Every product of every step, but the manifest itself.


class LinkContext(Record):
    """Ties a link to its place in one audit. It is kept in the link's `environment`."""

    format_version: int
    audit_id: str
    level: Level
    created: str  # When the audit began; the same in every link.
    previous_link_sha256: str | None
    layout_sha256: str | None = None  # In the last link.
    skipped: str | None = None  # Why the step did not run.


class SealedStep(Record):
    name: str
    status: Literal["completed", "skipped"]
    skipped: str | None = None  # The reason.
    products: dict[str, str]  # Path to SHA-256.


class Chain(Record):
    """A chain of links that has been verified."""

    format_version: int
    audit_id: str
    level: Level
    key_id: str
    created: str
    steps: list[SealedStep]
    manifest_sha256: str | None = None  # None until the last step is sealed.
