"""What the names in a program say about a number."""

import re
from collections.abc import Iterable
from functools import lru_cache

from auditor.claims.extract.vocabulary import TERMS
from auditor.claims.words import split, word_set

# A number that is set, not found, on purpose.
_REFERENCE = word_set(
    "target targets threshold thresholds thresh thr min minimum required require requirement requirements goal"
    " goals desired expected expect baseline baselines benchmark paper published literature reference ref"
    " sota previous prev prior old legacy last chance majority dummy naive human cutoff limit limits gate"
    " gates criteria criterion acceptable acceptance pass passing tolerance tol bound bounds lower upper ci"
    " floor ceiling allowed budget sla spec weight weights assumed hypothetical theoretical oracle ideal"
    " perfect example prod production champion incumbent original historical objective level levels margin"
    " objetivo umbral seuil ziel sanity bayes irreducible guess guessing stop stopping leaderboard"
)
_RECORD_TO_BEAT = word_set("best previous prev prior old last highest lowest top")
_CONVERSION = word_set(
    "rate per to unit units conversion convert scale std sd sigma range eps epsilon smooth smoothing z se"
    " stderr alpha lambda penalty"
)
_UNITS = word_set(
    "eur euro euros usd dollar dollars gbp pound pounds chf cad aud inr yen km mi mile miles kg lb lbs m meter"
    " meters metre metres ft feet yards cm inch inches celsius fahrenheit kelvin knots mph kph kw hp"
    " litres liters gallons hours minutes days years units half"
)
_PREDICTION = re.compile(r"pred(?!ictor)\w*|y?hat|ypreds?|forecasts?|probs?|probas?|probabilities")
_NOT_A_MODEL = word_set("noisy corrupted corrupt annotator annotated rater shuffled permuted lag lagged")
_QUOTED = re.compile(
    r"(?i)\b(?:paper|et al|published|literature|baseline|reported (?:by|in)|threshold|leaderboard|arxiv"
    r"|(?:previous|earlier|last|prior) (?:run|version|model|release|experiment)|state.of.the.art)\b"
)


@lru_cache(maxsize=4096)
def words(name: str) -> frozenset[str]:
    return frozenset(piece.text for piece in split(name[:200]) if piece.kind == "word")


@lru_cache(maxsize=4096)
def terms(text: str, kinds: tuple[str, ...] = ("metric",)) -> tuple[str, ...]:
    """The metrics (or splits) that `text` names, in order."""
    return tuple(meaning for _, _, (kind, meaning) in TERMS.find(split(text[-200:])) if kind in kinds)


def metric_in(name: str) -> str | None:
    found = [metric for metric in terms(name) if metric != "score"] or terms(name)
    return found[-1] if found else None


def _any_of(names: Iterable[str], vocabulary: frozenset[str]) -> bool:
    return any(words(name) & vocabulary for name in names)


def is_reference(names: Iterable[str]) -> bool:
    return _any_of(names, _REFERENCE)


def is_record_to_beat(names: Iterable[str]) -> bool:
    return _any_of(names, _RECORD_TO_BEAT)


def is_conversion(names: Iterable[str]) -> bool:
    return _any_of(names, _CONVERSION)


def has_unit(names: Iterable[str]) -> bool:
    return any(words(name) & _UNITS or set(name) & set("€£¥₹°") for name in names)


def is_total(names: Iterable[str]) -> bool:
    return _any_of(names, word_set("total sum running cumulative"))


def is_hit_count(names: Iterable[str]) -> bool:
    return _any_of(names, word_set("correct hits"))


def is_prediction(names: Iterable[str]) -> bool:
    return any(_PREDICTION.fullmatch(word) for name in names for word in words(name))


def is_openly_no_model(names: Iterable[str]) -> bool:
    return _any_of(names, _NOT_A_MODEL | _REFERENCE - {"target", "targets"})


def cites_a_source(comment: str) -> bool:
    return bool(_QUOTED.search(comment))
