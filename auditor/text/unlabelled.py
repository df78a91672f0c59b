"""Finds the numbers that look like results and that no metric was paired with, so that none vanishes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from auditor.text import attribution, labels
from auditor.text import vocabulary as words
from auditor.text.connectives import AND, CHANGES, COLONS, CONTRASTS, ends_a_label, fits, is_value
from auditor.text.numbers import Quantity
from auditor.text.ownership import OUR_MODEL
from auditor.text.predicates import REACHES
from auditor.text.scope import TextScope, is_plausible, state
from auditor.text.sentences import LocatedStatement
from auditor.text.tokens import LONGEST_TEXT, Token, at, tokenize, windows
from auditor.text.words import fold, word_set

_UNPAIRED = "it stands near a metric's name, but its words could not be followed"
NO_METRIC = "it reads like a result, but names no metric that mlaudit knows"
_LEADING = words.VERBS | CHANGES | CONTRASTS | AND | {"with", "even", "only", "just", "now"}
_REACHED = re.compile(rf"\b{REACHES}(?: an?)? $")
_DONE_BY_OUR_MODEL = re.compile(rf"\b{OUR_MODEL} (?:\w+ly |is )?\w+ $")

_COUNTED = "it is a count, which may be of one class"
_NEW_CLAUSE = AND | CONTRASTS | word_set(", is was are were when where if because since")
_SOME_OF_ALL = re.compile(r"(?<![\d.,])(\d{1,9})(?: (?:out )?of (?:the |all )?| ?/ ?)(\d{1,9})(?![\d%]|[.,]\d)")
# After a backslash, a word is a command of TeX.
_RIGHT_OR_WRONG = re.compile(r"(?<!\\)\b(?:(correct(?:ly)?|right)|misclassified|incorrect(?:ly)?|wrong(?:ly)?)\b", re.I)
_ANNOUNCED = re.compile(r"(?:^\W*|\b(?:our|the|final|best) )(?:result|score|performance)(?: is| was|:| =) $")


def stray_numbers(text: str, outer: TextScope, paired: Sequence[LocatedStatement]) -> Iterator[LocatedStatement]:
    """`paired` are the numbers that were read already."""
    taken: set[int] = set()
    for offset, said in paired:
        first = text.find(said.written, max(offset - len(said.written), 0))  # A hedge comes before the digits.
        taken.update([offset], range(first, first + len(said.written)))
    for start, part, own in windows(text):
        tokens = tokenize(part)
        for index, token in enumerate(tokens):
            if token.quantity is None or token.quantity.is_whole or start + token.start not in own:
                continue
            if not taken.isdisjoint(range(start + token.start, start + token.end)):
                continue
            scope = _near_metric(part, tokens, index) or _under_metric(part, tokens, index, outer)
            if scope := scope or _without_metric(part, tokens, index):
                scope = replace(scope, aside=_aside(part, tokens, index, outer.aside))
                scope = scope.within(_described(part[: token.start] + part[token.end :]))
                scope = scope.within(replace(outer.without_metric(), aside=None))
                yield LocatedStatement(start + token.start, state(token.quantity, part[token.start : token.end], scope))


def share_correct(text: str, outer: TextScope) -> Iterator[LocatedStatement]:
    """ "147 of 150 are classified correctly". It is an accuracy, unless they are all of one class."""
    outcome, counts = _RIGHT_OR_WRONG.search(text), _SOME_OF_ALL.search(text)
    if outcome and counts and int(counts[1]) <= int(counts[2]) > 0:
        own = TextScope(
            metric="accuracy" if outcome[1] else "error_rate", unclear=_COUNTED, aside=attribution.aside_in(text)
        )
        scope = own.within(_described(text.replace(counts[0], ""))).within(outer.without_metric())
        said = state(Quantity("0"), counts[0], scope)
        share = {"value": int(counts[1]) / int(counts[2]), "step": 1 / int(counts[2])}
        yield LocatedStatement(counts.start(), said.model_copy(update=share))
        for token in tokenize(text):
            if token.quantity and token.quantity.percent and text[: token.start].endswith("("):
                yield LocatedStatement(token.start, state(token.quantity, text[token.start : token.end], scope))


def _described(text: str) -> TextScope:
    """What a whole sentence says of a number whose own clause could not be found."""
    text = text[:LONGEST_TEXT]
    tokens = tokenize(text)
    split = labels.one_split(labels.scored_splits(text, tokens))
    return TextScope(split=split, model=labels.one_model(text, tokens), condition=labels.variant_in(text), label=text)


def _aside(text: str, tokens: Sequence[Token], index: int, inherited: str | None) -> str | None:
    number = tokens[index]
    if at(tokens, index - 1).text == "from" and at(tokens, index + 1).text != "to":
        return attribution.EARLIER
    trailing = re.split(r"[,;]| and ", text[number.end :], maxsplit=1)[0]
    return attribution.aside_in(text[: number.start], inherited) or attribution.aside_in(trailing)


def _under_metric(text: str, tokens: Sequence[Token], index: int, outer: TextScope) -> TextScope | None:
    """ "0.99" or "MyNet: 0.99", below a heading or a line that names the metric."""
    quantity, label = tokens[index].quantity, text[: tokens[index].start]
    if not outer.metric or not quantity or not is_plausible(outer.metric, quantity) or not is_value(tokens, index):
        return None
    is_labelled = index <= 6 and at(tokens, index - 1).text in COLONS and not labels.names_no_result(label)
    if (index and not is_labelled) or _belongs_to_a_noun(tokens, index):
        return None
    return TextScope(metric=outer.metric, metric_words=outer.metric_words, percent=outer.percent, unclear=_UNPAIRED)


def _near_metric(text: str, tokens: Sequence[Token], index: int) -> TextScope | None:
    named = (place for place in range(index) if tokens[place].kind == "metric" and tokens[place].text != "score")
    metric = max(named, default=None)
    if metric is None or not is_value(tokens, index) or ends_a_label(tokens, metric, index):
        return None
    # In "the accuracy without outliers is", the last noun is not the subject.
    *between, verb = (token.text for token in tokens[metric:index])
    is_subject = verb in ("is", "was") and _NEW_CLAUSE.isdisjoint(between)
    if _belongs_to_a_noun(tokens, index) and not is_subject:
        return None
    if not fits(tokens, metric, index):
        return None
    name = text[tokens[metric].start : tokens[metric].end]
    return TextScope(metric=tokens[metric].text, metric_words=name, unclear=_UNPAIRED)


def _belongs_to_a_noun(tokens: Sequence[Token], index: int) -> bool:
    """As in "dropout of 0.5", "0.5 dropout", "Python 3.11" and "0.93 (0.90-0.96)"."""
    before, after = at(tokens, index - 1), at(tokens, index + 1)
    if after.kind == "word" and after.text not in words.PREPOSITIONS | words.VERBS | AND | {"after", "when"}:
        return True
    if before.text == "to":
        return not any(token.text in CHANGES for token in tokens[:index])
    noun = at(tokens, index - 2)
    if before.text == "," and noun.kind == "number" and after.text in (")", "]"):
        return True  # The upper end of an interval.
    if before.text in ("of", "is", "was", "="):
        return noun.kind == "word" and noun.text not in words.PLAIN
    if before.text in COLONS | {"(", "[", "-"}:
        return noun.kind == "number" or (noun.kind == "word" and labels.names_no_result(noun.text))
    return before.kind == "word" and before.text not in _LEADING and not before.text.endswith("ing")


def _may_say_result(text: str, lead: str) -> bool:
    """Whether it calls the number one, or has letters of a language whose words for that we do not know."""
    return bool(_ANNOUNCED.search(lead)) or sum(letter > "ÿ" and letter.isalpha() for letter in text) >= 3


def _without_metric(text: str, tokens: Sequence[Token], index: int) -> TextScope | None:
    """ "It gets 99% on the test set", "the model catches 95% of frauds", "Test profit: 1,200.50"."""
    number, after = tokens[index], at(tokens, index + 1)
    assert number.quantity is not None
    lead = fold(text[: number.start]).lower()
    splits = labels.scored_splits(text, tokens)
    is_named = splits or any(token.kind == "model" for token in tokens[:index]) or re.search(OUR_MODEL, lead)
    if is_named and _REACHED.search(lead) and (after.kind != "word" or after.text in words.PREPOSITIONS - {"of"}):
        metric = "score" if is_plausible("score", number.quantity) else words.OTHER
        model = labels.one_model(text, tokens[:index])
        return TextScope(metric=metric, split=labels.one_split(splits), model=model, unclear=NO_METRIC)
    if number.quantity.percent and after.text == "of" and _DONE_BY_OUR_MODEL.search(lead):
        what = text[number.end : at(tokens, min(index + 3, len(tokens) - 1)).end]
        is_share_of_data = re.search(r"\b(?:on|uses?|sees?|for) $", lead) or "data" in what
        return None if is_share_of_data else TextScope(metric=words.OTHER, unclear=NO_METRIC)
    is_share = number.quantity.percent or number.text.startswith("0")
    if is_share and len(number.text.replace(",", "").replace(".", "").lstrip("0")) >= 3:
        if (named := at(tokens, index - 2)).kind == "model" and at(tokens, index - 1).text in ("(", *COLONS):
            return TextScope(metric=words.OTHER, model=text[named.start : named.end], unclear=NO_METRIC)
        if _may_say_result(text, lead):
            return TextScope(metric=words.OTHER, unclear=NO_METRIC)
    if index + 1 == len(tokens) and index <= 6 and at(tokens, index - 1).text in COLONS:
        name = text[: tokens[index - 1].start].strip()
        label = labels.read_label(name)
        if label.scope.split in ("test", "validation", "cv") and label.unknown and not labels.names_no_result(name):
            return TextScope(metric=words.OTHER, metric_words=name, split=label.scope.split, unclear=NO_METRIC)
    return None
