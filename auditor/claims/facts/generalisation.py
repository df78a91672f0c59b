"""Claims that a model holds for other groups or for later times."""

import re

from auditor.claims.outcome import Outcome
from auditor.records.claims import Claim, Verdict

_GENERALISES = re.compile(r"generali[sz]|\btransfers?\b|\b(?:holds?|works?) (?:for|on|across|over)\b", re.I)
_ACROSS = {
    "later in time": re.compile(r"future|(?:over|across|out.of).time|\b(?:years?|months?|seasons?|periods?)\b", re.I),
    "from other groups": re.compile(
        r"\b(?:patient|user|subject|customer|hospital|site|group|region|device|speaker|store|population)s\b", re.I
    ),
}


def judge_generalisation(claim: Claim) -> Outcome | None:
    """None for any other claim. A score on a random split says nothing of this, and the claim names no number."""
    kind = next((kind for kind, pattern in _ACROSS.items() if pattern.search(claim.claim_text)), None)
    if kind is None or not _GENERALISES.search(claim.claim_text):
        return None
    return Outcome(Verdict.INCONCLUSIVE, f"only a stated result on held-out rows that are {kind} could settle it")
