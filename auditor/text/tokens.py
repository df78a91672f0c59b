"""Marks the metrics, splits, models and quantities in one sentence or label."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from auditor.text import vocabulary as words
from auditor.text.model_names import MODEL_NAMES
from auditor.text.numbers import Quantity, read_quantity
from auditor.text.words import Piece, split, word_set

LONGEST_TEXT = 1500  # Of one sentence. Work within one is not linear, so a longer one is read in windows.

_MODEL_ADJECTIVES = word_set(
    "tuned untuned optimized optimised default pruned unpruned calibrated regularized regularised balanced"
    " linear rbf polynomial shallow deep small large simple plain vanilla scaled unscaled pretrained multiple"
)
_NUMBER_WORDS = word_set("two three four five six seven eight nine ten k")
_OPERATORS = word_set("- + * × · / %")
_FILE_ENDINGS = word_set("py png jpg csv json txt pkl joblib ipynb md svg pt pth h5 yaml yml html log sh")


@dataclass(slots=True)
class Token:
    kind: str  # number, metric, split, bare_split, average, model, class, iteration, word or mark
    text: str  # For a metric, split or average, its key; else the folded text.
    start: int
    end: int
    quantity: Quantity | None = None


NOTHING = Token("mark", "", 0, 0)


def at(tokens: Sequence[Token], index: int) -> Token:
    return tokens[index] if 0 <= index < len(tokens) else NOTHING


def windows(text: str) -> Iterator[tuple[int, str, range]]:
    """Overlapping parts of any text: the start, the part, and the offsets of `text` that it speaks for."""
    margin = LONGEST_TEXT // 5
    start = done = 0
    while start + LONGEST_TEXT < len(text):
        end = start + LONGEST_TEXT - margin
        yield start, text[start : start + LONGEST_TEXT], range(done, end)
        start, done = end - margin, end
    yield start, text[start:], range(done, len(text))


def tokenize(text: str) -> list[Token]:
    text = text[:LONGEST_TEXT]
    pieces = split(text)
    tokens: list[Token] = []
    index = 0
    while index < len(pieces):
        index, token = _next_token(pieces, index)
        tokens.append(token)
    merged: list[Token] = []
    index = 0
    while index < len(tokens):
        index = _merge(text, tokens, index, merged)
    return merged


def _next_token(pieces: Sequence[Piece], index: int) -> tuple[int, Token]:
    piece = pieces[index]
    term, model = words.TERMS.match(pieces, index), MODEL_NAMES.match(pieces, index)
    if term and (not model or term[0] >= model[0]):
        return term[0], Token(*term[1], piece.start, pieces[term[0] - 1].end)
    if model:
        name = "".join(part.text for part in pieces[index : model[0]])
        return model[0], Token("model", name, piece.start, pieces[model[0] - 1].end)
    if found := read_quantity(pieces, index):
        return found[0], Token("number", found[1].digits, piece.start, pieces[found[0] - 1].end, found[1])
    after = pieces[index + 1] if index + 1 < len(pieces) else None
    if after and after.start == piece.end and piece.kind == "word" and piece.text + after.text in words.UNITS:
        return index + 2, Token("word", piece.text + after.text, piece.start, after.end)  # "kWh" is no identifier.
    return index + 1, Token(*piece)


def _merge(text: str, tokens: list[Token], index: int, done: list[Token]) -> int:
    """Move the token at `index` to `done`, joined with the neighbours that belong to it."""
    token = tokens[index]
    hyphen = at(tokens, index + 1).text == "-" and at(tokens, index + 1).start == token.end
    following = at(tokens, index + 1 + hyphen)
    if end := _formula(tokens, index) or _operating_point(tokens, index, done):
        done.append(Token("word", text[token.start : tokens[end - 1].end].lower(), token.start, tokens[end - 1].end))
        return end
    if token.kind in ("metric", "model", "bare_split") and _is_in_file_name(text, tokens, index):
        token.kind, token.text = "word", "file"
    elif token.kind == "metric":
        return _merge_metric(text, tokens, index, done)
    elif token.kind == "model":
        return _merge_model(text, tokens, index, done)
    elif end := _ranking_metric(tokens, index):
        done.append(Token("metric", words.OTHER, token.start, tokens[end - 1].end))
        return end
    elif token.text == "error" and at(done, len(done) - 1).kind in ("split", "bare_split"):
        token.kind = "metric"
    elif token.kind == "bare_split" and _names_a_set(following, done):
        token.kind = "split"
    elif following.text in ("fold", "folds") and is_count(token):
        done.append(Token("split", "cv", token.start, following.end))
        return index + 2 + hyphen
    elif token.kind == "word" and token.text in words.ITERATION_WORDS | words.CLASS_WORDS:
        skip = at(tokens, index + 1).text in (":", "=", "#", "[") and token.text not in words.CLASS_WORDS
        number = at(tokens, index + 1 + skip)
        if number.quantity and number.quantity.is_whole and at(done, len(done) - 1).text != "random":
            kind = "class" if token.text in words.CLASS_WORDS else "iteration"
            label = number.text if kind == "class" else f"{token.text} {number.text}"
            done.append(Token(kind, label, token.start, number.end))
            return index + 2 + skip
    done.append(token)
    return index + 1


def _formula(tokens: list[Token], index: int) -> int | None:
    """The index after "(1 - accuracy)" or "(2*AUC-1)", which say how another measure is made from that one."""
    if tokens[index].text != "(":
        return None
    inside = list(takewhile(lambda token: token.text != ")", tokens[index + 1 : index + 10]))
    is_arithmetic = all(t.kind == "metric" or t.text in _OPERATORS or t.text in ("1", "2", "100", "x") for t in inside)
    kinds = {token.kind for token in inside if token.text not in _OPERATORS}
    has_operator = any(token.text in _OPERATORS or (token.quantity and token.quantity.sign) for token in inside)
    is_closed = at(tokens, end := index + 1 + len(inside)).text == ")"
    return end + 1 if is_closed and is_arithmetic and has_operator and kinds > {"metric"} else None


def _operating_point(tokens: list[Token], index: int, done: list[Token]) -> int | None:
    """The index after the "at 85% precision" of another metric, which then has a value of its own."""
    if tokens[index].text not in ("at", "@") or (done and done[-1].kind not in ("metric", "mark")):
        return None
    start = index + 1 + (at(tokens, index + 1).text in words.ARTICLES)
    point = tokens[start : start + 2]
    end = start + 2
    if at(point, 0).kind == "metric" and at(point, 1).text in ("of", "=", ">=", "≥"):
        point, end = [at(tokens, end), point[0]], end + 1
    has_more = any(token.kind == "number" for token in tokens[end:]) and at(tokens, end).text not in ("and", "with")
    has_another = any(token.kind == "metric" for token in (*done, *tokens[end:]))
    return end if [token.kind for token in point] == ["number", "metric"] and has_more and has_another else None


def _ranking_metric(tokens: list[Token], index: int) -> int | None:
    """The index after "Hits@10", or after a "Top-5" that no metric's name follows."""
    word, joint, rank, after = (at(tokens, index + offset) for offset in range(4))
    if word.kind != "word" or word.end != joint.start or joint.end != rank.start or not is_count(rank):
        return None
    if joint.text == "@":
        return index + 3
    if (word.text, joint.text) != ("top", "-"):
        return None
    return index + 4 if after.text == "error" else index + 3 if after.text in ("", ":", "=", "(") else None


