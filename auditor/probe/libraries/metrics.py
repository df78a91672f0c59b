"""scikit-learn's metrics, wrapped in their defining modules so that scorers made from them are seen too."""

from __future__ import annotations

from typing import Any

from .. import models, recorder, scope
from ..patching import Function, argument, safely, wrap
from ..tables import describe

_ENDINGS = ("_score", "_error", "_loss", "_report", "_matrix", "_corrcoef", "_support", "_curve")


def _metric(original: Function, args: Any, kwargs: Any) -> Any:
    result = scope.run_hidden(original, args, kwargs)
    if not scope.current().fold:
        safely(_record_metric, original.__name__, args, kwargs, result)
    return result


def _record_metric(name: str, args: Any, kwargs: Any, result: Any) -> None:
    value = models.plain(result)
    recorder.emit(
        "metric",
        name=name,
        truth=describe(argument(args, kwargs, 0, "y_true", "y1"), True),
        estimate=describe(argument(args, kwargs, 1, "y_pred", "y_score", "y_proba", "y_prob", "y2"), True),
        options={key: models.plain(option) for key, option in kwargs.items() if not key.startswith("y")},
        value=value if isinstance(value, (int, float)) else None,
        site=recorder.site(),
    )


def _patch(module: Any) -> None:
    for name, member in list(vars(module).items()):
        defined_here = getattr(member, "__module__", None) == module.__name__
        if defined_here and name.endswith(_ENDINGS) and not name.startswith("_"):
            wrap(module, name, _metric)


PATCHES = {f"sklearn.metrics.{name}": _patch for name in ("_classification", "_regression", "_ranking")}
