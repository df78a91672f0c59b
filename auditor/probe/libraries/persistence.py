"""Saving a model: which estimators, in which state, went into which file."""

from __future__ import annotations

import hashlib
import os
import sys
from typing import Any

from .. import models, recorder, scope
from ..patching import Function, argument, safely, wrap


def _save(original: Function, args: Any, kwargs: Any) -> Any:
    result = scope.run_hidden(original, args, kwargs)
    if "sklearn.base" in sys.modules:
        saved, destination = argument(args, kwargs, 0, "obj", "value"), None
        if not isinstance(result, bytes):
            destination = argument(args, kwargs, 1, "file", "filename")
        safely(_record_save, saved, destination, result)
    return result


def _record_save(saved: Any, destination: Any, result: Any) -> None:
    estimators = models.fitted_estimators(saved)
    if not estimators:
        return
    path, digest = None, None
    if isinstance(result, bytes):
        digest = hashlib.sha256(result).hexdigest()
    else:
        name = destination if isinstance(destination, (str, os.PathLike)) else getattr(destination, "name", None)
        path = recorder.in_repository(os.fspath(name)) if isinstance(name, (str, os.PathLike)) else None
    recorder.emit(
        "save",
        path=path,
        sha256=digest,
        models=[
            {
                "estimator": type(models.core(estimator)).__name__,
                "fitted_state": models.state(estimator),
                "state": models.measure(estimator)["state"],
            }
            for estimator in estimators[:100]
        ],
        site=recorder.site(),
    )


def _patch_serialiser(module: Any) -> None:
    wrap(module, "dump", _save)
    if module.__name__ in ("pickle", "skops.io"):  # Workers are fed through the others' `dumps`.
        wrap(module, "dumps", _save)


def _patch_booster(class_name: str) -> Any:
    return lambda module: wrap(getattr(module, class_name), "save_model", _save)


PATCHES = dict.fromkeys(("pickle", "joblib", "cloudpickle", "dill", "skops.io"), _patch_serialiser)
PATCHES["xgboost.sklearn"] = _patch_booster("XGBModel")
