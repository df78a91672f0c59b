"""What the words around a number say of it, and the statement that the two make."""

import re
from dataclasses import dataclass, fields, replace
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from auditor.records.claims import MetricStatement
from auditor.records.metrics import METRICS, PERCENTAGE_ERRORS
from auditor.support.redact import without_credentials
from auditor.text import attribution
from auditor.text.numbers import Quantity, last_digit, parse
from auditor.text.vocabulary import OTHER, metric_called

_EXPLAINED = ("r2", "adjusted_r2", "explained_variance")
_MAY_BE_NEGATIVE = (*_EXPLAINED, "mcc", "kappa", "score", "quadratic_kappa", "gini", "ari", OTHER)
_PER_CLASS = ("precision", "recall", "f1", "specificity", "roc_auc", "average_precision")
_ROMANCE_PRECISION = re.compile(r"pr[éä][cz]ision|precisi[óo]n[e ]|precisión|precis[aã]o", re.I)
_LONGEST_LABEL = 200
_AREA = re.compile(r"au[cp]", re.I)


@dataclass(frozen=True, slots=True)
class TextScope:
    metric: str | None = None
    metric_words: str | None = None
    split: str | None = None
    model: str | None = None
    average: str | None = None
    class_label: str | None = None
    aside: str | None = None
    unclear: str | None = None
    condition: str | None = None
    iteration: str | None = None
    label: str | None = None
    heading: str | None = None
    percent: bool = False  # The unit is in a header.
    sample: bool = False
    decimal_commas: bool = False

    def within(self, outer: "TextScope") -> "TextScope":
        """This scope, with what it leaves open taken from `outer`."""
        return TextScope(*(getattr(self, name) or getattr(outer, name) for name in _FIELDS))

    def without_metric(self) -> "TextScope":
        return replace(self, metric=None, metric_words=None, percent=False)


_FIELDS = [field.name for field in fields(TextScope)]
OPEN = TextScope()


class Reading(NamedTuple):
    line: int
    text: str
    statement: MetricStatement
    sample: bool = False

    def changed(self, **fields: str | int | None) -> "Reading":
        """With these fields of its statement replaced."""
        return self._replace(statement=self.statement.model_copy(update=fields))


def is_plausible(metric: str, quantity: Quantity) -> bool:
    """Whether the metric can have this value at all."""
    if not _is_bounded(metric):
        return True
    value = parse(quantity.digits, small=True)
    if quantity.multiplier != 1:
        return False
    if value <= 1 or (quantity.sign == "-" and metric in _EXPLAINED):
        return True
    if metric == "score" and not quantity.percent:
        return False
    return value <= 100 and (quantity.percent or value >= 10 or metric == "error_rate")


def _recomputable(quantity: Quantity, scope: TextScope) -> str:
    """The metric, or OTHER when we could not check the number without guessing."""
    metric = scope.metric
    if metric == "error":  # A bare "test error" can be told only by its unit.
        metric = "error_rate" if quantity.percent else OTHER
    if metric == OTHER and is_plausible(called := metric_called(scope.metric_words or ""), quantity):
        metric = called
    if metric is None or metric == OTHER or (quantity.multiplier != 1 and _is_bounded(metric)):
        return OTHER
    if not _is_bounded(metric):
        is_ambiguous = scope.decimal_commas and quantity.reads_either_way
        is_percent = quantity.percent or (scope.percent and parse(quantity.digits) > 1)
        return (
            OTHER
            if is_ambiguous or quantity.sign == "-" or (is_percent and metric not in PERCENTAGE_ERRORS)
            else metric
        )
    # "0.97%" is nearly always a slip for 97%.
    is_slip = quantity.percent and 0 < parse(quantity.digits, small=True) <= 1
    return OTHER if is_slip and metric not in ("error_rate", "brier", "hamming_loss") else metric


def _is_bounded(metric: str) -> bool:
    return metric == "score" or (metric in METRICS and METRICS[metric].bounded)


def state(quantity: Quantity, written: str, scope: TextScope) -> MetricStatement:
    metric = _recomputable(quantity, scope)
    bounded = _is_bounded(metric)
    number = parse(quantity.digits, small=bounded or quantity.percent)
    negative = quantity.sign == "-" and metric in _MAY_BE_NEGATIVE
    percent = quantity.percent or (scope.percent and (number > 1 or metric in (*PERCENTAGE_ERRORS, "error_rate")))
    scale = Decimal(100 if percent or (bounded and number > 1 and not negative) else 1)
    scale /= Decimal(quantity.multiplier)
    # "Accuracy: 1" does not mean anything from 0.5 upwards.
    step = Decimal("0.01") if bounded and quantity.is_whole and number <= 1 else last_digit(number) / scale
    spread = parse(quantity.spread, small=bounded) if quantity.spread else None
    is_change = quantity.sign == "+" or (quantity.sign == "-" and quantity.percent and not negative)
    aside = attribution.DIFFERENCE if is_change else scope.aside
    name = scope.metric_words or ""
    condition = scope.condition
    if scope.class_label and metric not in _PER_CLASS:
        condition = condition or f"class {scope.class_label}"
    if quantity.multiplier != 1 and metric != OTHER:
        condition = condition or written.strip()[-1]  # The data may be in thousands already, or an "m" a metre.
    if metric == "average_precision" and _AREA.search(name):
        condition = condition or name  # The area may be by trapezoids, which gives another number.

    return MetricStatement.model_validate(
        {
            "metric": metric,
            "name": (name[:80] or None) if metric == OTHER else None,
            "written": written.strip(),
            "value": float((-number if negative else number) / scale),
            "step": float(step),
            "comparison": quantity.comparison,
            "upper": float(parse(quantity.upper, small=bounded) / scale) if quantity.upper else None,
            "spread": None if spread is None else float(spread / (100 if quantity.spread_percent else scale)),
            "split": scope.split,
            "model": scope.model,
            "average": scope.average if metric.startswith((*_PER_CLASS, "fbeta", "jaccard")) else None,
            "class_label": scope.class_label,
            "aside": aside,
            "unclear": None if aside else scope.unclear,
            "alternatives": _alternatives(metric, name),
            "condition": condition,
            "iteration": scope.iteration,
            "label": _kept(scope.label),
            "heading": _kept(scope.heading),
        }
    )


@lru_cache(maxsize=1024)
def _kept(words: str | None) -> str | None:
    """The last of them, without credentials."""
    text = without_credentials((words or "")[-4000:])
    return (text if len(text) <= _LONGEST_LABEL else text[-_LONGEST_LABEL:].partition(" ")[2]).strip() or None


def _alternatives(metric: str, name: str) -> list[str]:
    if metric == "precision" and _ROMANCE_PRECISION.match(name) and not name.lower().startswith("precision "):
        return ["accuracy"]
    if metric == "error_rate" and name.lower() == "error":
        return ["mape"]
    if metric == "average_precision" and not _AREA.search(name):
        return ["precision"]
    return []
