"""What the signed links and the manifest say about a bundle."""

from datetime import UTC, date, datetime
from typing import Final, Literal

from auditor.records.base import Level, Record

FORMAT_VERSION = 2
ROBUSTNESS: Final = "robustness"

ChainKind = Level | Literal["robustness"]  # It decides the steps.


class ManifestEntry(Record):
    path: str
    sha256: str
    size: int
    step: str


class EvidenceManifest(Record):
    format_version: int
    audit_id: str
    level: ChainKind
    mlaudit_version: str
    created: str  # ISO 8601, in UTC.
    files: list[ManifestEntry]  # Every product of every step, but the manifest itself.


class LinkContext(Record):
    """Ties a link to its place in one audit. It is kept in the link's `environment`."""

    format_version: int
    audit_id: str
    level: ChainKind
    created: str  # When the audit began; the same in every link.
    previous_link_sha256: str | None
    layout_sha256: str | None = None  # In the last link.
    skipped: str | None = None  # Why the step did not run.


class SealedStep(Record):
    name: str
    status: Literal["completed", "skipped"]
    skipped: str | None = None  # The reason.
    products: dict[str, str]  # Path to SHA-256.


class Signer(Record):
    """Who answers for a chain, as far as the verifier's trust shows it."""

    name: str | None = None  # In the trust store.
    owner_key_id: str | None = None  # The key that signed the layout, where another signed the links.
    layout_key_id: str | None = None  # As the layout says, trusted or not. It only ever discounts a rebuild.
    identity: str | None = None  # With Sigstore: the certificate's subject,
    issuer: str | None = None  # who vouched for it,
    logged: str | None = None  # and when, by the log or a timestamp authority.


class SealedChain(Record):
    """A chain of links that has been verified."""

    format_version: int
    audit_id: str
    level: ChainKind
    key_id: str  # Of the links.
    signer: Signer = Signer()
    created: str
    steps: list[SealedStep]
    manifest_sha256: str | None = None  # None until the last step is sealed.

    @property
    def day(self) -> date:
        """On which the audit began, and so the day on which its own waivers must hold."""
        return datetime.fromisoformat(self.created).astimezone(UTC).date()


class Chain(SealedChain):
    """That of an audit."""

    level: Level
