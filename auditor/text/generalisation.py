"""Claims that a model holds for other groups or for later times. A random split says nothing of either."""

import re

from auditor.records.claims import Across
from auditor.records.evidence import Evidence

_ENTITIES = (
    r"(?:patient|user|subject|participant|customer|hospital|site|group|region|device|speaker|store|school|population)"
)
_GROUPS = re.compile(rf"\b(?:unseen|new|other|across|different) {_ENTITIES}s\b", re.I)
_TIME = re.compile(
    r"\b(?:out.of.time|(?:future|later) data|(?:future|later|unseen) (?:days|weeks|months|years|seasons|periods)"
    r"|generali[sz]\w+ (?:\w+ )?(?:over|across) time)\b",
    re.I,
)
_GENERALISES = re.compile(r"\bgenerali[sz]es\b|\b(?:transfers|holds|works) (?:well )?(?:to|for|on|across)\b", re.I)
_HEDGED = re.compile(r"\b(?:not|never|may|might|whether|if|how|should|could|would|cannot)\b|n't\b|\?", re.I)


def spoken_of(text: str) -> Across | None:
    return "groups" if _GROUPS.search(text) else "time" if _TIME.search(text) else None


def promised_in(text: str) -> Across | None:
    """For a sentence that says, without a number, that the model generalises."""
    return spoken_of(text) if _GENERALISES.search(text) and not _HEDGED.search(text) else None


def held_out(across: Across, evidence: Evidence) -> list[str]:
    """The evaluations whose test rows are from other groups, or later, than their training rows."""
    hold_outs = evidence.leakage.hold_outs if evidence.leakage else []
    return [h.evaluation for h in hold_outs if (h.separate_groups if across == "groups" else h.later_in_time)]


def what_is_missing(across: Across) -> str:
    kind = "groups that training never saw" if across == "groups" else "rows later than all of training"
    return f"no hold-out of {kind} was observed; evaluate on one to settle it"
