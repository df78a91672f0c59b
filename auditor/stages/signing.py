"""Chooses the key that signs an audit."""

from auditor.attest.chain import verify_chain
from auditor.attest.keys import PublicKey, load_signing_key
from auditor.attest.seal import Sealer
from auditor.bundle.writer import BundleWriter
from auditor.stages.request import AuditRequest


class Signing:
    def __init__(self, request: AuditRequest) -> None:
        self._level, self.key = request.level, load_signing_key(request.key)

    @property
    def public_key(self) -> PublicKey:
        return self.key.public_key

    def sealer(self, writer: BundleWriter) -> Sealer:
        return Sealer(writer, self.key, self._level)

    def resumed(self, writer: BundleWriter) -> Sealer:
        """Goes on with the steps in `writer`. Raises EvidenceError unless this key sealed them, at this level."""
        chain = verify_chain(writer.bundle, [self.public_key], complete=False)
        return Sealer(writer, self.key, self._level, after=chain)
