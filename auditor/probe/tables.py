"""Fingerprints of arrays, frames and lists, from which the auditor tells which rows went where.

A row's hash survives selection and casts. A column's order sketch (does each value exceed the one before?)
survives scaling. Small tables also keep their cells, as float64.
"""

from __future__ import annotations

import hashlib
import struct
import sys
import warnings
from typing import Any

from . import recorder

CELL_LIMIT = 2_000_000
KEPT_CELL_LIMIT = 50_000_000  # For labels and predictions, which are evidence themselves.
LABEL_LIMIT = 10_000
COLUMN_LIMIT = 512  # Columns that are named and sketched.
# Text becomes a float64 of at least this size, made from its hash; no measurement is that large.
TEXT_FLOOR = 2.0**200
_CHUNK_CELLS = 2**16
_INFORMATIVE_STEPS = 6  # A column that rises or falls less often than this could be any column.


def numpy() -> Any:
    return sys.modules["numpy"]


def text_code(text: str) -> float:
    digest = hashlib.blake2b(text.encode("utf-8", "replace"), digest_size=8).digest()
    return float(TEXT_FLOOR * (1 + (struct.unpack("<Q", digest)[0] >> 12) / 2**52))


def describe(value: Any, keep: bool = False) -> str | None:
    """Record `value` as a table and return its id; None for what is no table."""
    if value is None or isinstance(value, (str, bytes, dict)) or "numpy" not in sys.modules:
        return None
    with warnings.catch_warnings(), numpy().errstate(all="ignore"):
        warnings.simplefilter("ignore")
        return _describe_sparse(value) if hasattr(value, "tocsr") else _describe_dense(value, keep)


def _describe_dense(value: Any, keep: bool) -> str | None:
    np, labels = numpy(), {}  # type: Any, dict[str, float]
    cells, names, dtypes = _cells(value, labels)
    if cells is None:
        return None
    rows, width = cells.shape
    hashes, rises = _hash_rows(cells, has_text=bool(labels))
    kept = cells.size <= (KEPT_CELL_LIMIT if keep or width == 1 else CELL_LIMIT)
    exact = np.ascontiguousarray(cells, dtype="float64") if kept else None
    index = _integer_index(value)
    table = _identify(hashes if exact is None else exact, index, (rows, width, names, dtypes))
    if recorder.first_time(table):
        recorder.emit(
            "table",
            id=table,
            rows=rows,
            width=width,
            names=names,
            dtypes=dtypes,
            hashes=recorder.store(hashes),
            sketches=_sketches(rises, rows),
            cells=None if exact is None else recorder.store(exact),
            index=None if index is None else recorder.store(index),
            labels=labels if width == 1 and len(labels) <= LABEL_LIMIT else None,
        )
    return table


def _describe_sparse(value: Any) -> str:
    np, matrix = numpy(), value.tocsr()
    rows, width = matrix.shape
    terms = _mix(_bits(matrix.data) + _salts(width)[matrix.indices])
    # Less what a zero in that column adds, so that a sparse row hashes like its dense form.
    zeros = _mix(_salts(width))
    running = np.concatenate([np.zeros(1, "uint64"), np.cumsum(terms - zeros[matrix.indices])])
    hashes = running[matrix.indptr[1:]] - running[matrix.indptr[:-1]] + zeros.sum()
    table = _identify(hashes, None, (rows, width))
    if recorder.first_time(table):
        recorder.emit("table", id=table, rows=rows, width=width, hashes=recorder.store(hashes))
    return table


def _identify(content: Any, index: Any, form: Any) -> str:
    digest = hashlib.sha256(repr(form).encode())
    digest.update(content.reshape(-1).view("u1").data)
    if index is not None:
        digest.update(index.tobytes())
    return digest.hexdigest()[:24]


def _integer_index(value: Any) -> Any:
    index = getattr(value, "index", None)
    return numpy().asarray(index, "int64") if getattr(getattr(index, "dtype", None), "kind", "") == "i" else None


