"""Decides which number in a sentence is the value of which metric. In doubt, none is."""

from collections.abc import Sequence
from dataclasses import dataclass

from auditor.claims.extract import asides
from auditor.claims.extract import vocabulary as words
from auditor.claims.extract.numbers import Quantity
from auditor.claims.extract.scope import is_plausible
from auditor.claims.extract.tokens import Token, at
from auditor.claims.words import word_set

AND = word_set("and y et und och e &")
CONTRASTS = word_set(
    "; while whereas but vs versus compared than against beating beats outperforming followed though although"
    " mientras pero mais tandis wahrend aber medan men mentre enquanto"
)
_COLONS = word_set(": = -> => --> → ⇒")
_LINKING_MARKS = _COLONS | word_set("- — ( ) ' \" . % | > [ ] *")
_CHANGES = word_set(
    "improved improves improve improving increased increases rose rises jumped jumps went goes grew climbs climbed"
    " dropped drops fell falls decreased decreases reduced raised raises boosted ranges ranged ranging varies"
    " varied between entre zwischen mellan from"
)
_RANGING = word_set("range ranges ranged ranging vary varies varied varying")
_COMPARATIVES = word_set("higher lower better worse more less points point pp percentage above below")
_QUALIFIERS = ("split", "bare_split", "average", "model", "class", "iteration")
_BEFORE_METRIC = word_set(
    "de d ' di of in mean average avg overall classification prediction final balanced top - on an a the"
)
_PRECEDING = _BEFORE_METRIC | words.OTHER_PREFIXES | {"set"}
_LARGE = Quantity("1000")
_LONGEST_GAP = 16


@dataclass(slots=True)
class Pair:
    metric: int  # Indexes of tokens.
    number: int
    first: int  # The tokens from the metric to the number; only the number where the metric is shared.
    last: int
    aside: str | None = None
    own: Token | None = None  # The model or split that a parallel list gives this number.
    upper: int | None = None  # The other end of "ranges from X to Y".


def find_pairs(tokens: Sequence[Token]) -> list[Pair]:
    pairs: list[Pair] = []
    used: set[int] = set()
    metrics = [index for index, token in enumerate(tokens) if token.kind == "metric"]
    # In "scores 0.93 accuracy" the number is the accuracy's.
    for index in sorted(metrics, key=lambda index: tokens[index].text == "score"):
        found = _pairs_of(tokens, index, used)
        pairs += found
        used.update(pair.number for pair in found)
    pairs.sort(key=lambda pair: pair.number)
    return sorted(pairs + _followers(tokens, pairs), key=lambda pair: pair.number)


def is_value(tokens: Sequence[Token], index: int) -> bool:
    """False for a count, a share of the data, or a part of a fraction, a date or a name."""
    token, before, after = tokens[index], at(tokens, index - 1), at(tokens, index + 1)
    if token.quantity is None:
        return False
    is_whole = token.quantity.is_whole
    if is_whole and ("/" in (before.text, after.text) or (before.text == "-" and before.end == token.start)):
        return False
    if is_whole and after.start == token.end and (after.text in ("-", ":", "(") or after.kind == "word"):
        return False
    if after.kind == "word" and after.text in words.COUNTED and at(tokens, index + 2).text not in _COLONS:
        return not is_whole and not token.quantity.percent and after.text not in ("threshold", "x")
    if after.text == "of" and token.quantity.percent and at(tokens, index + 2).kind != "metric":
        return False
    if after.kind in ("split", "bare_split") and (is_whole or token.quantity.percent):
        rest = tokens[index + 2 : index + 5]
        labels_next = any(other.kind == "metric" for other in rest[:2]) or after.kind == "bare_split"
        return labels_next and not (rest and rest[0].text in ("/", "size"))
    return True


