"""Puts a numbered placeholder in place of each text that may be data. Equal texts get equal numbers."""

import re
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from functools import partial
from typing import Any, TypeVar

from pydantic import BaseModel

from auditor.privacy.fields import NEVER_PUBLIC, PUBLIC_RECORDS, Kind, kind_of, may_hold_values
from auditor.privacy.placeholders import PLACEHOLDER, like
from auditor.privacy.vocabulary import Vocabulary
from auditor.records.claims import MetricStatement
from auditor.records.execution import FailedTest, Failure, Repair
from auditor.records.metrics import MetricsReport
from auditor.records.repo import Revision
from auditor.records.source import Startup
from auditor.records.staleness import Drift

T = TypeVar("T")

EXCEPTION = re.compile(r"\b(?:[A-Za-z_]\w*\.)*(?:[A-Z]\w*)?(?:Error|Exception|Warning|Exit|Interrupt)\b(?=: |$)")
# Their messages are about names in the code.
_OF_THE_CODE = re.compile(r"(?:ModuleNotFound|Import|Name|UnboundLocal|Syntax|Indentation|Tab)Error")
_SAID_WITHOUT_A_TYPE = re.compile(r"exit status -?\d+|.*No module named '?[\w.]+'?")
_ANY_NUMBER = bool