def _cells(value: Any, labels: dict[str, float]) -> tuple[Any, list[str] | None, list[str]]:
    """A two-dimensional numeric array, the columns' names and their types."""
    np = numpy()
    if hasattr(value, "columns") and hasattr(value, "iloc"):
        names = [str(name)[:200] for name in value.columns[:COLUMN_LIMIT]]
        dtypes = list(value.dtypes)
        if all(isinstance(dtype, np.dtype) and dtype.kind in "fiu" for dtype in dtypes):
            cells = value.to_numpy()
        else:
            cells = np.empty(value.shape, "float64", order="F")
            for position in range(value.shape[1]):
                cells[:, position] = _as_numbers(np.asarray(value.iloc[:, position]), labels)
        return cells, names, [str(dtype) for dtype in dtypes[:COLUMN_LIMIT]]
    if hasattr(value, "detach"):
        value = value.detach().cpu()
    if isinstance(value, (list, tuple)) and value and isinstance(value[0], (str, dict)):
        array = np.array([str(item) for item in value], dtype=object)
    elif hasattr(value, "__array__") or isinstance(value, (list, tuple, range)):
        try:
            array = np.asarray(value)
        except ValueError:  # Rows of unequal length, such as lists of tokens.
            array = np.array([str(item) for item in value], dtype=object)
    else:
        return None, None, []
    if array.ndim == 0 or array.size == 0:
        return None, None, []
    name = getattr(value, "name", None)
    cells = _as_numbers(array, labels).reshape(len(array), -1)
    return cells, [str(name)] if name is not None else None, [str(getattr(value, "dtype", array.dtype))]


def _as_numbers(array: Any, labels: dict[str, float]) -> Any:
    np = numpy()
    if array.dtype.kind in "fiub":
        return array
    if array.dtype.kind in "Mm":
        seconds = array.astype(array.dtype.name.split("[")[0] + "[ms]").astype("int64") / 1000
        return np.where(np.isnat(array), np.nan, seconds)

    def number(item: Any) -> float:
        if not isinstance(item, str):
            if item is None or type(item).__name__ in ("NAType", "NaTType"):
                return float("nan")
            if isinstance(item, (int, float, np.number, np.bool_)):
                return float(item)
            item = str(item)
        if item not in labels:
            labels[item] = text_code(item)
        return labels[item]

    return np.array([number(item) for item in array.ravel().tolist()], "float64").reshape(array.shape)


def _salts(width: int) -> Any:
    np = numpy()
    return np.arange(1, width + 1, dtype="uint64") * np.uint64(0x9E3779B97F4A7C15)


def _bits(values: Any) -> Any:
    """As float32, since libraries cast freely. Adding zero makes -0.0 the same as 0.0."""
    return (values.astype("float32") + numpy().float32(0)).view("uint32").astype("uint64")


def _mix(terms: Any) -> Any:
    # A plain multiply-and-sum is linear, and collides on rows of zeros and ones.
    np = numpy()
    terms = terms * np.uint64(0xBF58476D1CE4E5B9)
    terms ^= terms >> np.uint64(31)
    terms *= np.uint64(0x94D049BB133111EB)
    terms ^= terms >> np.uint64(29)
    return terms


def _hash_rows(cells: Any, has_text: bool) -> tuple[Any, Any]:
    """Each row's hash, and for each sketched column the packed bits of where it rises."""
    np = numpy()
    rows, width = cells.shape
    salts, hashes, rises = _salts(width), np.empty(rows, "uint64"), []
    step = max(8, _CHUNK_CELLS // max(width, 1) // 8 * 8)
    for start in range(0, rows, step):
        chunk = cells[start : start + step]
        bits = _bits(chunk)
        if has_text:
            bits = np.where(chunk >= TEXT_FLOOR, np.ascontiguousarray(chunk).view("uint64"), bits)
        bits += salts
        hashes[start : start + step] = _mix(bits).sum(axis=1)
        window = cells[start : start + step + 1, :COLUMN_LIMIT]
        rises.append(np.packbits(window[1:] > window[:-1], axis=0))
    return hashes, np.concatenate(rises) if rises else np.empty((0, 0), "uint8")


def _sketches(rises: Any, rows: int) -> list[str | None]:
    if rows <= 2 * _INFORMATIVE_STEPS:
        return []
    sketches: list[str | None] = []
    for column in numpy().ascontiguousarray(rises.T):
        data = column.tobytes()
        count = bin(int.from_bytes(data[:512], "big")).count("1")
        informative = _INFORMATIVE_STEPS <= count <= min(rows - 1, 4096) - _INFORMATIVE_STEPS
        sketches.append(hashlib.sha256(data).hexdigest()[:16] if informative else None)
    return sketches