def is_count(token: Token) -> bool:
    return token.quantity.is_whole if token.quantity else token.text in _NUMBER_WORDS or token.text.isdigit()


def _names_a_set(following: Token, done: list[Token]) -> bool:
    """ "Test set", or "conjunto de prueba"."""
    romance = at(done, len(done) - 1).text in ("de", "di", "'")
    return romance or (following.kind == "word" and following.text in words.SET_NOUNS)


def _is_in_file_name(text: str, tokens: list[Token], index: int) -> bool:
    start = tokens[index].start
    if text[max(start - 2, 0) : start] == "--" and text[max(start - 3, 0) : start - 2].strip() == "":
        return True  # A command-line option.
    for here in range(index + 1, min(index + 8, len(tokens))):
        if text[tokens[here - 1].end : tokens[here].start].strip("_"):
            break
        if tokens[here - 1].text == "." and tokens[here].text in _FILE_ENDINGS:
            return True
    return False


def _merge_metric(text: str, tokens: list[Token], index: int, done: list[Token]) -> int:
    token = tokens[index]
    written = text[token.start : token.end]
    if written.lower() in ("map", "dice", "meteor", "rouge") and written.islower() and "_" not in text:
        done.append(Token("word", written, token.start, token.end))
        return index + 1
    index += 1
    while extra := _continues_name(tokens, index, token):
        if token.text == "score":
            token.text = next((t.text for t in tokens[index : index + extra] if t.kind == "metric"), "score")
        index += extra
        token.end = tokens[index - 1].end
    after, next_after = at(tokens, index), at(tokens, index + 1)
    at_k = after.text == "at" and (next_after.text == "k" or (is_count(next_after) and token.text != "accuracy"))
    if after.text == "@" or at_k:
        if next_after.text != "1" or token.text != "accuracy":
            token.text = words.OTHER
        index = _end_of_cutoff(tokens, index + 2)
        token.end = max(after.end, at(tokens, index - 1).end)
    elif after.text in words.OTHER_SUFFIXES or (after.text == "(" and next_after.text in words.OTHER_SUFFIXES):
        token.text = words.OTHER
    before = [earlier for earlier in done[-5:] if earlier.text != "-" and earlier.kind != "bare_split"]
    before = before[:-1] if before and before[-1].text == "." and len(before) > 1 else before
    top_k = len(before) > 1 and before[-2].text == "top" and is_count(before[-1]) and before[-1].text != "1"
    if top_k or (before and before[-1].kind == "word" and before[-1].text in words.OTHER_PREFIXES):
        token.text, token.start = words.OTHER, before[-2 if top_k else -1].start
    done.append(token)
    return index


