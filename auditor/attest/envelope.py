"""DSSE envelopes with exactly one valid spelling, so that no byte of a signed file can change unseen."""

import json
import re
from dataclasses import dataclass

from cryptography.hazmat.primitives.asymmetric.utils import decode_dss_signature, encode_dss_signature
from securesystemslib.dsse import Envelope
from securesystemslib.exceptions import Error as SecureSystemsError
from securesystemslib.signer import Signature

from auditor.attest.keys import CURVES, PublicKey, SigningKey

PAYLOAD_TYPE = "application/vnd.in-toto+json"

_KEY_ID = re.compile(r"[0-9a-f]{64}")


@dataclass(frozen=True)
class Signed:
    """A payload and a signature that has not been checked yet."""

    payload: bytes
    key_id: str
    signature: bytes

    def to_bytes(self) -> bytes:
        return json.dumps(self._envelope().to_dict(), sort_keys=True).encode()

    def is_signed_by(self, key: PublicKey) -> bool:
        try:
            self._envelope().verify([key], threshold=1)
        except SecureSystemsError:
            return False
        return self.signature == _normalised(self.signature, key)

    def _envelope(self) -> Envelope:
        signature = Signature(self.key_id, self.signature.hex())
        return Envelope(self.payload, PAYLOAD_TYPE, {self.key_id: signature})


def sign(payload: bytes, key: SigningKey) -> bytes:
    signature = Envelope(payload, PAYLOAD_TYPE, {}).sign(key)
    normalised = _normalised(bytes.fromhex(signature.signature), key.public_key)
    return Signed(payload, signature.keyid, normalised).to_bytes()


def parse(data: bytes) -> Signed | None:
    """None unless `data` is byte for byte what `sign` writes, since JSON and base64 both have slack."""
    try:
        envelope = Envelope.from_dict(json.loads(data))
        (signature,) = envelope.signatures.values()
        signed = Signed(envelope.payload, signature.keyid, bytes.fromhex(signature.signature))
        return signed if _KEY_ID.fullmatch(signed.key_id) and signed.to_bytes() == data else None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, SecureSystemsError):
        return None


def _normalised(signature: bytes, key: PublicKey) -> bytes:
    """Anyone can turn an ECDSA signature (r, s) into the equally valid (r, -s). The lower s counts."""
    if key.scheme not in CURVES:
        return signature
    r, s = decode_dss_signature(signature)
    return encode_dss_signature(r, min(s, CURVES[key.scheme].group_order - s))