def _pairs_of(tokens: Sequence[Token], metric: int, used: set[int]) -> list[Pair]:
    ahead, behind = _number_after(tokens, metric), _number_before(tokens, metric)
    ahead, behind = (None if found in used else found for found in (ahead, behind))
    if ahead is not None and behind is not None:
        gap = {token.text for token in tokens[metric + 1 : ahead]}
        is_percent = _is_percent(tokens[behind])
        belongs_to_next = _metric_after(tokens, ahead) is not None
        if not gap & _COLONS and (is_percent or gap) and (belongs_to_next or gap - {"of", "is", "was"}):
            ahead = None
    if ahead is not None:
        return _forward(tokens, metric, ahead)
    if behind is None:
        return []
    listed = _list_ending_at(tokens, behind, "number")
    if len(listed) > 1 and not used & set(listed):
        return _parallel(tokens, metric, listed) or [Pair(metric, behind, behind, metric)]
    pair = Pair(metric, behind, behind, metric)
    if at(tokens, behind - 1).text == "to" and at(tokens, behind - 3).text == "from":
        return _from_to(tokens, metric, behind - 2, behind - 2, metric)
    return [pair]


def _forward(tokens: Sequence[Token], metric: int, number: int) -> list[Pair]:
    after = at(tokens, number + 1)
    if after.text in ("to", "->", "→", "=>", "-->") and at(tokens, number + 2).kind == "number":
        return _from_to(tokens, metric, number, metric, number + 2)
    if tokens[number - 1].text == "from" or (after.kind == "number" and _alike(after, tokens[number])):
        return []
    listed = [number]
    while (following := _next_in_list(tokens, listed[-1], 1)) is not None and _is_listed(
        tokens, following, number
    ):
        listed.append(following)
    if len(listed) > 1:
        return _parallel(tokens, metric, listed)
    is_change = tokens[number - 1].text == "by" or after.text in _COMPARATIVES - {"lower", "higher"}
    is_change = is_change or (after.text in _COMPARATIVES and at(tokens, number + 2).text == "than")
    return [Pair(metric, number, metric, number, asides.DIFFERENCE if is_change else None)]


def _is_listed(tokens: Sequence[Token], index: int, first: int) -> bool:
    if not _alike(tokens[index], tokens[first]) or not is_value(tokens, index):
        return False
    return _metric_after(tokens, index) is None and at(tokens, index + 1).text not in _COMPARATIVES


def _from_to(tokens: Sequence[Token], metric: int, start: int, first: int, last: int) -> list[Pair]:
    if not _fits(tokens, metric, start + 2) or not _fits(tokens, metric, start):
        return []
    if any(token.text in _RANGING for token in tokens[max(first - 4, 0) : start]):
        return [Pair(metric, start, first, last, upper=start + 2)]
    return [Pair(metric, start, first, last, asides.EARLIER), Pair(metric, start + 2, first, last)]


def _parallel(tokens: Sequence[Token], metric: int, numbers: list[int]) -> list[Pair]:
    """ "Precision and recall of 0.9 and 0.8", "SVM and k-NN reach 91% and 89% accuracy, respectively"."""
    metrics = _list_ending_at(tokens, metric, "metric")
    first, last = min(metrics[0], numbers[0]), max(metric, numbers[-1])
    if len(metrics) == len(numbers) and metric < numbers[0]:
        pairs = [Pair(name, number, first, last) for name, number in zip(metrics, numbers, strict=True)]
        return [pair for pair in pairs if _fits(tokens, pair.metric, pair.number)]
    for kinds in (("model",), ("split", "bare_split")):
        named = [token for token in tokens if token.kind in kinds]
        if len(metrics) == 1 and len({token.text for token in named}) == len(named) == len(numbers):
            return [
                Pair(metric, number, first, last, own=own) for own, number in zip(named, numbers, strict=True)
            ]
    return []


def _next_in_list(tokens: Sequence[Token], index: int, direction: int) -> int | None:
    here = index + direction
    while abs(here - index) <= 2 and (at(tokens, here).text in AND or at(tokens, here).text in (",", "/")):
        here += direction
    return here if abs(here - index) > 1 and at(tokens, here).kind == tokens[index].kind else None


def _list_ending_at(tokens: Sequence[Token], index: int, kind: str) -> list[int]:
    listed = [index]
    while (earlier := _next_in_list(tokens, listed[0], -1)) is not None:
        if kind == "number" and not _alike(tokens[earlier], tokens[index]):
            break
        listed.insert(0, earlier)
    return listed


