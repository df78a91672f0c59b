"""Takes the source's row numbers out of a table of rows."""

import io

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from auditor.graph.rows.relations import positions, unique
from auditor.support.storage.parquet import parquet_bytes


def renumbered(parquet: bytes) -> bytes:
    """With numbers drawn at random for `row`, and sorted. It still shows which rows two sides have in common."""
    others = [name for name in pq.read_schema(io.BytesIO(parquet)).names if name != "row"]
    table = pq.ParquetFile(io.BytesIO(parquet), read_dictionary=others).read(use_threads=False).combine_chunks()
    rows = _integers(table["row"].combine_chunks())
    distinct = unique(rows)
    drawn = np.random.default_rng().permutation(len(distinct)).astype("int64")[positions(distinct, rows)]
    # One number to sort by, since Arrow takes seconds to sort millions of rows by their texts.
    key = np.zeros(len(rows), "int64")
    for name in others:
        coded = table[name].combine_chunks().dictionary_encode()
        key = key * len(coded.dictionary) + _integers(pc.rank(coded.dictionary))[_integers(coded.indices)] - 1
    table = table.set_column(table.column_names.index("row"), "row", _column(drawn))
    return parquet_bytes(table.take(_column(np.argsort(key * len(distinct) + drawn))), store_schema=False)


def _integers(column: pa.Array) -> NDArray[np.int64]:
    """`to_numpy` and `pyarrow.array` would import pandas, which takes longer than all the rest."""
    column = column.cast(pa.int64())
    return np.frombuffer(column.buffers()[1] or b"", "int64", len(column), column.offset * 8)


def _column(values: NDArray[np.int64]) -> pa.Array:
    return pa.Array.from_buffers(pa.int64(), len(values), [None, pa.py_buffer(values)])
