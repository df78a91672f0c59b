"""Whether a claim's words speak of one result, of each of several, or of the one that leads or trails them."""

import re
from typing import Literal, cast

from auditor.text.connectives import AND
from auditor.text.tokens import Token, at, tokenize
from auditor.text.vocabulary import ARTICLES

Members = Literal["models", "folds", "classes", "runs"]
Rank = Literal["best", "worst", "highest", "lowest"]

_MODEL = r"(?:model|classifier|regressor|algorithm|method|network|net|approach|variant|configuration)"
_WHICH = r"(?:(?!(?:with|for|in|on|and|by|to)\b)[\w-]+ ){0,3}?"
# Unlike "deep networks", these are particular ones.
THESE_MODELS = re.compile(rf"\b(?:all|both|the|these|our|my) {_WHICH}{_MODEL}e?s\b", re.I)
_EACH: dict[Members, re.Pattern[str]] = {
    "models": re.compile(
        rf"\b(?:each|every|all|^no|^neither) {_WHICH}{_MODEL}(?:e?s)?\b"
        rf"|(?:^\W*|over |across |none of ){THESE_MODELS.pattern}",
        re.I,
    ),
    "runs": re.compile(rf"\b(?:each|every|all|across) {_WHICH}(?:run|seed)s?\b", re.I),
    "folds": re.compile(rf"\b(?:each|every|all) {_WHICH}folds?\b", re.I),
    "classes": re.compile(rf"\b(?:each|every|all|both) {_WHICH}class(?:es)?\b", re.I),
}
_POOLED = re.compile(r"\b(?:mean|average\w*|avg|overall|macro|weighted|(?:across|over) all)\b", re.I)
_RANK = re.compile(r"\b(?:best|worst|highest|lowest)\b", re.I)
_AMONG_MODELS = re.compile(
    rf"\b(?:best|worst)(?:[- ]performing)? {_MODEL}\b|\((?:best|worst)\)|\b(?:has|had) the {_RANK.pattern}", re.I
)
_OF_A_FAMILY = re.compile(rf"{_RANK.pattern} [\w-]+ {_MODEL}\b", re.I)


def rank_in(label: str) -> Rank | None:
    found = _RANK.search(label)
    return cast(Rank, found[0].lower()) if found else None


def rank_among_models(label: str) -> Rank | None:
    """As in "the best model is the SVM". "The best SVM" leads only its own kind."""
    found = _AMONG_MODELS.search(label)
    return rank_in(found[0]) if found else None


def names_a_family(label: str) -> bool:
    """As "the best tree model" does, which may be a forest."""
    return bool(_OF_A_FAMILY.search(label))


def is_pooled(label: str) -> bool:
    return bool(_POOLED.search(label))


def said_of_each(label: str) -> Members | None:
    """A mean over all folds or classes is one result, and so is the best of all models."""
    if rank_in(label):
        return None
    members = next((members for members, words in _EACH.items() if words.search(label)), None)
    if members not in (None, "models"):
        return None if is_pooled(label) else members
    tokens = tokenize(label)
    # "Both precision and recall" and "on both sets" are still said of one model.
    has_both = at(tokens, 0).text == "both" and not _lists(tokens[1:], "metric", "split", "bare_split")
    is_always = any(token.text in ("never", "always") for token in tokens)
    return members or ("models" if has_both or is_always or listed_models(label) else None)


def _lists(tokens: list[Token], *kinds: str) -> bool:
    return next((token.kind in kinds for token in tokens if token.text not in ARTICLES), False)


def among_rivals(words: str) -> str | None:
    """Where they begin and end with models that are no list: the subject, or "" for a passive such as "beaten by"."""
    tokens = [token for token in tokenize(words) if token.text not in ARTICLES]
    is_a_list = all(token.kind in ("model", "mark") or token.text in (*AND, "or") for token in tokens)
    if is_a_list or not tokens[0].kind == tokens[-1].kind == "model":
        return None
    return "" if any(token.text == "by" for token in tokens) else words[tokens[0].start : tokens[0].end]


def listed_models(label: str) -> list[str]:
    """Those that make up the subject, as in "the forest and the SVM reach"."""
    tokens = [token for token in tokenize(label) if token.text not in ARTICLES and token.text != "both"]
    names, place = [], 0
    while at(tokens, place).kind == "model":
        names.append(label[tokens[place].start : tokens[place].end])
        place += 1
        if at(tokens, place).text not in (*AND, ","):
            return names if len(names) > 1 else []
        while at(tokens, place).text in (*AND, ","):
            place += 1
    return []
