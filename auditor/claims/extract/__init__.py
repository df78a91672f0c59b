"""Finds what a repository claims, without running or importing any of it."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path

from auditor.claims.extract.claims_file import claims_schema, claims_text, read_claims_file
from auditor.claims.extract.found import as_claim, shown
from auditor.claims.extract.prose import read_prose
from auditor.errors import InputError
from auditor.files import decode, read_text
from auditor.records.base import Site
from auditor.records.claims import Claim
from auditor.repo.documents import find_readmes

__all__ = ["claims_schema", "claims_text", "extract_claims"]


def extract_claims(
    tree: Path, *, claims_file: Path | None = None, commit_messages: Sequence[tuple[str, str]] = ()
) -> list[Claim]:
    claims = []
    if claims_file:
        try:
            claims += read_claims_file(claims_file.name, decode(claims_file.read_bytes()))
        except OSError as error:
            raise InputError(claims_file.name, None, str(error.strerror)) from None
    elif (text := read_text(tree, "claims.yaml")) is not None:
        claims += read_claims_file("claims.yaml", text)
    for path in find_readmes(tree):
        text = read_text(tree, path) or ""
        lines = text.split("\n")
        for said in read_prose(text):
            site = Site(file=path, line=said.line, text=shown(lines[said.line - 1]))
            claims.append(as_claim(said, "readme", site))
    taken = {claim.claim_id for claim in claims}
    free = (name for number in count(1) if (name := f"C{number:03}") not in taken)
    return [
        claim if claim.claim_id else claim.model_copy(update={"claim_id": next(free)}) for claim in claims
    ]