def _end_of_cutoff(tokens: list[Token], index: int) -> int:
    """The index after all that follows an "@" and is no value: "5/10", or "threshold 0.5" before an equals sign."""
    while at(tokens, index).text == "/" and at(tokens, index + 1).kind == "number":
        index += 2
    is_named = at(tokens, index - 1).kind == "word"
    number = index + (is_named and at(tokens, index).text == "=")
    is_a_setting = is_named and at(tokens, number).kind == "number" and at(tokens, number + 1).text in (":", "=")
    return number + 1 if is_a_setting else index


def _continues_name(tokens: list[Token], index: int, metric: Token) -> int:
    """How many tokens at `index` still name `metric`: "F1-score", "Mean Absolute Error (MAE)"."""
    one, two, three = (at(tokens, index + offset) for offset in range(3))
    if one.text in words.METRIC_NOUNS or (one.text == "loss" and metric.text != "score"):
        return 1
    if one.text == "-" and one.start == metric.end and two.text in words.METRIC_NOUNS:
        return 2
    if one.kind == "metric" and (one.text == metric.text != words.OTHER or metric.text == "score"):
        return 1
    if one.text == "(" and two.kind == "metric" and (two.text == metric.text or metric.text == "score"):
        return 3 if three.text == ")" else 4 * (three.text == "score" and at(tokens, index + 3).text == ")")
    if one.text == "(" and two.kind == "metric" and three.text == ")":
        # "Accuracy (R²)" is R²; of any other two names we cannot tell which is meant.
        metric.text = two.text if metric.text in ("accuracy", "precision") else words.OTHER
        return 3
    return 0


def _merge_model(text: str, tokens: list[Token], index: int, done: list[Token]) -> int:
    token = tokens[index]
    index += 1
    after = at(tokens, index)
    is_setting = after.text in (":", "=") and at(tokens, index + 1).kind == "number"
    if token.text in ("lr", "dt", "nb", "nn") and (is_setting or after.kind == "number" or after.text == "."):
        written = text[token.start : token.end]
        if written.islower() or (token.text == "lr" and at(tokens, index + 1).text.startswith("0.0")):
            done.append(Token("word", token.text, token.start, token.end))
            return index
    while done and done[-1].kind in ("word", "average") and done[-1].text in _MODEL_ADJECTIVES:
        token.start = done.pop().start
    while at(tokens, index).text in ("classifier", "regressor") or at(tokens, index).kind == "model":
        token.end, index = tokens[index].end, index + 1
    if at(tokens, index).text == "(":
        for close in range(index + 1, min(index + 14, len(tokens))):
            inner = tokens[close]
            is_result = inner.quantity and not inner.quantity.is_whole and tokens[close - 1].text != "="
            if inner.kind in ("metric", "split", "bare_split") or is_result:
                break
            if inner.text == ")":
                token.end, index = inner.end, close + 1
                break
    done.append(token)
    return index
