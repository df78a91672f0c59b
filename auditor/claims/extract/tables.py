"""Reads a table of results, whichever way round it is laid out."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from auditor.claims.extract import asides
from auditor.claims.extract.labels import read_label, trimmed
from auditor.claims.extract.scope import OPEN, Reading, Scope, is_plausible, state
from auditor.claims.extract.sentences import read_sentence
from auditor.claims.extract.tokens import Token, tokenize
from auditor.claims.words import fold

_ROLES = {
    "class": r"(?:class|classe|clase|klasse?|label|category|species|digit)(?:es|s)?(?: name)?",
    "iteration": r"(?:epoch|fold|step|iteration|iter|trial|round|seed)s?(?: no)?",
    "remark": r"notes?|comments?|remarks?|description|interpretation|meaning|status|rank|verdict|why|details?"
    r"|source|reference|explanation|observations?|pros|cons|strengths?|(?:\w+ )?time(?: \w+)?|speed|no|id",
    "model": r"(?:\w+ ){0,2}(?:model|modelo|modele|modell|modello|algorithm|algoritmo|algorithme|classifier"
    r"|regressor|method|approach|estimator|architecture|checkpoint|name|system|network)s?(?: \w+)?|",
}
_ROLE = re.compile("|".join(f"(?P<{role}>{words})" for role, words in _ROLES.items()))
_SUMMARY_ROW = re.compile(r"mean|average|avg|overall|total|all|final|ours?|this (?:repo\w*|work|project)")
_SPREAD_ROW = re.compile(r"count|min|max|\d\d%")
_VALUE_HEADER = re.compile(
    r"valu?e|valor|valeur|wert|varde|valore|result\w*|achieved|final|current|ours?|actual|measured|"
)
_WIDEST = 60


class Cell(NamedTuple):
    line: int
    text: str


Row = Sequence[Cell]


def read_table(rows: Sequence[Row], outer: Scope = OPEN) -> Iterator[Reading]:
    """The first row is the header, unless it holds results itself."""
    rows = [row[:_WIDEST] for row in rows if any(cell.text for cell in row)]
    if not rows:
        return
    header = [cell.text for cell in rows[0]]
    if len(header) == 2 and _number_in(header[1]):
        header = ["", ""]
    else:
        rows = rows[1:]
    if len(rows) > 1 and _is_second_header(rows[0], header):
        spread = [next((text for text in header[index::-1] if text), "") for index in range(len(header))]
        header = [f"{top} {cell.text}".strip() for top, cell in zip(spread, rows[0], strict=True)]
        rows = rows[1:]
    rows = _fill_down([row for row in rows if len(row) == len(header)])
    row_scopes = [_row_scope(header, row) for row in rows]
    repeated = Counter(row_scopes)
    for row, row_scope in zip(rows, row_scopes, strict=True):
        if repeated[row_scope] > 1 and not row_scope.condition:
            row_scope = replace(row_scope, condition="one of several rows with the same label")
        for title, cell in zip(header, row, strict=True):
            yield from _read_cell(header, row, title, cell, row_scope, outer)


def _is_second_header(row: Row, header: Sequence[str]) -> bool:
    named = [read_label(cell.text).scope for cell in row[1:] if cell.text]
    is_labels = len(named) > 1 and all(scope.metric or scope.split for scope in named)
    return len(row) == len(header) and is_labels and not any(_number_in(cell.text) for cell in row)


def _fill_down(rows: list[Row]) -> list[Row]:
    """An empty first cell repeats the one above it."""
    for index in range(1, len(rows)):
        row, above = rows[index], rows[index - 1][0]
        if not row[0].text and len(row) > 2 and row[1].text and not _number_in(row[1].text):
            rows[index] = [Cell(row[0].line, above.text), *row[1:]]
    return rows


def _number_in(text: str) -> Token | None:
    """The number that a cell holds, with nothing but a unit, a remark in brackets or an emoji beside it."""
    if len(text) > 80 or not any(character.isdigit() for character in text):
        return None
    tokens = [token for token in tokenize(text) if token.kind != "mark" or token.text in "(/-:=→"]
    if not tokens or tokens[0].quantity is None:
        return None
    rest = tokens[1:]
    has_unit = len(rest) == 1 and rest[0].kind == "word" and not tokens[0].quantity.is_whole
    return tokens[0] if not rest or has_unit or rest[0].text == "(" else None


def _plain(text: str) -> str:
    return " ".join(re.findall(r"[a-z0-9%]+", fold(text[:80]).lower()))


def _role(title: str) -> str | None:
    found = _ROLE.fullmatch(_plain(title))
    return found.lastgroup if found else None


def _row_scope(header: Sequence[str], row: Row) -> Scope:
    scope = OPEN
    is_report = any(_plain(title) == "support" for title in header)
    seen_result = False
    for column, (title, cell) in enumerate(zip(header, row, strict=True)):
        role, is_number = _role(title), _number_in(cell.text) is not None
        if is_number and (read_label(title).metrics or (scope.metric and role in (None, "model"))):
            seen_result = True
        elif not cell.text or (seen_result and not title) or read_label(title).scope.metric:
            continue
        elif role == "remark" or (seen_result and role is None):
            is_source = _plain(title) in ("source", "reference") or len(cell.text) < 30
            said = Scope(aside=asides.aside_in(cell.text), split=read_label(cell.text).scope.split)
            scope = scope.within(said if is_source else OPEN)
        elif is_number and role in (None, "model") and (column or not title) and not is_report:
            continue  # An index, a size or a time.
        else:
            role = "class" if is_report and column == 0 else role
            scope = _narrowed(scope, _label_scope(title, cell.text, role, is_number))
    return scope


def _narrowed(scope: Scope, more: Scope) -> Scope:
    if scope.model and more.model:
        return replace(scope.within(more), model=f"{scope.model} {more.model}")
    return scope.within(more)


def _label_scope(title: str, text: str, role: str | None, is_number: bool) -> Scope:
    label, plain = read_label(text), _plain(text)
    scope, name = label.scope, trimmed(text) or text
    if _SPREAD_ROW.fullmatch(plain):
        return Scope(aside=asides.DIFFERENCE)
    if scope.average or scope.iteration or (_SUMMARY_ROW.fullmatch(plain) and role != "class"):
        is_of_folds = _plain(title).startswith("fold") and not scope.iteration
        return replace(scope, split="cv") if is_of_folds else scope
    if label.metrics:
        metric = scope.metric or "other"
        return replace(scope, metric=metric, condition=scope.condition or label.unknown or None)
    if role == "class":
        return Scope(condition=name) if _SUMMARY_ROW.fullmatch(plain) else Scope(class_label=scope.class_label or name)
    if role == "iteration":
        return Scope(iteration=f"{_plain(title)} {name}", aside=scope.aside)
    if scope.model or scope.class_label or (scope.split and not label.unknown):
        return scope
    if role == "model" and not is_number:
        return replace(scope, model=name)
    return replace(scope, condition=f"{title} {name}".strip()[:80])


def _read_cell(
    header: Sequence[str], row: Row, title: str, cell: Cell, row_scope: Scope, outer: Scope
) -> Iterator[Reading]:
    number = _number_in(cell.text)
    column = read_label(title)
    labels = [other.text for other in row[:3] if other.text and not _number_in(other.text)][:2]
    if number is None or number.quantity is None:
        if any(character.isdigit() for character in cell.text) and cell is not row[0]:
            text = f"{title}: {cell.text}" if column.metrics and "/" in cell.text else cell.text
            for found in read_sentence(text, row_scope.within(outer).without_metric()):
                yield Reading(cell.line, f"{row[0].text}: {text}", found.statement, outer.sample)
        return
    scope = _cell_scope(header, title, row_scope, outer)
    if scope is None or scope.metric is None or not is_plausible(scope.metric, number.quantity):
        return
    remark = read_label(cell.text[number.end :])
    if remark.metrics:
        scope = replace(scope, metric=remark.scope.metric, metric_words=remark.scope.metric_words)
    scope = replace(remark.scope, percent=False).within(scope)
    text = f"{', '.join(part for part in [*labels, title] if part)}: {cell.text}"
    statement = state(number.quantity, cell.text[number.start : number.end], scope)
    yield Reading(cell.line, text, statement, outer.sample)


def _cell_scope(header: Sequence[str], title: str, row: Scope, outer: Scope) -> Scope | None:
    label = read_label(title)
    column = label.scope
    is_value = bool(_VALUE_HEADER.fullmatch(_plain(title).strip(" %"))) or (
        column.metric == "score" and not label.unknown
    )
    corner = read_label(header[0]).scope
    if column.metric == "score":
        if label.unknown or not (row.metric or outer.metric or row.model or row.split):
            return None
        if row.metric or outer.metric:
            column = replace(column, metric=None, metric_words=None)
    if label.metrics > 1 or (column.metric and row.metric and row.metric != column.metric):
        return None
    if column.metric:
        column = replace(column, condition=column.condition or label.unknown or None)
    elif row.metric:
        if _role(title) == "remark" or _plain(title) in ("support", "weight", "n", "count", "samples"):
            return None
        if not is_value and label.unknown and not column.model:
            column = replace(column, condition=trimmed(title))
        elif _number_in(title) or (not is_value and not (column.model or column.split or column.average)):
            column = replace(column, condition=None if column.class_label or "mean" in title.lower() else title)
    else:
        is_named = (column.model or column.split) and not label.unknown
        if not (is_named or is_value) or not (row.model or row.split or column.model):
            return None
        if row.condition and not row.model:
            return None  # A table of settings or sizes, under a heading that happens to name a metric.
        outer = corner.within(outer) if corner.metric else outer
        return column.within(row).within(outer)
    if column.split and row.split and column.split != row.split:
        return column.within(replace(row, condition=row.condition or row.split)).within(outer.without_metric())
    shared = Scope(split=corner.split if not row.split else None, percent=corner.percent and bool(row.metric))
    return column.within(row).within(shared).within(outer.without_metric())
