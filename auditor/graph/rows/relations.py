"""How two columns of the same rows relate."""

import numpy as np

from auditor.graph.trace.reader import Array

_MOST_CLASSES = 1000
FIRST_LOOK = 4000  # Rows. Most pairs of long columns differ in these already.
_GLANCE = 200


def unique(values: Array) -> Array:
    """As `np.unique`, which since NumPy 2.3 hashes integers unless it counts them: 50 times slower on a million."""
    if np.size(values) <= FIRST_LOOK:
        return np.unique(values)
    if (ends := _close_together(values)) is None:
        return np.unique(values, return_counts=True)[0]
    is_there = np.zeros(ends[1] - ends[0] + 1, bool)
    is_there[values - ends[0]] = True
    return np.flatnonzero(is_there) + ends[0]


def _close_together(values: Array) -> tuple[int, int] | None:
    """The least and the greatest of integers that need no sorting, as row ids do not."""
    if values.dtype != np.int64:
        return None
    least, greatest = int(values.min()), int(values.max())
    return (least, greatest) if greatest - least < 8 * values.size else None


def same(first: Array, second: Array) -> bool:
    """Equal but for a cast to float32."""
    if first.shape != second.shape:
        return False
    if first.ndim and len(first) > FIRST_LOOK and not same(first[:FIRST_LOOK], second[:FIRST_LOOK]):
        return False
    if (first == second).all():
        return True
    # Text is stored as huge numbers that are equal or unrelated, never merely close.
    tolerance = np.where(np.abs(second) < 1e38, 2e-7 * np.abs(second), 0.0)
    with np.errstate(invalid="ignore"):
        close = (first == second) | (np.abs(first - second) <= tolerance)
    return bool((close | (np.isnan(first) & np.isnan(second))).all())


def recoding(source: Array, target: Array) -> dict[float, float] | None:
    """The table that turns each of a few distinct values of `source` into `target`, if there is one."""
    if len(source) > FIRST_LOOK and len(unique(source[:FIRST_LOOK])) > _MOST_CLASSES:
        return None
    if len(source) > 2 * _GLANCE and not determines(source[:_GLANCE], target[:_GLANCE]):
        return None
    values, first, inverse = np.unique(source, return_index=True, return_inverse=True)
    # With a value for nearly every row, anything would be a recoding.
    if len(values) > min(_MOST_CLASSES, len(source) / 2) or not same(target[first][inverse], target):
        return None
    return dict(zip(values.tolist(), target[first].tolist(), strict=True))


def determines(source: Array, target: Array) -> bool:
    """Whether rows that are equal in `source` are equal in `target`."""
    _, first, inverse = np.unique(source, return_index=True, return_inverse=True)
    return same(target[first][inverse], target)


def is_recoded(source: Array, target: Array) -> bool:
    """Whether the two are the same classes under other codes."""
    coding = recoding(source, target)
    return coding is not None and len(set(coding.values())) == len(coding)


def monotone(source: Array, target: Array) -> bool:
    """Whether `target` rises, or falls, with `source`: a rescaling, a logarithm or a threshold."""
    if any(len(source) > 2 * n and _rises_and_falls(source[:n], target[:n]) for n in (_GLANCE, FIRST_LOOK)):
        return False
    order = np.argsort(source, kind="stable")
    steps, tied = np.diff(target[order]), np.diff(source[order]) == 0
    return bool(steps.any() and not steps[tied].any() and ((steps >= 0).all() or (steps <= 0).all()))


def _rises_and_falls(source: Array, target: Array) -> bool:
    steps = np.diff(target[np.argsort(source, kind="stable")])
    return bool((steps > 0).any() and (steps < 0).any())


def follows(source: Array, target: Array) -> bool:
    if source.shape != target.shape:
        return False
    if same(source, target):
        return True
    return (recoding(source, target) is not None or monotone(source, target)) and len(unique(target)) > 1


def positions(keys: Array, wanted: Array) -> Array:
    """Where each of `wanted` first stands in `keys`, or -1."""
    if not len(keys):
        return np.full(len(wanted), -1)
    if wanted.dtype == np.int64 and (ends := _close_together(keys)):
        least, greatest = ends
        at = wanted - least
        at[(wanted < least) | (wanted > greatest)] = -1
        if greatest - least + 1 == len(keys) and (keys[1:] > keys[:-1]).all():
            return np.asarray(at)
        table = np.full(greatest - least + 2, -1)
        table[keys[::-1] - least] = np.arange(len(keys) - 1, -1, -1)
        return np.asarray(table[at])
    if len(wanted) > FIRST_LOOK and not overlap(keys, wanted):
        return np.full(len(wanted), -1)
    order = np.argsort(keys, kind="stable")
    found = order[np.minimum(np.searchsorted(keys[order], wanted), len(keys) - 1)]
    return np.where(keys[found] == wanted, found, -1)


def overlap(first: Array, second: Array) -> bool:
    """Whether they share a value. Values sort ten times as fast as their positions do."""
    if not len(first) or not len(second):
        return False
    if (first == second[0]).any():
        return True
    first, second = np.sort(first), np.sort(second)
    return bool((first[np.minimum(np.searchsorted(first, second), len(first) - 1)] == second).any())
