"""Where data enters: pandas' and NumPy's readers, and scikit-learn's data sets and generators."""

from __future__ import annotations

import os
import sys
from typing import Any

from .. import recorder, scope
from ..patching import Function, safely, wrap
from ..tables import describe
from ..times import date_columns

_PANDAS = [
    "csv",
    "table",
    "fwf",
    "parquet",
    "feather",
    "excel",
    "json",
    "pickle",
    "stata",
    "hdf",
    "sql",
    "sql_query",
]


def _load(original: Function, args: Any, kwargs: Any) -> Any:
    result = scope.run_hidden(original, args, kwargs)
    safely(_record_load, original, next(iter([*args, *kwargs.values()]), None), result)
    return result


def _load_for_repository(original: Function, args: Any, kwargs: Any) -> Any:
    """Libraries read their own resources with NumPy; those are not the repository's data."""
    if safely(recorder.site_of, sys._getframe(2)):
        return _load(original, args, kwargs)
    return original(*args, **kwargs)


def _record_load(loader: Function, source: Any, result: Any) -> None:
    library = loader.__module__.partition(".")[0]
    if not isinstance(source, (str, os.PathLike)):
        source = getattr(source, "name", None)
    path = None
    if library != "sklearn" and isinstance(source, (str, os.PathLike)) and os.path.isfile(source):
        path = recorder.in_repository(os.fspath(source))
    names = None
    if isinstance(result, dict) and "data" in result:  # A Bunch.
        names, arrays = result.get("feature_names"), [result["data"], result.get("target")]
    elif type(result).__name__ == "NpzFile":
        arrays = [result[name] for name in result.files[:20]]
    else:
        arrays = list(result[:2]) if isinstance(result, tuple) else [result]
    tables = [table for table in map(describe, arrays) if table]
    if tables:
        recorder.emit(
            "load",
            loader=f"{library}.{loader.__name__}",
            path=path,
            tables=tables,
            names=None if names is None else [str(name) for name in names][:512],
            times=safely(date_columns, arrays[0]) or {},
            site=recorder.site(),
        )


def _patch_pandas(module: Any) -> None:
    for name in _PANDAS:
        wrap(module, f"read_{name}", _load)


def _patch_numpy(module: Any) -> None:
    for name in ("load", "loadtxt", "genfromtxt"):
        wrap(module, name, _load_for_repository)


def _patch_datasets(module: Any) -> None:
    for name in module.__all__:
        if name.startswith(("load_", "fetch_", "make_")) and name in vars(module):
            wrap(module, name, _load)


PATCHES = {"pandas": _patch_pandas, "numpy": _patch_numpy, "sklearn.datasets": _patch_datasets}
