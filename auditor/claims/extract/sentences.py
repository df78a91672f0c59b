"""Reads the results in one sentence or one printed line, each with its own model and split."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from auditor.claims.extract import asides, labels
from auditor.claims.extract import vocabulary as words
from auditor.claims.extract.pairing import AND, CONTRASTS, Pair, find_pairs
from auditor.claims.extract.scope import OPEN, Scope, is_plausible, state
from auditor.claims.extract.tokens import Token, at, tokenize
from auditor.claims.words import word_set
from auditor.records.claims import MetricStatement

_WINS = word_set("outperforms outperformed beats beat surpasses surpassed wins won")
_REMARKS = CONTRASTS | word_set(
    ", which above below close matching similar better worse so because since like"
)
_NAMING = word_set("with using for by from con avec mit med com (")


class Found(NamedTuple):
    offset: int  # Of the number in the text.
    statement: MetricStatement | None


class _Clause(NamedTuple):
    """The tokens that speak of one number."""

    lead: Sequence[Token]  # What comes before the name.
    name: Sequence[Token]  # The qualifiers right before the metric, and all from there to the number.
    tail: Sequence[Token]


def read_sentence(text: str, outer: Scope = OPEN) -> list[Found]:
    tokens = tokenize(text)
    pairs = find_pairs(tokens)
    if not pairs:
        return _read_under_metric(text, tokens, outer)
    clauses = _clauses(tokens, pairs)
    scopes: list[Scope] = []
    aside = outer.aside
    for pair, clause in zip(pairs, clauses, strict=True):
        aside = asides.aside_in(_span(text, [*clause.lead, *clause.name]), aside)
        scopes.append(_scope(text, tokens, pair, clause, aside))
    _share(scopes, clauses)
    outer = replace(outer.without_metric(), aside=None)
    found = []
    for pair, scope in zip(pairs, scopes, strict=True):
        number = tokens[pair.number]
        if number.quantity is None or _is_no_result(text, tokens, pair, scope):
            continue
        quantity, end = number.quantity, number.end
        if pair.upper is not None:
            quantity = replace(quantity, comparison="range", upper=tokens[pair.upper].text)
            end = tokens[pair.upper].end
        offset = max(text.find(number.text[0], number.start, end), number.start)
        found.append(Found(offset, state(quantity, text[number.start : end], scope.within(outer))))
    return found


def _read_under_metric(text: str, tokens: Sequence[Token], outer: Scope) -> list[Found]:
    """ "Random forest: 0.95", in a list whose lead-in names the metric."""
    if not outer.metric or len(tokens) < 3 or any(token.kind == "metric" for token in tokens):
        return []
    number, words_before = tokens[-1], text[: tokens[-1].start].rstrip(" :=-–—→")
    if not number.quantity or number.quantity.is_whole or not is_plausible(outer.metric, number.quantity):
        return []
    label = labels.read_label(words_before)
    is_named = label.scope.model or (label.scope.split and not label.unknown)
    if not is_named or len(tokens) > 12 or tokens[-2].text not in (":", "=", "-", "—", "→", "->"):
        return []
    scope = replace(label.scope, condition=label.scope.condition or label.unknown or None).within(outer)
    return [Found(number.start, state(number.quantity, text[number.start : number.end], scope))]


def _span(text: str, tokens: Sequence[Token]) -> str:
    return text[tokens[0].start : tokens[-1].end] if tokens else ""


def _clauses(tokens: Sequence[Token], pairs: Sequence[Pair]) -> list[_Clause]:
    spans = sorted({(pair.first, pair.last) for pair in pairs})
    clauses, start = {}, 0
    for position, (first, last) in enumerate(spans):
        is_last = position + 1 == len(spans)
        end = len(tokens) if is_last else _cut(tokens, last + 1, max(spans[position + 1][0], last + 1))
        name = first
        while name > start and tokens[first].kind == "metric" and _qualifies(tokens, name - 1):
            name -= 1
        tail_end = next((i for i in range(last + 1, end) if _ends_tail(tokens, i)), end)
        clauses[first, last] = _Clause(
            tokens[start:name], tokens[name : last + 1], tokens[last + 1 : tail_end]
        )
        start = end
    return [clauses[pair.first, pair.last] for pair in pairs]


def _ends_tail(tokens: Sequence[Token], index: int) -> bool:
    token = tokens[index]
    if token.text == "," and at(tokens, index + 1).text in ("measured", "using", "on", "as", "according"):
        return False
    is_remark = token.text == "(" and any(
        t.quantity and not t.quantity.is_whole for t in tokens[index : index + 6]
    )
    return token.text in _REMARKS or token.text in AND - {"e"} or is_remark or token.text in ("if", "—")


def _qualifies(tokens: Sequence[Token], index: int) -> bool:
    token = tokens[index]
    if token.kind in ("split", "bare_split", "average", "model", "class"):
        return True
    if token.kind == "mark":
        return token.text in ("-", "/", "'", ".") and token.start == at(tokens, index - 1).end
    return token.text in ("set", "data", "s", "model", "mean", "average", "avg", "overall", "final", "best")


def _cut(tokens: Sequence[Token], start: int, end: int) -> int:
    """Where the words about one number end and those about the next begin."""
    for separators in (CONTRASTS, AND, word_set(", | /")):
        for index in range(start, end):
            if tokens[index].text in separators:
                return index
    if at(tokens, start).text == "(":
        return next((index + 1 for index in range(start, end) if tokens[index].text == ")"), start)
    if at(tokens, start).text in words.PREPOSITIONS:
        stops = (
            i for i in range(start + 1, end) if tokens[i].text in ("with", "(", "con", "avec", "mit", "med")
        )
        return next(stops, end)
    return start


def _scope(text: str, tokens: Sequence[Token], pair: Pair, clause: _Clause, aside: str | None) -> Scope:
    metric = tokens[pair.metric]
    near = [*clause.name, *clause.tail]
    whole = _span(text, [*clause.lead, *near])
    model, rivals = _model(text, clause)
    split, is_mixed = _split(text, clause)
    if pair.own is not None and pair.own.kind == "model":
        model, rivals = _span(text, [pair.own]), None
    elif pair.own is not None:
        split, is_mixed = pair.own.text, False
    average = next((token.text for token in [*near, *clause.lead[-3:]] if token.kind == "average"), None)
    class_label = labels.class_in(text, [*clause.lead[-5:], *near])
    beside = [*_modifiers(clause), *clause.name, *clause.tail[: 1 if pair.number < pair.metric else 0]]
    if any(token.text == "threshold" for token in beside) and sum(t.kind == "number" for t in beside) > 1:
        beside = []  # "Recall at threshold 0.3: 0.9" is a result.
    trailing = asides.aside_in(_span(text, clause.tail))
    unknown = None if class_label else _unknown_qualifier(text, metric, clause)
    is_weighted = any(token.kind == "average" for token in clause.name) and metric.text == "accuracy"
    return Scope(
        metric=words.OTHER if is_weighted else metric.text,
        metric_words=text[metric.start : metric.end],
        split=split,
        model=model,
        average=average,
        class_label=class_label,
        aside=pair.aside or labels.aside_of_name(beside) or aside or trailing,
        condition=labels.variant_in(whole) or rivals or unknown or (whole[:80] if is_mixed else None),
        iteration=next((t.text for t in [*clause.lead, *clause.name] if t.kind == "iteration"), None),
        percent=any(token.text == "%" for token in clause.name),
    )


def _modifiers(clause: _Clause) -> Sequence[Token]:
    """The words right before a metric's name: "spam recall", "std of the accuracy"."""
    if clause.name[0].kind == "number":
        return [token for token in clause.lead[-2:] if token.text in words.DIFFERENCE_WORDS]
    lead = list(clause.lead)
    linked = False
    while lead and lead[-1].text in ("of", "in", "the", "de"):
        linked = bool(lead.pop())
    if linked:
        return [token for token in lead[-1:] if token.text in words.DIFFERENCE_WORDS]
    return [token for token in lead[-1:] if token.kind == "word" or token.text in ("δ", "±")]


