"""Signing keys and the public keys that a verifier trusts."""

import contextlib
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519
from securesystemslib.signer import CryptoSigner, SSlibKey

from auditor.errors import AuditError
from auditor.locations import config_dir

SigningKey = CryptoSigner  # Its id is `.public_key.keyid`.
PublicKey = SSlibKey

CURVES: dict[str, ec.EllipticCurve] = {
    "ecdsa-sha2-nistp256": ec.SECP256R1(),
    "ecdsa-sha2-nistp384": ec.SECP384R1(),
    "ecdsa-sha2-nistp521": ec.SECP521R1(),
}
_LARGEST_KEY = 2**16


def key_files(name: Path) -> tuple[Path, Path]:
    """NAME.pem and NAME.pub. A dot in the name is not a suffix."""
    return Path(f"{name}.pem"), Path(f"{name}.pub")


def own_key_files() -> tuple[Path, Path]:
    return key_files(config_dir() / "signing-key")


def generate(name: Path) -> tuple[Path, Path]:
    """Write a new ed25519 key pair, and return the private and the public file."""
    private, public = key_files(name)
    key = CryptoSigner.generate_ed25519()
    if os.path.lexists(public):
        raise AuditError(f"{public} already exists; a key is never overwritten")
    if not _create(private, key.private_bytes, 0o600):
        raise AuditError(f"{private} already exists; a key is never overwritten")
    _create(public, _public_pem(key), 0o644)
    return private, public


def load_signing_key(path: Path | None) -> SigningKey:
    """The key at `path`; for None the user's own, which is made on first use."""
    if path is not None:
        return _read_private(path)
    private, public = own_key_files()
    if not os.path.lexists(private):
        # Of several first audits one creates the file, and all of them read it.
        _create(private, CryptoSigner.generate_ed25519().private_bytes, 0o600)
    key = _read_private(private)
    if not os.path.lexists(public):
        with contextlib.suppress(AuditError):  # The folder may be a read-only secret.
            _create(public, _public_pem(key), 0o644)
    return key


def load_trusted_keys(paths: Iterable[Path]) -> list[PublicKey]:
    """The keys at `paths`; with no paths the user's own, if there is one."""
    if named := [_read_public(path) for path in paths]:
        return named
    private, public = own_key_files()
    # The private key decides what is signed, and may have been replaced without its public file.
    if os.path.isfile(private):
        with contextlib.suppress(AuditError):
            return [_read_private(private).public_key]
    return [_read_public(public)] if os.path.isfile(public) else []


def _read_private(path: Path) -> SigningKey:
    pem = _read(path)
    try:
        key = serialization.load_pem_private_key(pem, password=None)
    except TypeError as error:
        raise AuditError(f"{path} is encrypted; signing needs a key without a passphrase") from error
    except (ValueError, UnsupportedAlgorithm) as error:
        hint = "is a public key" if b"PUBLIC KEY" in pem else "is not a private key in PEM form"
        raise AuditError(f"{path} {hint}; signing needs the .pem file of `mlaudit attest keygen`") from error
    _require_supported(path, key.public_key())
    return CryptoSigner(key)


def _read_public(path: Path) -> PublicKey:
    pem = _read(path)
    try:
        key = serialization.load_pem_public_key(pem)
    except (ValueError, UnsupportedAlgorithm) as error:
        hint = "is a private key" if b"PRIVATE KEY" in pem else "is not a public key in PEM form"
        raise AuditError(f"{path} {hint}; verifying needs the signer's .pub file") from error
    _require_supported(path, key)
    return SSlibKey.from_crypto(key)


def _require_supported(path: Path, key: object) -> None:
    curves = {curve.name for curve in CURVES.values()}
    is_ecdsa = isinstance(key, ec.EllipticCurvePublicKey) and key.curve.name in curves
    if not is_ecdsa and not isinstance(key, ed25519.Ed25519PublicKey):
        raise AuditError(f"{path}: only ed25519 and ECDSA keys (P-256, P-384, P-521) are supported")


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(_LARGEST_KEY)
    except OSError as error:
        raise AuditError(f"cannot read the key {path}: {error.strerror}") from error


def _public_pem(key: SigningKey) -> bytes:
    public = serialization.load_pem_private_key(key.private_bytes, password=None).public_key()
    return public.public_bytes(serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo)


def _create(path: Path, content: bytes, mode: int) -> bool:
    """Make the file appear whole. False when it already exists."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".key-") as file:
            file.write(content)
            file.flush()
            os.fchmod(file.fileno(), mode)
            os.fsync(file.fileno())
            os.link(file.name, path)
    except OSError as error:
        if os.path.lexists(path):
            return False
        raise AuditError(f"cannot write the key {path}: {error.strerror}") from error
    return True
