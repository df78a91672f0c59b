"""The phrases of a clause that say under which circumstances its number holds."""

from itertools import takewhile

from auditor.text.tokens import Token, tokenize
from auditor.text.vocabulary import VERBS
from auditor.text.words import word_set

_HOW = word_set("with without after before using when once via")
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


def _after(openers: frozenset[str], tokens: list[Token]) -> list[Token]:
    def goes_on(token: Token) -> bool:
        return token.kind not in ("metric", "model") and token.text not in VERBS - {"of"} and token.text not in ",;:"

    starts = (place for place, token in enumerate(tokens) if token.text in openers)
    return [token for place in starts for token in takewhile(goes_on, tokens[place:])]
