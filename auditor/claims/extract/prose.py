"""Everything checkable that a piece of writing says."""

from collections.abc import Iterator

from auditor.claims.extract.documents import read_results
from auditor.claims.extract.found import Said
from auditor.claims.extract.passages import read_passages


def read_prose(text: str) -> Iterator[Said]:
    for passage in read_passages(text):
        yield from (Said(*reading) for reading in read_results(passage))
