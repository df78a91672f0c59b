"""Whether a result is on the data's own scale, where its labels were changed before scoring."""

import math
import re

from auditor.judge.outcome import LinkDoubt
from auditor.records.claims import Claim
from auditor.records.metrics import PERCENTAGE_ERRORS, Evaluation, LabelChange
from auditor.text.vocabulary import UNITS

# The power of the labels' unit that each is in.
POWERS = {"mse": 2, "rmse": 1, "mae": 1, "median_ae": 1, "max_error": 1}
_RELATIVE = (*PERCENTAGE_ERRORS, "msle", "rmsle")
_NAMES_A_SCALE = re.compile(r"\blog|scal|normali[sz]|standardi[sz]|z.scor", re.I)


def doubt_of_scale(claim: Claim, evaluation: Evaluation) -> LinkDoubt | None:
    change, said = evaluation.label_change, claim.statement
    if change is None or said is None:
        return None
    if change.kind == "clipped":
        return LinkDoubt("whole", "undermined", "its labels were clipped, which hides the largest errors", "broken")
    if said.metric in _RELATIVE and change.kind != "scaled" and not _NAMES_A_SCALE.search(claim.claim_text):
        reason = "its labels were rescaled, so it is not relative to the data's; give the scale beside the number"
        return LinkDoubt("whole", "ambiguous", reason)
    is_affected = change.kind == "curved" or (said.metric in POWERS and not is_a_conversion(change))
    if is_affected and (unit := unit_claimed(claim)):
        return LinkDoubt("whole", "ambiguous", f"its labels were rescaled, so it is not in {unit}")
    return None


def is_a_conversion(change: LabelChange) -> bool:
    """As from grams to kg. People convert by a constant of few digits, and a scaler by a statistic of the data."""
    factors = (change.unit or 1, 1 / (change.unit or 1))
    return change.kind == "scaled" and any(math.isclose(float(f"{each:.2g}"), each, rel_tol=1e-5) for each in factors)


def unit_claimed(claim: Claim) -> str | None:
    """The unit beside the number or in brackets, unless the claim says that it is on another scale."""
    if claim.statement is None or _NAMES_A_SCALE.search(claim.claim_text):
        return None
    number, unit = re.escape(claim.statement.written), r"([^\W\d]+|[$€£°])"
    beside = rf"{number}[*_` ]*{unit}|([$€£]) ?{number}|[(\[](?:in )?{unit}[)\]]|\bin {unit}"
    found = [word for words in re.findall(beside, claim.claim_text) for word in words]
    found += re.findall(unit, claim.statement.written)
    return next((word for word in found if word.lower() in UNITS), None)
