"""The phrases of a clause that say under which circumstances its number holds."""

from itertools import takewhile

from auditor.text.tokens import Token, at, tokenize
from auditor.text.vocabulary import ARTICLES, PLAIN, VERBS
from auditor.text.words import word_set

_HOW = word_set("with without after before using when once via")
_NEW_SUBJECT = word_set("; it which")
_FOR_WHOM = word_set("for among")


def circumstances(label: str) -> str:
    """As "with bigrams" and "after pruning", and what stands before the clause's first comma."""
    tokens = tokenize(label)
    opening = list(takewhile(lambda token: token.text != ",", tokens))
    is_a_lead = len(opening) < len(tokens) and all(token.kind not in ("metric", "model") for token in opening)
    return " ".join(label[token.start : token.end] for token in [*opening * is_a_lead, *_after(_HOW, tokens)])


def group_in(label: str) -> str:
    """As "for customers on two-year contracts"."""
    return " ".join(label[token.start : token.end] for token in _after(_FOR_WHOM, tokenize(label)))


def is_only_mentioned(label: str) -> bool:
    """Whether its model is the object of a word that we do not know, or a new subject comes before the metric."""
    tokens = [token for token in tokenize(label) if token.text not in ARTICLES]
    place = next((place for place, token in enumerate(tokens) if token.kind == "model"), 0)
    governing, later = at(tokens, place - 1), takewhile(lambda token: token.kind != "metric", tokens[place:])
    is_an_object = governing.kind == "word" and governing.text not in PLAIN
    return is_an_object or any(token.text in _NEW_SUBJECT for token in later)


def _after(openers: frozenset[str], tokens: list[Token]) -> list[Token]:
    def goes_on(token: Token) -> bool:
        return token.kind not in ("metric", "model") and token.text not in VERBS - {"of"} and token.text not in ",;:"

    starts = (place for place, token in enumerate(tokens) if token.text in openers)
    return [token for place in starts for token in takewhile(goes_on, tokens[place:])]
