"""Whether a written number and a computed one are the same."""

from auditor.records.claims import MetricStatement
from auditor.records.metrics import METRICS, PERCENTAGE_ERRORS, MetricValue

_ABOUT = 0.02  # What "about" allows, relative.
_FLOAT_NOISE = 1e-6  # XGBoost and torch predict, and scripts then score, in single precision.
_SCORES = ("accuracy", "r2")  # What an estimator's `score` returns.
# Often without the sign, even below 1.
_BARE_PERCENTAGES = (*PERCENTAGE_ERRORS, "bleu", "rouge_1", "rouge_2", "rouge_l")
_LOSSES = ("log_loss", "mse", "mae")


def metrics_meant(statement: MetricStatement) -> list[str]:
    if statement.metric == "loss":
        return list(_LOSSES)
    return list(_SCORES) if statement.metric == "score" else [statement.metric, *statement.alternatives]


def is_named_by(statement: MetricStatement, value: MetricValue) -> bool:
    """Whether the statement's words can mean this variant of this metric."""
    if value.metric not in metrics_meant(statement):
        return False
    if statement.class_label is not None:
        return value.class_label is not None
    return (
        statement.average is None or value.average == statement.average or (not value.average and not value.class_label)
    )


def agrees(statement: MetricStatement, value: float, tolerance: float = 0.0) -> bool:
    """Within the rounding of the number as written, plus a relative tolerance. Cut digits may only understate."""
    scales = (1, 100) if statement.metric in _BARE_PERCENTAGES else (1,)
    return any(_agrees(statement, value * scale, tolerance) for scale in scales)


def _agrees(statement: MetricStatement, value: float, tolerance: float) -> bool:
    kind = METRICS.get(statement.metric)
    claimed, slack = statement.value, abs(value) * (tolerance + _FLOAT_NOISE)
    step = _step(statement)
    if statement.comparison == "at_least":
        return value >= claimed - slack
    if statement.comparison == "at_most":
        return value <= claimed + slack
    if statement.comparison == "range" and statement.upper is not None:
        return claimed - step / 2 - slack <= value <= statement.upper + step / 2 + slack
    flatters = claimed > value if kind is None or kind.higher_is_better else claimed < value
    allowed = step / 2
    if statement.comparison == "about":
        loose = _ABOUT * abs(claimed)
        allowed = max(allowed, min(loose, _last_significant(statement))) if flatters else max(step, loose)
    return abs(value - claimed) <= allowed + slack or (is_truncation_of(statement, value) and not flatters)


def _last_significant(statement: MetricStatement) -> float:
    """One unit of the last digit that is no zero: "about 90%" is coarser than "about 91%"."""
    digits = str(round(abs(statement.value) / statement.step)) if statement.step else ""
    return statement.step * 10.0 ** (len(digits) - len(digits.rstrip("0")))


def is_precise(statement: MetricStatement) -> bool:
    """At three digits, a number seldom agrees by luck."""
    return statement.comparison == "equal" and abs(statement.value) >= 99.9 * statement.step


def is_truncation_of(statement: MetricStatement, value: float) -> bool:
    return statement.value * value >= 0 and 0 <= abs(value) - abs(statement.value) < _step(statement) * (1 - 1e-6)


def _step(statement: MetricStatement) -> float:
    """ "An R² of 1" does not mean anything above a half, nor "1.0" anything above 0.95."""
    kind = METRICS.get(statement.metric)
    is_coarse = kind and kind.bounded and (statement.step >= 1 or statement.value == 1)
    return min(statement.step, 0.01) if is_coarse else statement.step


def spread_agrees(statement: MetricStatement, value: MetricValue) -> bool:
    """A ± may be a standard deviation (either kind), two of them, or a standard error or its interval."""
    if statement.spread is None:
        return True
    if value.spread is None or len(value.folds) < 2:
        return False
    count = len(value.folds)
    deviations = [value.spread, value.spread * (count / (count - 1)) ** 0.5]
    meanings = [d * factor / root for d in deviations for factor in (1, 1.96, 2) for root in (1, count**0.5)]
    return any(abs(meaning - statement.spread) <= max(statement.step, 0.1 * meaning) for meaning in meanings)


def shown_like(statement: MetricStatement, value: float) -> str:
    """`value` in the statement's unit, with a digit more than it has."""
    scale = 100 if "%" in statement.written else 1
    decimals = next((places for places in range(7) if statement.step * scale >= 0.999 * 10**-places), 6)
    return f"{value * scale:,.{min(decimals + 1, 6)}f}{'%' if scale == 100 else ''}"


def metric_title(metric: str) -> str:
    return METRICS[metric].title if metric in METRICS else metric