class Withholder:
    """What it has withheld once, it leaves as it is."""

    def __init__(self) -> None:
        self.vocabulary = Vocabulary()
        self._placeholders: dict[tuple[str, str], str] = {}
        self._counts: Counter[str] = Counter()
        self._lock = threading.Lock()

    @property
    def texts(self) -> dict[str, str]:
        """What each placeholder stands for."""
        with self._lock:
            return {placeholder: text for (_, text), placeholder in self._placeholders.items()}

    def restore(self, texts: Mapping[str, str]) -> None:
        """Go on from the placeholders of an interrupted audit."""
        with self._lock:
            self._placeholders = {(name[1:].split()[0], text): name for name, text in texts.items()}
            self._counts = Counter(series for series, _ in self._placeholders)

    def record(self, value: T, *, public: bool = False) -> T:
        """A record, or a list of them, as a bundle without values holds it. A `public` one is not from a run."""
        withheld: T = self._value(value, Kind.PUBLIC if public else Kind.TEXT)
        return withheld

    def whole(self, text: str, series: str = "withheld") -> str:
        if not text or PLACEHOLDER.fullmatch(text):
            return text
        with self._lock:
            if (series, text) not in self._placeholders:
                self._counts[series] += 1
                self._placeholders[series, text] = f"[{series} {self._counts[series]}]"
            return self._placeholders[series, text]

    def label(self, name: str) -> str:
        return name if self.vocabulary.names_class(name) else self.whole(name, "label")

    def path(self, path: str) -> str:
        """Names have a series of their own, so that two audits of one commit number them alike."""
        return (
            path if path in self.vocabulary.files else self.vocabulary.masked(path, partial(self.whole, series="name"))
        )

    def sentence(self, text: str, numbers: Callable[[str], object] | None = None) -> str:
        """It may end by quoting an exception."""
        quoted = EXCEPTION.search(text)
        if quoted is None:
            return self.vocabulary.masked(text, self.whole, numbers)
        return self.vocabulary.masked(text[: quoted.start()], self.whole, numbers) + self._error(text[quoted.start() :])

    def _error(self, text: str, exception: str | None = None) -> str:
        """An exception's type and message, or a program's last words."""
        if not (exception and text.startswith(f"{exception}:")):
            exception = found[0] if (found := EXCEPTION.match(text)) else None
        if exception is None:
            return (
                self.vocabulary.masked(text, self.whole) if _SAID_WITHOUT_A_TYPE.fullmatch(text) else self.whole(text)
            )
        start = len(exception) + len(": ")
        return text[:start] + self._message(text[start:], exception)

    def _message(self, message: str, exception: str | None) -> str:
        if _OF_THE_CODE.fullmatch(exception or ""):
            return self.vocabulary.masked(message, self.whole)
        return self.whole(message)

    def _value(self, value: Any, kind: Kind) -> Any:
        if isinstance(value, BaseModel):
            name = type(value).__name__
            if name in NEVER_PUBLIC or not (kind == Kind.PUBLIC or name in PUBLIC_RECORDS):
                return self._fields(value)
            if not may_hold_values(type(value)):
                return value
            return value.model_copy(update={field: self._value(item, Kind.PUBLIC) for field, item in value})
        if isinstance(value, list | tuple):
            return like(value, [self._value(item, kind) for item in value])
        if isinstance(value, dict):
            inner = Kind.TEXT if kind == Kind.SETTINGS else kind
            return {self._key(key, kind): self._value(item, inner) for key, item in value.items()}
        if not isinstance(value, str) or isinstance(value, Enum) or kind == Kind.PUBLIC:
            return value
        if kind == Kind.PATH:
            return self.path(value)
        if kind == Kind.LABEL:
            return self.label(value)
        return self.sentence(value, _ANY_NUMBER if kind == Kind.OWN_SENTENCE else None)

    def _key(self, key: Any, kind: Kind) -> Any:
        is_ours = kind == Kind.SETTINGS or re.fullmatch(r"E\d+", str(key))  # A parameter's name, an evaluation's id.
        return key if is_ours else self._value(key, kind)

    def _fields(self, record: BaseModel, done: dict[str, Any] | None = None) -> BaseModel:
        own = done or self._own_treatment(record)
        rest = {name: self._value(value, kind_of(type(record), name)) for name, value in record if name not in own}
        return record.model_copy(update=rest | own)

    def _own_treatment(self, record: BaseModel) -> dict[str, Any]:
        """The fields whose kind depends on their neighbours."""
        match record:
            case Failure(cause="limit"):
                return {"message": self.sentence(record.message, _ANY_NUMBER)}
            case Failure(cause="error"):
                return {"message": self._error(record.message, record.exception)}
            case Failure(exception=str(exception)) if f"{exception}: " in record.message:
                ours, _, theirs = record.message.partition(f"{exception}: ")
                return {"message": f"{self.sentence(ours)}{exception}: {self._message(theirs, exception)}"}
            case Repair(kind="python" | "date" | "release" | "package" | "lock" | "build"):  # Of the environment.
                return {name: getattr(record, name) for name in ("change", "original", "replacement")}
            case FailedTest():
                # A parametrised test has its arguments in its name.
                name, bracket, arguments = record.name.partition("[")
                return {
                    "name": self.sentence(name) + self.whole(bracket + arguments),
                    "message": self._error(record.message),
                }
            case Startup(message=str(message)):
                return {"message": self._message(message, record.exception)}
            case MetricsReport():
                on_line = defaultdict(list)
                for value in record.reported:
                    on_line[value.text].append(value.statement)
                lines = {
                    line: result_line(line, said, self.vocabulary, self.whole, self.label)
                    for line, said in on_line.items()
                }
                return {"reported": [self._fields(value, {"text": lines[value.text]}) for value in record.reported]}
            case Drift(depends_on_versions=True):  # The number has no metric's name, so it may be a value.
                return {"message": self.whole(record.message)}
            case Revision():
                audited = self.vocabulary.files
                dirty = [path if path in audited else self.whole(path) for path in record.dirty_paths]
                return {"dirty_paths": dirty, "uncommitted_paths": []}
        return {}


def result_line(
    line: str,
    statements: Sequence[MetricStatement],
    vocabulary: Vocabulary,
    mask: Callable[[str], str],
    code: Callable[[str], str],
) -> str:
    """A printed line with its results, and `code` of each class that must not be named."""
    for label in dict.fromkeys(said.class_label for said in statements):
        if label and not vocabulary.names_class(label):
            line = code(label).join(re.split(rf"(?<![^\W_]){re.escape(label)}(?![^\W_])", line))
    return vocabulary.masked(line, mask, lambda number: any(number in said.written for said in statements))
