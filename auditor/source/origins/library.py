"""What builtins and the common libraries do to the values that they are given."""

import math
from collections.abc import Callable
from dataclasses import replace

from auditor.claims.words import word_set
from auditor.source.origins import containers, draws, formatting, labels, naming, numerics
from auditor.source.origins.memory import Memory
from auditor.source.origins.output import Findings, Scoring
from auditor.source.origins.program import Program
from auditor.source.origins.values import (
    Call,
    Const,
    Handle,
    Made,
    Opaque,
    Place,
    Table,
    Value,
    any_item,
    exact_items,
    join,
    list_items,
    listing,
    number,
    options,
    repeating,
    string,
)

_PRINTS = word_set("print pprint pp echo secho display write writelines writerow writerows")
_LOGS = word_set("info warning warn debug error critical success log")
_SAVES = word_set("to_csv to_json to_markdown to_string write_text")
_FILLS = word_set("copyto put putmask place put_along_axis setattr")
_REPORTS = word_set("log save dump add plot bar text annotate scatter")
_CASES: dict[str, Callable[[str], str]] = {
    "upper": str.upper,
    "lower": str.lower,
    "title": str.title,
    "capitalize": str.capitalize,
}


class Library:
    def __init__(self, program: Program, memory: Memory, findings: Findings) -> None:
        self._program, self._memory, self._findings = program, memory, findings

    def call(self, call: Call) -> Value:
        if draws.is_random(call.name):
            if call.verb == "shuffle" and call.arguments:
                self.disturb(call.arguments[0])
            return draws.draw(call.name, call.arguments, call.keywords, call.place)
        if not self._memory.rehearsing:
            self._note_output(call)
        if "out" in call.keywords:
            self.disturb(call.keywords["out"])
        for reader in (self._file, self._text, self._container, self._metric, numerics.numeric):
            if result := reader(call):
                return result
        self._note_unknown(call)
        return Opaque()

    def _note_unknown(self, call: Call) -> None:
        if call.verb in _FILLS and call.arguments:
            self.disturb(call.arguments[0])
        given = [*call.arguments, *call.keywords.values()]
        is_report = call.verb in _PRINTS | _LOGS or naming.words(call.verb) & _REPORTS
        # A number that goes into a computation on data is a setting of it.
        if not is_report and any(isinstance(value, Opaque) for value in given):
            self.hold_against_measurement(given)

    def disturb(self, value: Value) -> None:
        """Code that we cannot follow has changed `value` in place."""
        if isinstance(value, Opaque):
            value.overwritten = True
        elif isinstance(value, Table):
            self._memory.blur(value)

    def hold_against_measurement(self, values: list[Value]) -> None:
        for value in (option for each in values for option in options(each)):
            if isinstance(value, Const | Made) and not value.forced:
                self._findings.yardsticks.add(value.place)
                self._findings.thresholds.add(number(value) or 0)

    def _note_output(self, call: Call) -> None:
        verb, arguments = call.verb, call.arguments
        target: Value | None = call.keywords.get("file", call.receiver)
        written: Value
        if verb in _SAVES and call.receiver:
            written = arguments[0] if verb == "write_text" and arguments else call.receiver
            target = arguments[0] if arguments else None
        elif not arguments:
            return
        elif verb in ("dump", "safe_dump"):
            written, target = arguments[0], [*arguments, *call.keywords.values(), None][1]
        elif verb in _LOGS and call.name not in ("math.log", "numpy.log", "torch.log"):
            first, *rest = arguments[verb == "log" and len(arguments) > 1 :]
            written = first
            if rest and isinstance(first, Const):
                has_braces = "{" in str(first.value)
                written = formatting.with_braces(first, rest, {}) if has_braces else written
                written = written if has_braces else formatting.with_percent(first, rest)
        elif verb in ("writerow", "writerows", "writelines"):
            rows = arguments[:1] if verb == "writerow" else options(any_item(arguments[0]))
            written = join(_csv_row(row, call.place) for row in rows)
        elif verb in _PRINTS:
            written = formatting.separated(arguments, call.keywords.get("sep", Const(" ", place=call.place)))
        else:
            return
        self._findings.write(call.place, call.last_line, written)
        if isinstance(target, Handle):
            self._findings.write(target.opened, target.last_line, written)

    def _file(self, call: Call) -> Value | None:
        first = call.operands[0] if call.operands else None
        if call.verb in ("open", "read_text"):
            mode = string([*call.operands[1:], call.keywords.get("mode")][0]) or "r"
            if set(mode) & set("wax+") and (path := string(first)):
                self._findings.written_files.add(path.rpartition("/")[2])
            return Handle(call.place, call.last_line, string(first))
        if call.verb == "write_text" and (path := string(first)):
            self._findings.written_files.add(path.rpartition("/")[2])
        if isinstance(first, Handle) and call.verb in ("writer", "DictWriter", "read"):
            return first
        if isinstance(first, Handle) and first.path and call.verb in ("load", "loads", "safe_load"):
            return self._program.config(first.path)
        return call.arguments[-1] if call.name == "os.path.join" and call.arguments else None

    def _text(self, call: Call) -> Value | None:
        subject, arguments = call.receiver, call.arguments
        if call.name == "format" and not subject and len(arguments) == 2:
            return formatting.field(arguments[0], string(arguments[1]) or "", call.place)
        if not isinstance(subject, Const) or not isinstance(subject.value, str):
            return None
        if call.verb == "format":
            return formatting.with_braces(subject, arguments, call.keywords)
        if call.verb == "join" and arguments:
            return formatting.separated(exact_items(arguments[0]) or [Opaque()], subject)
        if call.verb in _CASES:
            return replace(subject, value=_CASES[call.verb](subject.value))
        if call.verb == "replace" and list(map(string, arguments)) == ["_", " "]:
            return replace(subject, value=subject.value.replace("_", " "))
        return formatting.field(subject, "<", call.place) if call.verb in ("ljust", "rjust") else None

    def _container(self, call: Call) -> Value | None:
        verb, arguments, memory = call.verb, call.arguments, self._memory
        if isinstance(call.receiver, Table):
            if verb == "update" and call.keywords:
                arguments = [containers.mapping(arguments, call.keywords, memory)]
            return containers.call_method(call.receiver, verb, arguments or [Opaque()], memory)
        if call.receiver:
            if verb in ("fill", "fill_", "sort", "reverse", "insert", "pop") or "inplace" in call.keywords:
                self.disturb(call.receiver)
            return None
        if verb in ("dict", "OrderedDict", "SimpleNamespace", "Namespace"):
            return containers.mapping(arguments, call.keywords, memory)
        if verb == "list" and not arguments:
            return listing([], memory.depth)
        if verb in ("DataFrame", "Series", "from_dict", "from_records"):
            return containers.frame([*arguments, call.keywords.get("data", Opaque())][0], call.keywords)
        if verb in ("range", "trange"):
            ends = [number(argument) for argument in arguments[:2]]
            low, high = [0, *ends][-2:] if len(arguments) in (1, 2) else (None, None)
            bounds = (-math.inf if low is None else low, math.inf if high is None else high)
            return repeating(Made("index", *bounds, place=call.place))
        if verb == "enumerate" and arguments:
            counter = Made("index", 0, place=call.place)
            items = exact_items(arguments[0])
            rows = [listing([counter, each]) for each in items or [containers.element(arguments[0])]]
            return listing(rows) if items else repeating(rows[0])
        return containers.zipped(arguments) if verb == "zip" else None

    def _metric(self, call: Call) -> Value | None:
        if call.verb in ("score", "cross_val_score"):
            return Opaque(metric="score")
        if ".metrics." not in call.name:
            return None
        given = [*call.arguments, *(value for key, value in call.keywords.items() if key == "y_true")]
        given += [value for key, value in call.keywords.items() if key.startswith("y_") and key != "y_true"]
        copied_at = labels.copied(*given[:2]) if len(given) > 1 else None
        if not self._memory.rehearsing:
            self._findings.scorings.append(Scoring(call.place, call.last_line, copied_at))
        return Opaque(metric=naming.metric_in(call.verb), self_scored=copied_at)


def _csv_row(row: Value, place: Place) -> Value:
    cells = list_items(row)
    return formatting.separated(cells, Const(",", place=place)) if cells else row
