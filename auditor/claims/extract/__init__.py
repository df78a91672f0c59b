"""Finds what a repository claims, without running or importing any of it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count, islice
from pathlib import Path

from auditor.claims.extract import sources
from auditor.claims.extract.claims_file import claims_schema, claims_text, read_claims_file
from auditor.errors import InputError
from auditor.files import decode, read_text
from auditor.records.claims import Claim
from auditor.repo.documents import find_readmes
from auditor.repo.layout import project_files
from auditor.repo.notebooks import is_notebook

__all__ = ["claims_schema", "claims_text", "extract_claims"]

_MOST_FILES = 100  # Of one kind of source.
_MOST_CLAIMS = 300  # From one kind of source, READMEs apart.


def extract_claims(
    tree: Path, *, claims_file: Path | None = None, commit_messages: Sequence[tuple[str, str]] = ()
) -> list[Claim]:
    """One claim for each number or fact, the most authoritative source first.

    The operator's `claims_file` is read as well as the repository's own. `commit_messages` are
    (commit, message), the audited commit first. Raises InputError for an invalid claims file.
    """
    files, readmes = project_files(tree), find_readmes(tree)

    def each(wanted: Callable[[str], object], read: Callable[[Path, str], Iterable[Claim]]) -> Iterator[Claim]:
        paths = [path for path in files if wanted(path) and path not in readmes][:_MOST_FILES]
        return islice((claim for path in paths for claim in read(tree, path)), _MOST_CLAIMS)

    claims = [
        *_stated_claims(tree, files, claims_file),
        *(claim for path in readmes[:_MOST_FILES] for claim in sources.from_document(tree, path, "readme")),
        *each(sources.MODEL_CARD.fullmatch, lambda tree, path: sources.from_document(tree, path, "model-card")),
        *each(is_notebook, sources.from_notebook),
        *each(sources.SOURCE_FILE.fullmatch, sources.from_code),
        *each(sources.PACKAGING_FILES.__contains__, sources.from_entry_points),
        *each(sources.METRICS_FILE.fullmatch, sources.from_metrics_file),
        *sources.from_commits(commit_messages),
    ]
    return _numbered(claims)


def _stated_claims(tree: Path, files: Sequence[str], claims_file: Path | None) -> Iterator[Claim]:
    given = None
    if claims_file:
        path, root = claims_file.resolve(), tree.resolve()
        name = path.relative_to(root).as_posix() if path.is_relative_to(root) else claims_file.name
        try:
            given = decode(path.read_bytes())
        except OSError as error:
            raise InputError(name, None, f"cannot be read: {error.strerror}") from None
        yield from read_claims_file(name, given)
    for own in files:
        # The operator's file is often the repository's own, from another checkout.
        if own.lower() in ("claims.yaml", "claims.yml") and (text := read_text(tree, own) or "") != given:
            yield from read_claims_file(own, text)


def _numbered(claims: Sequence[Claim]) -> list[Claim]:
    reserved = {claim.claim_id for claim in claims}
    free = (name for number in count(1) if (name := f"C{number:03}") not in reserved)
    given: set[str] = set()
    numbered = []
    for claim in claims:
        claim_id = claim.claim_id if claim.claim_id and claim.claim_id not in given else next(free)
        given.add(claim_id)
        numbered.append(claim.model_copy(update={"claim_id": claim_id}))
    return numbered
