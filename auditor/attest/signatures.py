"""The first half of verifying: which of a bundle's links and layout a trusted key really signed."""

import contextlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from auditor.attest import envelope
from auditor.attest.keys import PublicKey
from auditor.attest.link import Link, NewerFormatError, link_path, parse_link, step_of
from auditor.bundle import paths
from auditor.bundle.reader import RECORD_LIMIT, Bundle
from auditor.errors import EvidenceError
from auditor.files import sha256_bytes
from auditor.records.attestation import FORMAT_VERSION
from auditor.records.base import Record


@dataclass(frozen=True)
class SignedFile:
    payload: bytes
    key: PublicKey
    sha256: str  # Of the whole file.


class _AnyManifest(Record):
    """All that the manifests of every format have in common."""

    format_version: int


class Signatures:
    """Raises EvidenceError when not one link is authentic, since then nothing else can be checked."""

    def __init__(self, bundle: Bundle, files: Iterable[str], trusted_keys: Iterable[PublicKey]) -> None:
        self.authentic: dict[str, SignedFile] = {}  # These three are by path.
        self.links: dict[str, Link] = {}
        self.faults: dict[str, str] = {}
        self._trusted = {key.keyid: key for key in trusted_keys}
        self._strangers: Counter[str] = Counter()
        for path in files:
            if path == paths.LAYOUT or step_of(path):
                try:
                    self._read(bundle, path)
                except NewerFormatError:
                    raise
                except EvidenceError as error:
                    self.faults[path] = str(error)
        if not self.links:
            raise self._why_no_links(bundle)

    def _read(self, bundle: Bundle, path: str) -> None:
        data = bundle.read_bytes(path, RECORD_LIMIT)
        signed = envelope.parse(data)
        if signed is None:
            raise EvidenceError(f"{path} was changed: it is not a signed envelope as mlaudit writes them")
        key = self._trusted.get(signed.key_id)
        if key is None:
            self._strangers[signed.key_id] += 1
            raise EvidenceError(f"{path} is signed by key {signed.key_id}, which is not trusted")
        if not signed.is_signed_by(key):
            raise EvidenceError(f"{path} was changed: its signature does not match")
        self.authentic[path] = SignedFile(signed.payload, key, sha256_bytes(data))
        if path == paths.LAYOUT:
            return
        link = parse_link(signed.payload)
        if link is None or path != link_path(link.step, key.keyid):
            raise EvidenceError(f"{path} is not the link that its name says")
        self.links[path] = link

    def _why_no_links(self, bundle: Bundle) -> EvidenceError:
        # The manifest is unverified here: it only chooses the words of the refusal.
        with contextlib.suppress(EvidenceError):
            version = bundle.record(paths.MANIFEST, _AnyManifest).format_version
            if version > FORMAT_VERSION:
                return NewerFormatError(version)
        if self._strangers:
            ((key_id, _),) = self._strangers.most_common(1)
            return EvidenceError(
                f"the bundle is signed by key {key_id}, which is not trusted; "
                "get the signer's public key from the signer and pass it with --key NAME.pub"
            )
        return EvidenceError(*self.faults.values(), f"{paths.ATTESTATIONS}/ holds no valid link of any step")