def _number_after(tokens: Sequence[Token], metric: int) -> int | None:
    """Only linking words may stand between, unless a colon shows that all before it is a label."""
    depth, is_plain = 0, True
    for index in range(metric + 1, min(metric + _LONGEST_GAP, len(tokens))):
        token, before = tokens[index], tokens[index - 1]
        if token.kind == "number":
            is_setting = before.text == "=" and _is_setting(tokens, index - 2, metric)
            is_wrapped = depth > 0 and before.text == "(" and at(tokens, index + 1).text in (")", ",")
            if is_value(tokens, index) and not is_setting and (depth == 0 or is_wrapped):
                is_labelled = before.text in _COLONS or (
                    before.text in "(\"'" and tokens[index - 2].text in _COLONS
                )
                if is_plain or is_labelled:
                    return (
                        index
                        if _fits(tokens, metric, index) and _stands_alone(tokens, metric, index)
                        else None
                    )
                if not _is_whole(token) and before.text != "threshold":
                    return None
            if is_wrapped and not is_value(tokens, index):
                return None
        elif token.kind == "metric" and token.text != "score":
            return None
        elif token.text in ("(", ")"):
            depth += 1 if token.text == "(" else -1
            if depth < 0 and at(tokens, index + 1).text not in _COLONS:
                return None
            depth = max(depth, 0)
        elif depth or token.kind in _QUALIFIERS or token.kind == "metric":
            continue
        elif token.text in CONTRASTS or token.text in (",", "[", "{") or token.text in AND - {"e"}:
            if not (token.text in AND and before.kind in _QUALIFIERS):
                return None
        elif token.kind == "mark":
            if token.text in _COLONS and _is_other_label(tokens, index, metric):
                return None
            is_plain = is_plain and (
                token.text in _LINKING_MARKS or token.text == "/" or not token.text.isascii()
            )
        elif token.text not in words.PLAIN and token.text not in _CHANGES and token.text not in words.COUNTED:
            is_plain = is_plain and (token.text in ("after", "tuning") or _is_class_name(tokens, index))
    return None


def _is_class_name(tokens: Sequence[Token], index: int) -> bool:
    return any(at(tokens, index + offset).text in words.CLASS_WORDS for offset in (-1, 0, 1))


def _is_setting(tokens: Sequence[Token], name: int, metric: int) -> bool:
    """Whether the "=" after `name` gives that name a value, as in "accuracy with k=5"."""
    token = tokens[name]
    return name > metric and token.kind == "word" and token.text not in words.PLAIN


def _is_other_label(tokens: Sequence[Token], colon: int, metric: int) -> bool:
    """In "metric: accuracy  lr: 0.1" and "Accuracy: n/a  Time: 0.5" the second colon is another label's."""
    if tokens[colon - 1].kind in _QUALIFIERS or tokens[colon].text == "=":
        return False
    is_itself_a_value = at(tokens, metric - 1).text in ("=", ":") and colon > metric + 1
    is_unknown = tokens[colon - 1].kind == "word" and tokens[colon - 1].text not in words.PLAIN
    return is_unknown and (is_itself_a_value or any(token.text == ":" for token in tokens[metric:colon]))


def _stands_alone(tokens: Sequence[Token], metric: int, number: int) -> bool:
    gap = tokens[metric + 1 : number]
    last = gap[-1].text if gap else ""
    if last in words.PREPOSITIONS - {"of", "de", "del", "von", "pa", "di", "av", "by", "d", "do"}:
        return False  # "Accuracy with 0.5 dropout"
    if last in words.ARTICLES and last not in ("a", "un", "el", "il"):
        return False
    if last == "at" and _metric_after(tokens, number) is not None:
        return False  # "Precision at 80% recall"
    if not _is_whole(tokens[number]):
        return True
    after = at(tokens, number + 1)
    is_bounded = not is_plausible(tokens[metric].text, _LARGE)
    is_unit = after.kind == "word" and not is_bounded and last in _COLONS | {"of", "is", "was"}
    is_linked = not gap or last in _COLONS or last in words.VERBS
    return is_linked and (after.kind != "word" or is_unit or after.text in words.PREPOSITIONS | AND)


