"""How the amounts that were scored differ from the data's own."""

from collections.abc import Sequence

import numpy as np

from auditor.observe.relations import monotone
from auditor.observe.trace import Array
from auditor.records.metrics import LabelChange

_FEWEST_VALUES = 5  # With fewer, the labels are classes made from the amounts.


def label_change(labels: Array, columns: Sequence[Array]) -> LabelChange | None:
    """None if they equal one of the columns, or follow from none."""
    if not np.isfinite(labels).all() or any(np.allclose(column, labels, rtol=1e-5) for column in columns):
        return None
    sources = (column for column in columns if (np.abs(column) < 1e38).all() and monotone(column, labels))
    return next(filter(None, (_change(column, labels) for column in sources)), None)


def _change(column: Array, labels: Array) -> LabelChange | None:
    slope, intercept = np.polyfit(column - column.mean(), labels, 1)
    noise = 1e-5 * (labels.std() + np.abs(labels).max())
    if np.abs(slope * (column - column.mean()) + intercept - labels).max() <= noise:
        is_shifted = abs(intercept - slope * column.mean()) > noise
        return LabelChange(kind="shifted" if is_shifted else "scaled", unit=float(1 / abs(slope)))
    at_an_end = (labels == labels.min()) | (labels == labels.max())
    inner, ends = ([len(np.unique(each[rows])) for each in (column, labels)] for rows in (~at_an_end, at_an_end))
    is_clipped = ends[0] > ends[1] or np.allclose(column[~at_an_end], labels[~at_an_end], rtol=1e-5)
    if is_clipped and inner[1] >= _FEWEST_VALUES:
        return LabelChange(kind="clipped")
    return LabelChange(kind="curved") if monotone(labels, column) else None
