"""Cuts a document into sentences, tables and code, each with what its surroundings say of it."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile
from typing import Literal

from auditor.text import attribution
from auditor.text.blocks import Block, read_blocks
from auditor.text.labels import names_its_model, one_model, read_label, read_lead_in, same_model
from auditor.text.layout import Line, is_rule, table_at
from auditor.text.markup import html_tables, plain
from auditor.text.numbers import uses_decimal_commas
from auditor.text.ownership import is_praise
from auditor.text.scope import OPEN, TextScope
from auditor.text.sentences import read_sentence
from auditor.text.tables import Row, TableCell
from auditor.text.tokens import tokenize

_SENTENCE_END = re.compile(
    r"(?<!\bal)(?<!\bvs)(?<!\be\.g)(?<!\bi\.e)(?<![aA]pprox)(?<!\bca)(?<!\b[aA]dj)(?<!\b[aA]vg)(?<!\b[aA]cc)"
    r"(?<!\b[vV]al)(?<!\b[sS]td)(?<!\bRs)(?<!\.)[.!?][)\"”]?\s+(?=[^\s=:(])"
)
_LABELLED = re.compile(r"[^:=.,]{1,45}[:=]")
_BULLET = re.compile(r"[^\w\s(\"'$~±<>≈=%.,-]")
_PRONOUN = re.compile(r"(?:it|its|that|this (?:figure|result|number)|he|she)\b", re.I)
_CAPTION = re.compile(r"\W{0,4}(?:table|tab\.|tabla|tableau|tabelle) ?\w{0,4}\b", re.I)
_REPORT = re.compile(r"precision\s+recall\s+f1-score\s+support", re.I)


@dataclass(frozen=True)
class Sentence:
    text: str
    starts: Sequence[tuple[int, int]]  # Where each of its lines begins: offset and line number.
    scope: TextScope
    headings: str = ""
    lead_in: str = ""  # The line that introduces the list that it is in.
    title: str = ""  # The document's.

    def line_at(self, offset: int) -> int:
        return self.starts[max(bisect_right(self.starts, offset, key=lambda start: start[0]) - 1, 0)][1]


@dataclass(frozen=True)
class DocumentTable:
    rows: Sequence[Row]
    scope: TextScope
    headings: str = ""


@dataclass(frozen=True)
class Listing:
    lines: Sequence[Line]
    scope: TextScope
    headings: str = ""
    lead_in: str = ""
    language: str = ""


Passage = Sentence | DocumentTable | Listing


def read_passages(text: str) -> list[Passage]:
    outline = _Outline(TextScope(decimal_commas=uses_decimal_commas(text)))
    passages = [passage for block in read_blocks(text) for passage in outline.read(block)]
    return [
        _captioned(passage, passages[max(index - 2, 0) : index], passages[index + 1 : index + 3])
        if isinstance(passage, DocumentTable) and not passage.scope.metric
        else passage
        for index, passage in enumerate(passages)
    ]


def _captioned(table: DocumentTable, above: Sequence[Passage], below: Sequence[Passage]) -> DocumentTable:
    """With the metric of the "Table 1: ..." below it, or else of the sentence above it."""

    def texts(passages: Iterable[Passage]) -> list[str]:
        own = takewhile(lambda each: isinstance(each, Sentence) and each.headings == table.headings, passages)
        return [each.text for each in own if isinstance(each, Sentence)]

    before, after = texts(reversed(above)), texts(below)
    has_own_above = any(map(_CAPTION.match, before))
    captions = after if after and _CAPTION.match(after[0]) and not has_own_above else before[:1]
    for caption in captions:
        said = read_lead_in(caption)
        if said.metric and not read_sentence(caption):
            pairs = pairwise(tokenize(caption))
            attached = (one.text for one, two in pairs if (one.kind, two.kind) == ("bare_split", "metric"))
            split = said.split or next(attached, None)
            named = TextScope(metric=said.metric, metric_words=said.metric_words, percent=said.percent, split=split)
            return replace(table, scope=named.within(table.scope))
    return table


class _Outline:
    """Follows the headings and the introducing lines that are in force."""

    def __init__(self, base: TextScope) -> None:
        self._base = base
        self._headings: list[tuple[int, str, TextScope]] = []
        self._lead_ins: dict[int, tuple[str, TextScope]] = {}  # By the depth of the list that they stand in.
        self._title: str | None = None
        self._depth = 0
        self._last: Literal["lead-in", "result", "other"] = "other"  # What the previous sentence was.

    def read(self, block: Block) -> Iterator[Passage]:
        if block.kind == "heading":
            yield self._enter(block)
            return
        self._leave_items(block)
        is_markup = block.language == "indented" and block.lines[0][1].lstrip().startswith("<")
        if block.kind == "rule":
            self._lead_ins.clear()
        elif block.kind == "code" and not is_markup:
            yield Listing(block.lines, self._scope(), self._titles(), self._lead_in(), block.language)
        elif block.kind == "html_table":
            for caption, rows in html_tables(block.lines):
                yield DocumentTable(rows, _introduction(caption).within(self._scope()), self._titles())
        else:
            yield from self._read_lines(block)
            return
        self._lead_ins.pop(block.depth, None)

    def _enter(self, block: Block) -> Sentence:
        number, text = block.lines[0][0], plain(block.lines[0][1]).strip()
        self._headings = [heading for heading in self._headings if heading[0] < block.depth]
        self._lead_ins.clear()
        sentence = Sentence(text, [(0, number)], self._scope(), self._titles())
        # The title names the project, whatever models and splits the document goes on to report.
        is_title = self._title is None and block.depth == 1
        self._title = text if self._title is None else self._title
        scope = OPEN if is_title else _set_aside(read_lead_in(text), text, attribution.aside_of_heading(text))
        self._headings.append((block.depth, "" if is_title else text, scope))
        return sentence

    def _leave_items(self, block: Block) -> None:
        for level, (text, scope) in list(self._lead_ins.items()):
            # "- Model: SVM" and "- Test set:" also speak for the items next to them, if they have none below.
            is_for_siblings = self._depth == level and (text.endswith(":") or (scope.model and ":" in text))
            is_left = level == block.depth and block.kind == "item" and not is_for_siblings
            is_list_over = level == block.depth < self._depth and block.kind != "item"
            if level > block.depth or is_left or is_list_over:
                del self._lead_ins[level]
        self._depth = block.depth

    def _scope(self) -> TextScope:
        scope = self._base
        for _, _, heading in self._headings:
            scope = heading.within(scope.without_metric())
        for _, (_, lead_in) in sorted(self._lead_ins.items()):
            scope = lead_in.within(scope)
        return replace(scope, heading=f"{self._titles()} {self._lead_in()}".strip() or None)

    def _titles(self) -> str:
        return " / ".join(text for _, text, _ in self._headings if text)

    def _lead_in(self) -> str:
        return " ".join(text for _, (text, _) in sorted(self._lead_ins.items()))

    def _read_lines(self, block: Block) -> Iterator[Passage]:
        lines = [(number, plain(text)) for number, text in block.lines]
        breaks = {number for number, text in block.lines if text.endswith(("  ", "\\", ">"))}
        index = start = 0
        while index < len(lines):
            is_listing = _REPORT.search(lines[index][1]) or lines[index][1].lstrip("│ ").startswith(("├", "└"))
            table = None if is_listing else table_at(lines, index)
            if not table and not is_listing:
                index += 1
                continue
            yield from self._read_prose(lines[start:index], breaks, block.depth)
            if table:
                rows = [[TableCell(cell.line, cell.text.strip("; ")) for cell in row] for row in table[1]]
                yield DocumentTable(rows, self._scope(), self._titles())
            else:
                yield Listing(lines[index:], self._scope(), self._titles(), self._lead_in())
            self._lead_ins.pop(block.depth, None)
            index = start = table[0] if table else len(lines)
        yield from self._read_prose(lines[start:], breaks, block.depth)

    def _read_prose(self, lines: Sequence[Line], breaks: set[int], depth: int) -> Iterator[Sentence]:
        carried = None
        for position, (text, starts) in enumerate(_sentences(lines, breaks)):
            is_entry = bool(_LABELLED.match(text)) or len(text) < 40
            if position == depth == 0 and self._last != "lead-in" and not (is_entry and self._last == "result"):
                self._lead_ins.clear()
            self._forget_other_model(text)
            scope = self._scope()
            if carried and _PRONOUN.match(text):
                scope = replace(scope, aside=carried)
            yield Sentence(text, starts, scope, self._titles(), self._lead_in(), self._title or "")
            carried = attribution.aside_in(text)
            if any(character.isdigit() for character in text) and read_sentence(text, scope):
                self._last = "result"
            elif self._introduces(text, is_first=position == 0):
                self._introduce(text, depth)
                self._last = "lead-in"
            else:
                self._last = "other"
                if not is_entry or (not _LABELLED.match(text) and read_label(text).scope.model):
                    self._lead_ins.pop(depth, None)

    def _introduces(self, text: str, *, is_first: bool) -> bool:
        if text.endswith(":"):
            return True
        if _LABELLED.match(text):  # "Best model: SVM" does; "Test samples: 114" does not.
            return bool(names_its_model(text))
        return len(text) < 40 and not text.endswith(".") and (is_first or self._last == "result")

    def _introduce(self, text: str, depth: int) -> None:
        scope = _introduction(text)
        if _LABELLED.match(text) and not text.endswith(":"):
            scope = TextScope(model=names_its_model(text))
        earlier_text, earlier = self._lead_ins.get(depth, ("", OPEN))
        if self._last == "lead-in" and scope.model and earlier.model and ":" not in text + earlier_text:
            scope = OPEN  # A list of models, one to a paragraph.
        elif self._last == "lead-in":
            scope = scope.within(TextScope(model=earlier.model, sample=earlier.sample, aside=earlier.aside))
        elif scope.split and not scope.model:
            scope = replace(scope, model=earlier.model)
        self._lead_ins[depth] = text, scope

    def _forget_other_model(self, text: str) -> None:
        """Once the text turns to another model, a heading no longer tells whose numbers follow."""
        for index, (level, title, scope) in enumerate(self._headings):
            if scope.model and any(token.kind == "model" for token in tokenize(text)):
                named = one_model(text, tokenize(text))
                if named is None or not same_model(named, scope.model):
                    self._headings[index] = level, title, replace(scope, model=None)


def _introduction(text: str) -> TextScope:
    is_brief = len(text) < 40 and not text.endswith(":")
    aside = attribution.aside_of_heading(text) if len(text) < 60 else None
    if not aside and not (is_brief and read_label(text).scope.model):
        aside = attribution.aside_in(text)
    return _set_aside(read_lead_in(text), text, aside)


def _set_aside(scope: TextScope, text: str, aside: str | None) -> TextScope:
    """A comparison with other people's results holds the repository's own as well."""
    if (
        aside == attribution.OTHERS
        and re.search(r"compar|versus|\bvs\b", text, re.I)
        and "for compar" not in text.lower()
    ):
        return replace(scope, unclear="it stands in a comparison with other people's results")
    is_mixed = aside == attribution.TARGET and len(text) < 60 and attribution.is_one_of_several_topics(text)
    if is_mixed or (aside and aside != attribution.EARLIER and is_praise(text)):
        return replace(scope, unclear="the line that introduces it speaks both of a result and of something else")
    return replace(scope, aside=aside)


def _sentences(lines: Sequence[Line], breaks: set[int]) -> Iterator[tuple[str, list[tuple[int, int]]]]:
    runs: list[list[Line]] = []
    for number, text in lines:
        text = text.strip()
        if not text or is_rule(text):
            continue
        if runs and _continues(runs[-1][-1][1], text, runs[-1][-1][0] in breaks):
            runs[-1].append((number, text))
        else:
            runs.append([(number, text)])
    for run in runs:
        offsets = [0]
        for _, text in run:
            offsets.append(offsets[-1] + len(text) + 1)
        joined = " ".join(text for _, text in run)
        cuts = [0, *(end.end() for end in _SENTENCE_END.finditer(joined)), len(joined)]
        for start, end in pairwise(cuts):
            inside = range(bisect_right(offsets, start) - 1, min(bisect_right(offsets, end), len(run)))
            yield joined[start:end].strip(), [(offsets[at] - start, run[at][0]) for at in inside]


def _continues(previous: str, text: str, is_broken: bool) -> bool:
    """Whether a line is the rest of a wrapped sentence rather than the next entry of a list."""
    if re.fullmatch(r"[~$]?[\d.,]{1,24} ?%?\.?", text):
        return not previous[-1].isdigit()
    if is_broken or previous.endswith(":") or _BULLET.match(text):
        return False
    ends_in_figure = previous[-1].isdigit() or previous[-1] in "%)"
    if _LABELLED.match(text) and (ends_in_figure or _LABELLED.match(previous) or len(previous) < 40):
        return False
    if ends_in_figure and len(previous) < 40:
        return text[0].islower() and not text[-1].isdigit() and text[-1] != "%"
    return not text[0].isupper() or (len(previous) >= 40 and not ends_in_figure) or previous.endswith(",")
