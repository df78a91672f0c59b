"""Reads a table of results, whichever way round it is laid out."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, product, takewhile
from typing import NamedTuple

from auditor.records.claims import SAME_LABEL
from auditor.text import attribution
from auditor.text.labels import has_spread, is_about_results, names_no_result, read_label, trimmed, without_spread
from auditor.text.model_names import model_families
from auditor.text.scope import OPEN, Reading, TextScope, is_plausible, state
from auditor.text.sentences import read_sentence
from auditor.text.tokens import Token, tokenize
from auditor.text.unlabelled import NO_METRIC, stray_numbers
from auditor.text.vocabulary import OTHER, SET_NOUNS
from auditor.text.words import fold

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
_OURS = re.compile(r"\b(?:ours?|this (?:repo\w*|work|project|implementation))\b", re.I)
_REACHED = re.compile(r"achieved|actual|measured|current|results?")
_CITED = "it stands beside a citation, and may be the cited work's result"
_SPREAD_ROW = re.compile(r"count|min|max|\d\d%")
_TRUTH = re.compile(r"\b(?:true|truth|actual|real|observed|measured|y test)\b")
_ESTIMATE = re.compile(r"\b(?:pred|predict(?:ed|ions?)|estimated?|forecast|y ?hat)\b")
_VALUE_HEADER = re.compile(
    r"valu?e|valor|valeur|wert|varde|valore|result\w*|achieved|final|current|ours?|actual|measured|"
)


class TableCell(NamedTuple):
    line: int
    text: str


Row = Sequence[TableCell]


def read_table(rows: Sequence[Row], outer: TextScope = OPEN, *, heading: str | None = None) -> Iterator[Reading]:
    """The first row is the header, unless it holds results itself.

    A document's table has a `heading`, and may give results under names that we do not know.
    """
    rows = _plain_harness_table([row for row in rows if any(cell.text for cell in row)])
    if not rows:
        return
    header = [cell.text for cell in rows[0]]
    if len(header) == 2 and _number_in(header[1]):
        header = ["", ""]
    else:
        rows = rows[1:]
    if len(rows) > 1 and _is_second_header(rows[0], header):
        spread: Iterator[str] = accumulate(header, lambda earlier, text: text or earlier)
        header = [f"{top} {cell.text}".strip() for top, cell in zip(spread, rows[0], strict=True)]
        rows = rows[1:]
    header, rows = _without_spreads(header, _fill_down(rows))
    row_scopes = [_row_scope(header, row) for row in rows]
    repeated = Counter(row_scopes)
    unnamed = set() if heading is None else _columns_of_results(header, rows, row_scopes, outer, heading)
    # Where rows name the metrics, a row that names none of ours is a measure too, and a column is a run.
    is_turned = any(scope.metric for scope in row_scopes) and not any(read_label(title).metrics for title in header)
    names_ours = any(map(_OURS.search, [*header, *(row[0].text for row in rows)]))
    for row, row_scope in zip(rows, row_scopes, strict=True):
        if repeated[row_scope] > 1 and not row_scope.condition:
            row_scope = replace(row_scope, condition=SAME_LABEL)
        if len(row) != len(header):
            row_scope = replace(row_scope, unclear="its row and the table's header differ in their number of cells")
        is_cited = any(attribution.cites(cell.text) for cell in row)
        for column, (title, cell) in enumerate(zip(header, row, strict=False)):
            around = outer
            if _OURS.search(f"{row[0].text} {title}"):  # Whatever its heading says of the others.
                around = replace(outer, aside=attribution.aside_in("ours", outer.aside), unclear=None)
            elif outer.aside == attribution.TARGET and _REACHED.fullmatch(_plain(title)):
                around = replace(outer, aside=None)
            elif is_cited or attribution.cites(title):
                around = TextScope(aside=attribution.OTHERS if names_ours else None, unclear=_CITED).within(outer)
            yield from _read_cell(header, row, title, cell, row_scope, around, column in unnamed, is_turned)


def _plain_harness_table(rows: list[Row]) -> list[Row]:
    """lm-evaluation-harness puts a version, a count of shots and an error beside each value, at times untitled."""
    marks = {(row[5].text, row[7].text) if len(row) == 9 else None for row in rows[1:]}
    if not marks - {("", "")} or not marks <= set(product(("↑", "↓", ""), ("±", ""))):
        return rows
    plain: list[Row] = [[TableCell(rows[0][0].line, title) for title in ("Task", "Metric", "Value")]]
    for task, _, way, _, metric, _, value, _, _ in rows[1:]:
        name = task.text.removeprefix("- ") or plain[-1][0].text
        title = metric.text if way.text == "none" else f"{metric.text} {way.text}"
        plain.append([task._replace(text=name), metric._replace(text=title), value])
    return plain


def _columns_of_results(
    header: Sequence[str], rows: Sequence[Row], scopes: Sequence[TextScope], outer: TextScope, heading: str
) -> set[int]:
    """Those in which a decimal is a result, whatever it is called.

    Settings stand before the first metric, and are not written to the same digits as it is.
    """
    if _lists_predictions(header):
        return set()
    titles = [read_label(title).scope for title in header]
    first = next((column for column, title in enumerate(titles) if title.metric), 0)
    names_models = any(model_families(scope.model or "") for scope in (*titles, *scopes))
    names_models = names_models or (bool(header[0]) and _role(header[0]) == "model" and "name" not in header[0].lower())
    names_metrics = any(scope.metric for scope in (*titles, *scopes))
    is_announced = outer.metric or is_about_results(heading)
    is_of_models = names_models and (is_announced or not names_no_result(heading))
    if not (names_metrics or is_of_models or (is_announced and not _lists_no_results(header[0]))):
        return set()
    return {
        column
        for column in range(1, len(header))
        if column >= first or _forms(rows, column) == _forms(rows, first)
        if _role(header[column]) in (None, "model") and (titles[column].model or not names_no_result(header[column]))
    }


def _forms(rows: Sequence[Row], column: int) -> list[str]:
    """How each row writes its number: "0.000" or "00.0%"."""
    numbers = (_number_in(row[column].text) if column < len(row) else None for row in rows)
    quantities = (number and number.quantity for number in numbers)
    return [re.sub(r"\d", "0", each.digits) + "%" * each.percent if each else "" for each in quantities]


def _lists_predictions(header: Sequence[str]) -> bool:
    """With the truth in one column and an estimate in another, a row is one example."""
    titles = [_plain(title) for title in header]
    return any(map(_ESTIMATE.search, titles)) and any(_TRUTH.search(t) and not _ESTIMATE.search(t) for t in titles)


def _lists_no_results(corner: str) -> bool:
    """Rows of settings or features are none; rows of data sets or splits may be."""
    return names_no_result(corner) and _plain(corner).replace(" ", "") not in SET_NOUNS


def _is_second_header(row: Row, header: Sequence[str]) -> bool:
    named = [read_label(cell.text).scope for cell in row[1:] if cell.text]
    is_labels = len(named) > 1 and all(scope.metric or scope.split for scope in named)
    return len(row) == len(header) and is_labels and not any(_number_in(cell.text) for cell in row)


def _fill_down(rows: list[Row]) -> list[Row]:
    """An empty first cell repeats the one above it."""
    for index in range(1, len(rows)):
        row, above = rows[index], rows[index - 1][0]
        if not row[0].text and len(row) > 2 and row[1].text and not _number_in(row[1].text):
            rows[index] = [TableCell(row[0].line, above.text), *row[1:]]
    return rows


def _without_spreads(header: list[str], rows: list[Row]) -> tuple[list[str], list[Row]]:
    """Under "Accuracy (sd)", the "0.82" of "0.82 (0.02)" is an accuracy and no deviation."""
    spread = [{column for column, cell in enumerate(row) if has_spread(tokenize(cell.text[:80]), 0)} for row in rows]
    columns = set[int]().union(*spread)
    return [without_spread(title) if column in columns else title for column, title in enumerate(header)], [
        [row[0]._replace(text=without_spread(row[0].text)), *row[1:]] if found - {0} else row
        for row, found in zip(rows, spread, strict=True)
    ]


def _number_in(text: str) -> Token | None:
    """The number that a cell holds, with nothing but a unit, a remark in brackets or an emoji beside it."""
    text = text[:80]  # What stands further on is part of the remark.
    if not any(character.isdigit() for character in text):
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


def _row_scope(header: Sequence[str], row: Row) -> TextScope:
    scope = OPEN
    is_report = "support" in map(_plain, header) and any(read_label(title).metrics for title in header)
    seen_result = False
    for column, (title, cell) in enumerate(zip(header, row, strict=False)):
        role, is_number = _role(title), _number_in(cell.text) is not None
        if is_number and (read_label(title).metrics or (scope.metric and role in (None, "model"))):
            seen_result = True
        elif not cell.text or (seen_result and not title) or read_label(title).scope.metric:
            continue
        elif role == "remark" or (seen_result and role is None):
            is_source = _plain(title) in ("source", "reference") or len(cell.text) < 30
            aside = attribution.aside_in(cell.text)  # "May underfit" is said of the model, and not of its numbers.
            said = TextScope(
                aside=None if aside == attribution.HYPOTHETICAL else aside, split=read_label(cell.text).scope.split
            )
            scope = scope.within(said if is_source else OPEN)
        elif is_number and role in (None, "model") and (column or not title) and not is_report:
            continue  # An index, a size or a time.
        else:
            role = "class" if is_report and column == 0 else role
            scope = _narrowed(scope, _label_scope(title, cell.text, role, is_number))
    return scope


def _narrowed(scope: TextScope, more: TextScope) -> TextScope:
    if scope.model and more.model:
        return replace(scope.within(more), model=f"{scope.model} {more.model}")
    return scope.within(more)


def _label_scope(title: str, text: str, role: str | None, is_number: bool) -> TextScope:
    label, plain = read_label(text), _plain(text)
    scope, name = label.scope, trimmed(text) or text
    if _SPREAD_ROW.fullmatch(plain):
        return TextScope(aside=attribution.DIFFERENCE)
    if scope.average or scope.iteration or (_SUMMARY_ROW.fullmatch(plain) and role != "class"):
        is_of_folds = _plain(title).startswith("fold") and not scope.iteration
        return replace(scope, split="cv") if is_of_folds else scope
    if label.metrics:
        metric = scope.metric or "other"
        return replace(scope, metric=metric, condition=scope.condition or label.unknown or None)
    if role == "class":
        return (
            TextScope(condition=name)
            if _SUMMARY_ROW.fullmatch(plain)
            else TextScope(class_label=scope.class_label or name)
        )
    if role == "iteration":
        return TextScope(iteration=f"{_plain(title)} {name}", aside=scope.aside)
    if scope.model or scope.class_label or (scope.split and not label.unknown):
        return scope
    if role == "model" and not is_number:
        return replace(scope, model=name)
    return replace(scope, condition=f"{title} {name}".strip()[:80])


def _read_cell(
    header: Sequence[str],
    row: Row,
    title: str,
    cell: TableCell,
    row_scope: TextScope,
    outer: TextScope,
    is_result: bool,
    is_turned: bool,
) -> Iterator[Reading]:
    number = _number_in(cell.text)
    column = read_label(title)
    labels = [other.text for other in row[:3] if other.text and not _number_in(other.text)][:2]
    if number is None or number.quantity is None:
        if any(character.isdigit() for character in cell.text) and cell is not row[0]:
            has_own_metric = read_label(cell.text).metrics
            text = f"{title}: {cell.text}" if column.metrics and not has_own_metric else cell.text
            around = row_scope.within(outer)
            paired = read_sentence(text, around.without_metric())
            may_hold_results = is_result or model_families(cell.text)
            for found in [*paired, *(stray_numbers(text, around, paired) if may_hold_results else ())]:
                yield Reading(cell.line, f"{row[0].text}: {text}", found.statement, outer.sample)
        return
    if number.quantity.is_whole and not column.metrics and names_no_result(title):
        return  # A count beside the results.
    scope = _cell_scope(header, title, row_scope, outer)
    remark = read_label(cell.text[number.end :])
    if scope is None or scope.metric is None:
        is_by_row = row_scope.model or column.scope.model or not names_no_result(row[0].text)
        if not is_result or not is_by_row or number.quantity.is_whole or _has_unit(cell.text[number.end :]):
            return
        is_captioned = outer.metric and is_plausible(outer.metric, number.quantity)
        outer = outer if is_captioned else outer.without_metric()
        if is_turned and len(header) > 2 and not (row_scope.model or outer.metric):
            named = replace(row_scope, metric=OTHER, metric_words=trimmed(row[0].text), condition=None)
            scope = _cell_scope(header, title, replace(named, unclear=row_scope.unclear or NO_METRIC), outer)
            if scope is None:
                return
        else:
            scope = _unnamed_scope(row[0].text, title, row_scope, outer, is_alone=len(header) == 2)
    if not is_plausible(scope.metric or OTHER, number.quantity):
        return
    if remark.metrics:
        scope = replace(scope, metric=remark.scope.metric, metric_words=remark.scope.metric_words)
    scope = replace(remark.scope, percent=False, label=f"{_row_label(header, row)} {title}").within(scope)
    text = f"{', '.join(part for part in [*labels, title] if part)}: {cell.text}"
    statement = state(number.quantity, cell.text[number.start : number.end], scope)
    yield Reading(cell.line, text, statement, outer.sample)


def _row_label(header: Sequence[str], row: Row) -> str:
    """The cells before its first result: names, and settings with their titles."""
    if read_label(row[0].text).metrics:
        return row[0].text
    named = takewhile(lambda pair: not read_label(pair[0]).metrics, zip(header, row, strict=False))
    cells = [(title, cell.text, _number_in(cell.text)) for title, cell in named]
    return " ".join(
        f"{title} {text}" if number else text for title, text, number in cells if not number or names_no_result(title)
    )


def _has_unit(rest: str) -> bool:
    """ "0.13 s" is a time and "1.2M" a size, unless a metric's name says otherwise."""
    return rest.strip()[:1].isalpha()


def _unnamed_scope(label: str, title: str, row: TextScope, outer: TextScope, *, is_alone: bool) -> TextScope:
    """For a column that is a data set under a caption's metric, or else a measure that we do not know."""
    column = read_label(title)
    scope = replace(column.scope, metric=None, metric_words=None).within(row)
    is_named_by_row = is_alone and not (row.model or column.scope.model)
    if outer.metric and not is_named_by_row:
        return replace(scope, condition=scope.condition or column.unknown or None).within(outer)
    name = trimmed(label if is_named_by_row or column.scope.model else title)
    return replace(scope, metric=OTHER, metric_words=name, unclear=NO_METRIC).within(outer.without_metric())


def _cell_scope(header: Sequence[str], title: str, row: TextScope, outer: TextScope) -> TextScope | None:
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
    shared = TextScope(split=corner.split if not row.split else None, percent=corner.percent and bool(row.metric))
    return column.within(row).within(shared).within(outer.without_metric())
