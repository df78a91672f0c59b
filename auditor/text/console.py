"""Reads the results in what a program printed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from auditor.records.claims import MetricStatement
from auditor.text import attribution
from auditor.text.labels import read_label, read_lead_in
from auditor.text.layout import Line, is_rule, table_at
from auditor.text.numbers import Quantity
from auditor.text.scope import OPEN, Reading, TextScope, state
from auditor.text.sentences import read_sentence
from auditor.text.tables import read_table

_ESCAPE = re.compile(r"\x1b\[[0-9;?]{0,20}[A-Za-z]|\x08")
_LOG_PREFIX = re.compile(
    r"^\[?\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:[.,]\d{1,6})?\]?[ |:-]{0,3}"
    r"|(?:[\w.]{1,40} - )?\[?\b(?:INFO|DEBUG)\b\]?(?::[\w.]{1,40}:| - [\w.]{1,40} -)?[ |:-]{0,6}"
)
_WRAPPED = re.compile(r"\b(?:(?:np|numpy)\.float\d{0,3}|tensor|array)\(([-+\d.e]{1,30})(?:, [^()]{1,60})?\)")
_REPORT_HEADER = re.compile(r"precision\s+recall\s+f1-score\s+support\s*$", re.I)
_REPORT_VALUE = re.compile(r"[01][.,]\d{1,8}")
_LONE_NUMBER = re.compile(r"\s{0,40}-?\d{1,20}(?:\.\d{1,20})?(?:e-?\d{1,2})? ?%?\s{0,40}")
_BANNER = re.compile(r"\s{0,40}(?:[=#*~-]{2,}|\[[^\]]{1,60}\]\s*$|#)")
_NESTED = re.compile(r"""["']([^"']{1,60})["']: ?\{([^{}]{1,1000})\}""")
_DETAIL = re.compile(r"report|matrix", re.I)
_DIGIT = re.compile(r"\d")
_DECIMAL = re.compile(r"\d\.\d")


def read_output(text: str) -> list[tuple[int, MetricStatement]]:
    """Every labelled metric that we could recompute, with its line, counted from 1."""
    lines = list(enumerate(text.split("\n"), 1))
    return [(found.line, found.statement) for found in read_printed(lines) if found.statement.is_known]


def read_printed(lines: Sequence[Line], outer: TextScope = OPEN) -> Iterator[Reading]:
    lines = [(number, _clean(text)) for number, text in lines]
    section = _Section(outer)
    index = 0
    while index < len(lines):
        number, text = lines[index]
        if not text.strip() or is_rule(text):
            if not text.strip():
                section.end_block()
            index += 1
            continue
        if header := _REPORT_HEADER.search(text):
            section.introduce(text[: header.start()])
            index, readings = _report(lines, index + 1, section.scope)
        elif table := table_at(lines, index):
            index, readings = table[0], list(read_table(table[1], section.scope))
        else:
            index += 1
            has_value_below = index < len(lines) and _LONE_NUMBER.fullmatch(lines[index][1])
            if has_value_below and read_label(text).metrics and not read_sentence(text):
                number, text = lines[index][0], f"{text.rstrip(' :=')}: {lines[index][1].strip()}"
                index += 1
            readings = _read_line(number, text.strip(), section.scope)
            if not readings:
                section.introduce(text)
        section.has_results = section.has_results or bool(readings)
        yield from readings


class _Section:
    """What the header lines so far say of the figures that follow them."""

    def __init__(self, outer: TextScope) -> None:
        self._outer = outer
        self._banner = OPEN  # From "=== Random Forest ===": holds until the next such line.
        self._title = OPEN  # From "Test set:": holds to the end of its block.
        self._announced: set[str] = set()
        self._above = ("", "")  # The words of the last banner, and of the last line of text after it.
        self.has_results = False

    @property
    def scope(self) -> TextScope:
        heading = TextScope(heading=" ".join(self._above).strip() or None)
        return heading.within(self._title).within(self._banner).within(self._outer)

    def end_block(self) -> None:
        if self.has_results:
            self._title = TextScope(model=self._title.model)
            self._above = (self._above[0], "")

    def introduce(self, text: str) -> None:
        text = text.strip()
        if not any(character.isalpha() for character in text) or len(text) > 120:
            return
        is_banner = bool(_BANNER.match(text))
        said = _header_scope(text, is_banner)
        if read_label(text).unknown and not (_DETAIL.search(text) and self._above[1]):
            self._above = (text, "") if is_banner else (self._above[0], text)
        elif is_banner and self.has_results:
            self._above = ("", "")
        if self.has_results:
            self._announced.clear()
        if said.model:
            # "Training SVM..." and "Training k-NN..." with no figure between say nothing of what follows.
            self._announced.add(said.model)
            if len(self._announced) > 1 and not is_banner and ":" not in text:
                said = replace(said, model=None)
            self._banner, self._title = (said, OPEN) if is_banner else (replace(self._banner, model=None), said)
        elif is_banner or text.endswith(":") or said.iteration or said.split:
            is_same_block = not self.has_results or _DETAIL.search(text)
            model = self.scope.model if is_same_block or said.split else None
            if is_banner:
                self._banner, self._title = replace(said, model=model), OPEN
            else:
                self._title = said.within(self._title.without_metric() if is_same_block else TextScope(model=model))
        else:
            if self.has_results and not _DIGIT.search(text) and not _DETAIL.search(text):
                self._title = OPEN  # It may be the name of a model that we do not know.
            return
        # A step with a figure of its own is a line of a log, and no title of the blocks after it.
        self.has_results = bool(said.iteration and _DECIMAL.search(text))


def _header_scope(text: str, is_banner: bool) -> TextScope:
    said, label = read_lead_in(text), read_label(text)
    if not is_banner and not text.endswith(":"):
        # "Test set: 114 rows" and "Running cross-validation..." are not titles.
        is_title = not _DIGIT.search(text) and not label.unknown and not text.endswith(("...", "…"))
        return said if is_title else TextScope(model=said.model, iteration=said.iteration)
    if is_banner and not label.unknown and label.scope.split != "train":
        said = replace(said, split=label.scope.split)
    return replace(said, aside=attribution.aside_in(text))


def _clean(text: str) -> str:
    text = text.rstrip("\r").rpartition("\r")[2]  # A progress bar redraws its line.
    return _WRAPPED.sub(r"\1", _LOG_PREFIX.sub("", _ESCAPE.sub("", text), count=2)).rstrip()


def _read_line(number: int, text: str, scope: TextScope) -> list[Reading]:
    if not _DIGIT.search(text):
        return []
    parts = [(text, scope)]
    if nested := _NESTED.findall(text):
        parts = [(inner, key_scope(key).within(scope)) for key, inner in nested]
        parts.append((_NESTED.sub("", text), scope))
    return [
        Reading(number, text, found.statement, scope.sample)
        for part, part_scope in parts
        for found in read_sentence(part, part_scope)
    ]


def key_scope(key: str) -> TextScope:
    """What the key of a nested mapping says of the figures in it."""
    label = read_label(key)
    if key.isdigit():
        return TextScope(class_label=key)
    is_understood = label.scope.model or not label.unknown
    return label.scope if is_understood else replace(label.scope, condition=key[:80])


def _report(lines: Sequence[Line], index: int, scope: TextScope) -> tuple[int, list[Reading]]:
    """The rows of scikit-learn's classification report, which is often pasted without its alignment."""
    readings: list[Reading] = []
    scope = replace(scope.without_metric(), average=None, class_label=None)
    while index < len(lines) and (row := _report_row(lines[index][1].split(), scope)) is not None:
        readings += [
            Reading(lines[index][0], f"{title}: {digits}", state(Quantity(digits), digits, own), scope.sample)
            for title, digits, own in row
        ]
        index += 1
    return index, readings


def _report_row(parts: Sequence[str], scope: TextScope) -> list[tuple[str, str, TextScope]] | None:
    name, values = " ".join(parts[:-4]), parts[-4:-1]
    if not parts or name == "samples avg":
        return []
    if len(parts) == 3 and parts[0].lower() == "accuracy" and _REPORT_VALUE.fullmatch(parts[1]):
        return [("accuracy", parts[1], replace(scope, metric="accuracy"))]
    if not name or not all(map(_REPORT_VALUE.fullmatch, values)):
        return None
    average = "weighted" if name == "avg / total" else read_label(name).scope.average
    row = replace(scope, average=average, class_label=None if average else name)
    metrics = zip(("precision", "recall", "f1"), values, strict=True)
    return [(f"{name} {metric}", digits, replace(row, metric=metric)) for metric, digits in metrics]