def _unknown_qualifier(text: str, metric: Token, clause: _Clause) -> str | None:
    inside = [token for token in clause.name if token.text not in ("after", "tuning", "from", "between")]
    if clause.name[-1].kind == "number" and any(token.text in (":", "=", "(") for token in inside):
        odd = labels.unknown_words(text, [token for token in inside if token.text not in words.COUNTED])
        if odd:
            return odd
    before = labels.unknown_words(text, _modifiers(clause))
    if before and not before.lower().endswith(("ed", "es", "ing", "ly")):
        return before
    label = [token for token in clause.lead if token.kind != "mark"]
    if 0 < len(label) <= 4 and clause.lead[-1].text in (":", "-", "|", "->", "→", "]", "—"):
        is_model = any(token.kind in ("model", "iteration") for token in label)
        if not is_model and (odd := labels.unknown_words(text, label)):
            return odd
    is_per_class = metric.text in ("precision", "recall", "f1")
    for index, token in enumerate(clause.tail):
        if token.text in ("for", "among") or (is_per_class and token.text in ("on", "(")):
            group = clause.tail[index + 1 : index + 4]
            if not any(other.kind in ("model", "split") or other.text in words.SET_NOUNS for other in group):
                return labels.unknown_words(text, group) or None
    return None


def _model(text: str, clause: _Clause) -> tuple[str | None, str | None]:
    """The model, or else the words that name several, of which we cannot tell the one that is meant."""
    if model := labels.one_model(text, clause.name):
        return model, None
    trailing = [
        token
        for index, token in enumerate(clause.tail)
        if token.kind == "model"
        and any(other.text in _NAMING for other in clause.tail[max(index - 3, 0) : index])
    ]
    leading = [token for token in clause.lead if token.kind == "model"]
    winner = next((index for index, token in enumerate(clause.lead) if token.text in _WINS), None)
    if winner is not None and not trailing:
        is_about_loser = clause.lead[-1].text in ("(", "s") or any(
            t.text == "which" for t in clause.lead[winner:]
        )
        leading = [t for t in leading if (t.start > clause.lead[winner].start) == is_about_loser]
    named = trailing or leading
    if not named:
        return None, None
    if model := labels.one_model(text, named):
        colon = next((token for token in clause.lead if token.text == ":"), None)
        is_label = colon and not trailing and named[0].end <= colon.start and clause.lead.index(colon) <= 6
        label = labels.read_label(text[clause.lead[0].start : colon.start]) if colon and is_label else None
        return (label.scope.model if label and label.unknown else None) or model, None
    return None, _span(text, named)[:80]


