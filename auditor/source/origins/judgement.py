"""Decides whether the values that can have become a reported number show it to be invented."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from auditor.claims.extract.asides import aside_in
from auditor.records.metrics import METRICS, MetricKind, ValueOrigin
from auditor.source.origins import naming
from auditor.source.origins.matching import Candidate, Line
from auditor.source.origins.output import Findings
from auditor.source.origins.program import Program, site_of
from auditor.source.origins.values import Affine, Const, Made, Opaque, Traced, Value, number, options

_BARE_SCORE = MetricKind("score", True, True)
_FALLBACKS = (0, 0.5, 1, -1)  # What honest code answers when a metric is undefined.
_SENTINEL = re.compile(r"9{3,}|10{3,}")
_SMALLEST_PADDING = 0.001  # Below this it guards a division.
_LONGEST_RESULT_LINE = 12  # Words. A longer sentence with a number in it is commentary.
_COMMENTARY = re.compile(
    r"(?i)\b(?:at|if|when|means?(?= )(?! (?:abs|squ|acc|cv|f1))|should|can|typical\w*|usual\w*|note|tip|hint|good"
    r"|excellent|poor|fair|than|vs|versus|e\.g|try|until|for an?)\b|[@<>≥≤?]|\{\w"
)
# Pounds, miles, feet, yards, knots, horsepower and degrees Fahrenheit.
_UNIT_FACTORS = (0.4536, 0.6214, 0.3048, 0.9144, 0.5144, 0.8690, 0.7457, 0.5556, 0.3937, 0.4470, 0.5400)
_DERIVED_FROM_ACCURACY = ("precision", "recall", "f1", "roc_auc", "specificity")


@dataclass(frozen=True)
class Judge:
    line: Line
    program: Program
    runs: Sequence[Findings]

    def origin(self, candidates: Sequence[Candidate]) -> ValueOrigin | None:
        possible = [
            candidate._replace(value=option)
            for candidate in candidates
            for option in options(candidate.value)
            if self._can_be(option)
        ]
        is_sole = sum(len(options(candidate.value)) for candidate in candidates) == 1
        verdicts = [(each.value, self._verdict(each, is_sole)) for each in possible]
        is_unanimous = all(verdict for _, verdict in verdicts)
        # A constant proves itself by being equal; a draw or a padding must be the only way to the line.
        proven = [
            verdict
            for value, verdict in verdicts
            if verdict and (is_unanimous or isinstance(value, Const) or getattr(value, "forced", False))
        ]
        return min(proven, key=lambda verdict: verdict.kind != "padded", default=None)

    @property
    def _kind(self) -> MetricKind:
        return METRICS.get(self.line.statement.metric, _BARE_SCORE)

    def _can_be(self, value: Value) -> bool:
        statement, scale = self.line.statement, self.line.scale
        if isinstance(value, Made):
            return value.low / scale - statement.step <= statement.value <= value.high / scale + statement.step
        if isinstance(value, Const):
            amount = number(value)
            reach = statement.step * 0.5001 + value.slack
            return amount is not None and abs(amount / scale - statement.value) <= reach
        return True

    def _verdict(self, candidate: Candidate, is_sole: bool) -> ValueOrigin | None:
        value = candidate.value
        if naming.is_reference([*candidate.context, self.line.lead_in]):
            return None
        if isinstance(value, Opaque) and value.self_scored:
            return ValueOrigin(kind="labels", site=site_of(value.self_scored))
        if not isinstance(value, Traced) or self._is_set_on_purpose(value):
            return None
        site = site_of(value.place)
        if isinstance(value, Const) and self._is_invented(value, candidate.in_string, is_sole):
            return ValueOrigin(kind="literal", site=site)
        if isinstance(value, Made) and value.kind != "index":
            return ValueOrigin(kind="random" if value.kind == "draw" else "literal", site=site)
        if isinstance(value, Affine) and self._flatters(value):
            amount = None if value.drawn or not value.low else round(value.low / self.line.scale, 12)
            return ValueOrigin(kind="padded", site=site, amount=amount)
        return None

    def _is_set_on_purpose(self, value: Traced) -> bool:
        if value.forced:
            return isinstance(value, Const) and naming.is_record_to_beat(value.names - {""})
        if naming.is_reference(value.names) or naming.cites_a_source(self.program.comments_at(value.place)):
            return True
        name = value.place.file.rpartition("/")[2]
        return any(value.place in run.yardsticks or name in run.written_files for run in self.runs)

    def _is_invented(self, constant: Const, in_string: bool, is_sole: bool) -> bool:
        shown = number(constant) or 0
        amount = shown / self.line.scale
        if in_string and self._is_commentary(amount):
            return False
        if amount in _FALLBACKS or _SENTINEL.fullmatch(f"{amount:.15g}") or abs(amount) < 1e-5:
            is_perfect = amount == 1 and self._kind.bounded and self._kind.higher_is_better
            return is_perfect and is_sole and not constant.guarded and not constant.folded
        return is_sole or constant.forced or not naming.is_record_to_beat(constant.names)

    def _is_commentary(self, amount: float) -> bool:
        text = self.line.text
        if len(re.findall(r"[^\W\d_]{2,}", text)) > _LONGEST_RESULT_LINE or self.line.statement.comparison != "equal":
            return True
        is_threshold = any(
            math.isclose(threshold, amount * scale)
            for run in self.runs
            for threshold in run.thresholds
            for scale in (1, 100)
        )
        return is_threshold or bool(_COMMENTARY.search(text) or aside_in(text)) or naming.is_reference([text])

    def _flatters(self, value: Affine) -> bool:
        if value.factor <= 0 or not math.isfinite(value.factor) or value.base.carried:
            return False
        if naming.is_conversion(value.operands) or (naming.is_reference(value.operands) and not value.forced):
            return False
        ratio = value.factor / 10 ** round(math.log10(value.factor))
        low, high = value.low / self.line.scale, value.high / self.line.scale
        base = value.base.metric if not naming.is_total(value.base.names) else None
        is_itself = base in (self.line.statement.metric, "score") and not value.divided
        if not self._kind.higher_is_better:
            return is_itself and self._shrinks(value, low, high)
        if base == "accuracy" and self.line.statement.metric in _DERIVED_FROM_ACCURACY:
            is_changed = not math.isclose(ratio, 1) or max(abs(low), abs(high)) >= _SMALLEST_PADDING
            return is_changed and 0.8 <= ratio <= 1.2 and abs(low) <= 0.2
        if high < _SMALLEST_PADDING:
            return is_itself and low > -_SMALLEST_PADDING and 1.001 < ratio < 1.6
        if is_itself:
            return low < 1 and (ratio >= 1 or value.factor / self.line.scale + high >= 0.95)
        is_share = math.isclose(ratio, 1) or value.divided
        return is_share and low < 0.5 and (value.fractional or (base is not None and not value.divided))

    def _shrinks(self, value: Affine, low: float, high: float) -> bool:
        factor = value.factor / self.line.scale if value.factor > 10 else value.factor
        if naming.has_unit([self.line.text, *value.names, *value.operands]) and factor != 1:
            return False
        if low <= -_SMALLEST_PADDING:
            return factor <= 1
        if high >= _SMALLEST_PADDING or any(math.isclose(factor, unit, rel_tol=0.002) for unit in _UNIT_FACTORS):
            return False
        is_half_squared_error = factor == 0.5 and self.line.statement.metric == "mse"
        return 0.3 <= factor < 0.999 and not is_half_squared_error
