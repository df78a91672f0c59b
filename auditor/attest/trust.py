"""Whom a verifier trusts. Nothing in a bundle adds to it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from auditor.attest.keys import PublicKey


class Identity(NamedTuple):
    """A Sigstore signer: the subject of its certificate, and who vouched for that."""

    subject: str
    issuer: str


@dataclass(frozen=True)
class Trust:
    keys: Sequence[PublicKey] = ()
    identities: Sequence[Identity] = ()
    sigstore_config: Path | None = None  # None for the public instance.
    # The rest is by key id, or by identity.
    names: Mapping[str | Identity, str] = field(default_factory=dict)
    retired: Mapping[str | Identity, datetime] = field(default_factory=dict)
    revoked: Mapping[str | Identity, str] = field(default_factory=dict)  # To the reason.
    independent: Collection[str | Identity] = ()

    @classmethod
    def of(cls, trusted: "Trust | Iterable[PublicKey]") -> "Trust":
        return trusted if isinstance(trusted, Trust) else cls(list(trusted))

    def objection(self, signer: str | Identity, signed: datetime | None = None) -> str | None:
        """Why `signer` no longer counts. With no time of signing, a retired one still does."""
        who = f"key {signer[:16]}" if isinstance(signer, str) else signer.subject
        who += f" ({self.names[signer]})" if signer in self.names else ""
        if signer in self.revoked:
            return f"{who} is revoked: {self.revoked[signer]}"
        if signed and signer in self.retired and signed > self.retired[signer]:
            return f"{who} was retired on {self.retired[signer]:%Y-%m-%d}, before this audit began"
        return None