def _split(text: str, clause: _Clause) -> tuple[str | None, bool]:
    """The split, and whether several are named with equal right."""
    attached = [token for token in clause.name if token.kind in ("split", "bare_split")]
    scored = labels.scored_splits("", clause.tail)
    trailing = [
        token
        for index, token in enumerate(clause.tail)
        if token in scored
        or (
            token.kind == "bare_split"
            and index < 4
            and at(clause.tail, index - 1).text not in ("after", "of")
        )
    ]
    leading = labels.scored_splits(_span(text, clause.lead), clause.lead)
    if not labels.unknown_words(text, clause.lead) and at(clause.lead, len(clause.lead) - 1).text != ",":
        is_label = not any(token.text in words.ARTICLES | {"we", "after"} for token in clause.lead)
        leading += [token for token in clause.lead if token.kind == "bare_split" and is_label]
    elif len(clause.lead) > 1 and clause.lead[-2].kind == "bare_split" and clause.lead[-1].text in ":-|]":
        leading.append(clause.lead[-2])
    elif clause.lead and clause.lead[-1].kind == "bare_split":
        leading.append(clause.lead[-1])
    if attached and labels.one_split(attached) == "validation":
        attached += [token for token in [*leading, *trailing] if token.text == "cv"]
    for named in (attached, trailing[:1] if labels.one_split(trailing) is None else trailing, leading):
        if named:
            split = labels.one_split(named)
            return split, split is None
    return None, False


def _share(scopes: list[Scope], clauses: Sequence[_Clause]) -> None:
    """A model or split that is named once holds for the other numbers too, unless it tells them apart."""
    for field, other in (("model", "split"), ("split", "model")):
        for index in range(1, len(scopes)):
            _lend(scopes, index - 1, index, field, other)
        kinds = ("model",) if field == "model" else ("split", "bare_split")
        if any(token.kind in kinds for token in clauses[-1].tail):
            for index in range(len(scopes) - 1, 0, -1):
                _lend(scopes, index, index - 1, field, other)
    for index in range(1, len(scopes)):
        earlier = scopes[index - 1]
        shared = Scope(iteration=earlier.iteration)
        if clauses[index - 1].lead and earlier.model == scopes[index].model:
            shared = replace(shared, condition=earlier.condition, class_label=earlier.class_label)
        if earlier.metric != scopes[index].metric and not scopes[index].class_label:
            shared = replace(shared, average=earlier.average)
        scopes[index] = scopes[index].within(shared)
    if any(token.kind in ("class", "word") for token in clauses[-1].tail):
        last = scopes[-1]
        shared = Scope(class_label=last.class_label, condition=last.condition, aside=last.aside)
        for index, scope in enumerate(scopes[:-1]):
            if scope.metric != last.metric and not clauses[index].tail:
                scopes[index] = scope.within(
                    replace(shared, class_label=None) if scope.metric == "accuracy" else shared
                )


def _lend(scopes: list[Scope], giver: int, taker: int, field: str, other: str) -> None:
    one, two = scopes[giver], scopes[taker]
    differ = one.metric != two.metric or getattr(one, other) != getattr(two, other)
    differ = differ or (one.average, one.class_label, one.aside) != (two.average, two.class_label, two.aside)
    if (
        differ
        and getattr(two, field) is None
        and not (field == "model" and two.aside != one.aside and two.aside)
    ):
        scopes[taker] = replace(two, **{field: getattr(one, field)})


def _is_no_result(text: str, tokens: Sequence[Token], pair: Pair, scope: Scope) -> bool:
    if scope.metric == "score":  # A risk score, a confidence score, a "score: 0.8" of one prediction.
        is_of_model = (
            scope.split or scope.model or at(tokens, pair.metric - 1).text in ("model", "best", "mean")
        )
        return not is_of_model or scope.condition is not None
    if scope.metric == "explained_variance":
        return any(word in text.lower() for word in ("pca", "component", "pc1"))
    return False
