from collections.abc import Sequence
from dataclasses import dataclass

from auditor.records.claims import Verdict


@dataclass(frozen=True)
class Outcome:
    """What the evidence says of one claim."""

    verdict: Verdict
    reason: str
    refs: Sequence[str] = ()
    observed: float | None = None
    evaluations: Sequence[str] = ()  # Those that bear it out or refute it; `observed` is from the first.
