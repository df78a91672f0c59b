"""How to verify a compliance zip without mlaudit."""

import shlex
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from auditor.attest.statement import own_type
from auditor.bundle import paths
from auditor.records.attestation import Chain

LINK_KEY = "links.pub"

_COSIGN = "cosign verify-blob-attestation"
_DIGESTS = r""".payload | @base64d | fromjson | .products | to_entries[] | "\(.value.sha256) *\(.key)" """.strip()


@dataclass(frozen=True)
class Step:
    purpose: str
    commands: list[str]


def trust_options(chain: Chain) -> str:
    """Those of `mlaudit attest verify`."""
    signer = chain.signer
    if signer.identity:
        return f"--identity {shlex.quote(signer.identity)} --issuer {shlex.quote(signer.issuer or '')}"
    return '--key "$KEY"'


def steps(chain: Chain, present: Collection[str]) -> Iterator[Step]:
    """To be run in the bundle's folder. KEY is the path of the trusted public key, unless Sigstore signed."""
    signer = chain.signer
    layout_key = f"../{LINK_KEY}" if signer.identity else '"$KEY"'
    if signer.identity:
        identity = f"--certificate-identity {shlex.quote(signer.identity)}"
        issuer = f"--certificate-oidc-issuer {shlex.quote(signer.issuer or '')}"
        yield Step(
            "The signer vouches for this layout. For a private Sigstore, or offline, add `--trusted-root FILE`.",
            [f"{_COSIGN} --bundle {paths.SIGSTORE} {identity} {issuer} --type {own_type('signer')} {paths.LAYOUT}"],
        )
    yield Step(
        "The layout and every link are signed, and each step took the products of those before it.",
        [f"in-toto-verify --layout {paths.LAYOUT} --link-dir {paths.ATTESTATIONS} --verification-keys {layout_key}"],
    )
    yield Step(
        "Each file is the one that its link names.",
        [f"jq -r '{_DIGESTS}' {paths.ATTESTATIONS}/*.link | sha256sum --check --strict --quiet"],
    )
    if paths.STATEMENTS in present:
        key = f"../{LINK_KEY}" if needs_link_key(chain) else '"$KEY"'
        options = f"--key {key} --signature ../verdict.dsse --insecure-ignore-tlog --type {own_type('verdict')}"
        yield Step(
            "The verdict is the subject of a signed in-toto Statement, which is in no transparency log.",
            [f"head -n 1 {paths.STATEMENTS} > ../verdict.dsse", f"{_COSIGN} {options} {paths.VERDICT}"],
        )


def needs_link_key(chain: Chain) -> bool:
    """Whether the links are signed by a key that the layout names, and that the verifier has no copy of."""
    return bool(chain.signer.identity or chain.signer.owner_key_id)
