"""Chooses the key that signs an audit."""

from auditor.attest.keys import PublicKey, load_signing_key
from auditor.attest.seal import Sealer
from auditor.bundle.writer import BundleWriter
from auditor.stages.request import AuditRequest


class Signing:
    def __init__(self, request: AuditRequest) -> None:
        self._level, self._key = request.level, load_signing_key(request.key)

    @property
    def public_key(self) -> PublicKey:
        return self._key.public_key

    def sealer(self, writer: BundleWriter) -> Sealer:
        return Sealer(writer, self._key, self._level)
