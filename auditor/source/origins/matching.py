"""Finds which values of a program's output can have become one number of a printed or saved line."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from auditor.records.claims import MetricStatement
from auditor.source.origins import naming
from auditor.source.origins.output import Entry, Output
from auditor.source.origins.values import Const, Table, Value, options, string

_TOKEN = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]?\d+)?|\.\d+|[^\W\d_]+|\S")
_ESCAPE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_MOST_TOKENS = 200
_LONGEST_BANNER = 3  # Lines.
_SPLITS = ("split", "bare_split")


class Candidate(NamedTuple):
    value: Value
    context: tuple[str, ...] = ()  # The keys that lead to it.
    in_string: bool = False


class _Cell(NamedTuple):
    """One token of a constant string, or (without a token) a formatted value."""

    token: str | None
    value: Value


class Line:
    """A line of output and the number in it that is in question."""

    def __init__(self, text: str, statement: MetricStatement) -> None:
        self.text, self.statement = _ESCAPE.sub("", text[:4000]), statement
        matches = list(_TOKEN.finditer(self.text))[:_MOST_TOKENS]
        self.tokens = [match[0] for match in matches]
        self._digits = next((token for token in _TOKEN.findall(statement.written) if token[-1].isdigit()), "")
        self._before = {
            index: self.text[: match.start()] for index, match in enumerate(matches) if match[0] == self._digits
        }
        labelled = [at for at, before in self._before.items() if self._is_labelled(naming.terms(before))]
        self.positions = labelled or list(self._before)

    @property
    def lead_in(self) -> str:
        """The words between the previous number and this one."""
        return re.split(r"\d\.\d+", self._before[self.positions[0]])[-1]

    @property
    def scale(self) -> float:
        """100 when the number is written as a percentage."""
        shown = abs(_amount(self._digits) or 0)
        return 100 if self.statement.value and 50 < shown / abs(self.statement.value) < 200 else 1

    def candidates(self, outputs: Sequence[Output], *, anchored: bool) -> list[list[Candidate]]:
        """For each place in the line where the number may stand, the values that can stand there."""
        templates = [cells for output in outputs for cells in _lines(output.parts)]
        worded = [cells for cells in templates if any(cell.token and cell.token.isalpha() for cell in cells)]
        entries = [entry for output in outputs for entry in output.entries]
        return [
            self._aligned(worded if anchored else templates, position, loose=False)
            or self._keyed(entries, position)
            # A logger adds a prefix, and several calls may write one line.
            or self._aligned(worded, position, loose=True)
            for position in self.positions
        ]

    def _is_labelled(self, metrics: Sequence[str]) -> bool:
        specific = [metric for metric in metrics if metric != "score"] or metrics
        return bool(specific) and specific[-1] == self.statement.metric

    def _aligned(self, templates: list[list[_Cell]], position: int, *, loose: bool) -> list[Candidate]:
        found = []
        for cells in templates:
            before = _reachable(cells, self.tokens[:position], loose)
            after = _reachable(cells[::-1], self.tokens[:position:-1], loose)[::-1]
            for index, (token, value) in enumerate(cells):
                if not (before[index] and after[index + 1]):
                    continue
                if token is None and not isinstance(value, Table):
                    found.append(Candidate(value))
                elif token == self._digits and isinstance(value, Const) and self._is_result(value, position):
                    sign = -1 if self.statement.value < 0 else 1
                    found.append(Candidate(replace(value, value=sign * (_amount(self._digits) or 0)), in_string=True))
        return found

    def _is_result(self, source: Const, position: int) -> bool:
        """A long string is a document or a program, unless it has the shape of a list of results."""
        is_long = str(source.value).count("\n") > _LONGEST_BANNER
        return not is_long or bool(re.search(r"[:=|]\s*$", self._before[position][-80:]))

    def _keyed(self, entries: list[Entry], position: int) -> list[Candidate]:
        found = [entry for entry in entries if self._names_metric(entry) and string(entry.value) is None]
        before, statement = self._before[position], self.statement
        key = re.search(r"""([\w -]{1,80})["']?\s*[:=]\s*["']?(?:np\.float\d+\()?-?$""", before[-200:])
        if key and naming.metric_in(key[1]):
            found = [entry for entry in found if naming.words(entry.keys[-1]) <= naming.words(key[1])]
            found = _narrowed(found, lambda entry: naming.words(entry.keys[-1]) == naming.words(key[1]))
        if statement.split:
            found = _narrowed(found, lambda entry: statement.split in _splits(entry))
        said = naming.words(self.text) | naming.words(statement.model or "") | naming.words(statement.condition or "")
        overlaps = [len(naming.words(" ".join((*entry.keys[:-1], *entry.row))) & said) for entry in found]
        return [
            Candidate(entry.value, (*entry.keys, *entry.row))
            for entry, overlap in zip(found, overlaps, strict=True)
            if overlap == max(overlaps)
        ]

    def _names_metric(self, entry: Entry) -> bool:
        metrics = [metric for key in entry.keys for metric in naming.terms(key)]
        if not set(metrics) - {"score"}:
            metrics += [metric for label in entry.row for metric in naming.terms(label)]
        return self._is_labelled(metrics)


def _splits(entry: Entry) -> list[str]:
    return [split for key in (*entry.keys, *entry.row) for split in naming.terms(key, _SPLITS)]


def _narrowed(entries: list[Entry], keep: Callable[[Entry], bool]) -> list[Entry]:
    return list(filter(keep, entries)) or entries


def _amount(token: str) -> float | None:
    try:
        return float(token.replace(",", ""))
    except ValueError:
        return None


def _lines(parts: Sequence[Value]) -> Iterator[list[_Cell]]:
    cells: list[_Cell] = []
    for part in parts:
        text = string(part)
        if text is None or not isinstance(part, Const):
            cells.append(_Cell(None, part))
            continue
        for index, line in enumerate(_ESCAPE.sub("", text[:20_000]).split("\n")):
            if index:
                yield cells[:_MOST_TOKENS]
                cells = []
            cells += [_Cell(token, part) for token in _TOKEN.findall(line)]
    yield cells[:_MOST_TOKENS]


def _reachable(cells: Sequence[_Cell], tokens: Sequence[str], loose: bool) -> list[bool]:
    """For each count of leading cells, whether they can spell `tokens` (if `loose`, the end of them)."""
    ends = set(range(len(tokens) + 1)) if loose else {0}
    spelled = [len(tokens) in ends]
    for token, value in cells:
        if token is not None:
            ends = {end + 1 for end in ends if end < len(tokens) and tokens[end] == token}
        elif ends:
            may_be_empty = any(string(option) == "" for option in options(value))
            ends = set(range(min(ends) + (not may_be_empty), len(tokens) + 1))
        spelled.append(len(tokens) in ends)
    # A minus sign belongs to the formatted value that follows it.
    if tokens and tokens[-1] == "-":
        return [a or b for a, b in zip(spelled, _reachable(cells, tokens[:-1], loose), strict=True)]
    return spelled