def _number_before(tokens: Sequence[Token], metric: int) -> int | None:
    """ "97% test accuracy". A bare whole number before a metric is a list's or a fold's number."""
    index = metric - 1
    if at(tokens, index).text == "(" and at(tokens, metric + 1).text == ")":
        index -= 1
    while metric - index < 7 and _may_precede(tokens, index):
        index -= 1
    token, before = at(tokens, index), at(tokens, index - 1)
    if token.kind != "number" or _is_whole(token) or not _fits(tokens, metric, index):
        return None
    gap = {other.text for other in tokens[index + 1 : metric]}
    is_labelled = before.text in _COLONS and not _is_percent(token) and at(tokens, index - 2).kind != "model"
    if is_labelled or before.text in ("threshold", "alpha") or tokens[metric].text == "score":
        return None
    if at(tokens, index + 1).text == "-" or (gap & {"the", "a", "an"} and "on" not in gap):
        return None
    return index


def _may_precede(tokens: Sequence[Token], index: int) -> bool:
    token = at(tokens, index)
    if token.kind == "number":
        return at(tokens, index - 1 - (at(tokens, index - 1).text == "-")).text == "top" and _is_whole(token)
    return token.kind in ("split", "bare_split", "average") or token.text in _PRECEDING


def _metric_after(tokens: Sequence[Token], number: int) -> int | None:
    """The metric that claims this number from behind, having none of its own."""
    for index in range(number + 1, min(number + 6, len(tokens))):
        if tokens[index].kind == "metric":
            is_labelled = (
                at(tokens, index + 1).text in _COLONS | {"of"} or at(tokens, index + 1).kind == "number"
            )
            return index if _number_before(tokens, index) == number and not is_labelled else None
    return None


def _followers(tokens: Sequence[Token], pairs: list[Pair]) -> list[Pair]:
    """Numbers that share a metric: "99% accuracy on the training set and 95% on the test set"."""
    found: list[Pair] = []
    for position, pair in enumerate(pairs):
        limit = pairs[position + 1].first if position + 1 < len(pairs) else len(tokens)
        start = pair.last + 1
        if (
            position
            and pairs[position - 1].metric != pair.metric
            and pairs[position - 1].last + 4 > pair.first
        ):
            continue  # After several metrics, a lone number could be any one's.
        for index in range(start, limit):
            if tokens[index].kind != "number" or not _alike(tokens[index], tokens[pair.number]):
                continue
            cut = max((i for i in range(start, index) if _separates(tokens[i])), default=None)
            if cut is None or not is_value(tokens, index) or not _fits(tokens, pair.metric, index):
                break
            end = next((i for i in range(index, limit) if _separates(tokens[i])), limit)
            clause = tokens[cut + 1 : end]
            is_plain = all(_is_linking(token) for token in tokens[cut + 1 : index])
            is_plain = is_plain and (index + 1 == end or _is_linking(tokens[index + 1]))
            if not is_plain or not any(token.kind in _QUALIFIERS for token in clause):
                break
            if at(tokens, index + 1).text in _COMPARATIVES or tokens[index - 1].text == "by":
                break
            found.append(Pair(pair.metric, index, index, index))
            start = index + 1
    return found


def _separates(token: Token) -> bool:
    return token.text in CONTRASTS or token.text in AND or token.text in (",", "|", "/")


def _is_linking(token: Token) -> bool:
    if token.kind == "metric":
        return token.text == "score"
    return token.kind != "word" or token.text in words.PLAIN


def _fits(tokens: Sequence[Token], metric: int, number: int) -> bool:
    quantity = at(tokens, number).quantity
    return quantity is not None and is_plausible(tokens[metric].text, quantity)


def _is_whole(token: Token) -> bool:
    return token.quantity is not None and token.quantity.is_whole


def _is_percent(token: Token) -> bool:
    return token.quantity is not None and token.quantity.percent


def _alike(one: Token, other: Token) -> bool:
    return _is_percent(one) == _is_percent(other) and _is_whole(one) == _is_whole(other)
