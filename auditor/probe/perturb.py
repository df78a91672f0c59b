"""Spoils predictions on request, so that the auditor can see which reported numbers follow them."""

from __future__ import annotations

import random
from typing import Any

from .fingerprints import numpy


def spoil(predictions: Any) -> Any:
    """Shuffle half of the rows: the same ones for labels as for probabilities, and in every run."""
    if not isinstance(predictions, numpy().ndarray) or predictions.ndim == 0 or len(predictions) < 4:
        return predictions
    generator = random.Random(len(predictions))
    rows = generator.sample(range(len(predictions)), len(predictions) // 2)
    spoilt = predictions.copy()
    spoilt[rows] = predictions[rows[1:] + rows[:1]]
    return spoilt
