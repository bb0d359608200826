"""Intervals from labelled rows that were drawn at random."""

from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, ndtri

LEVEL = 0.9


class Range(NamedTuple):
    accuracy: float
    low: float
    high: float


def exact_interval(right: np.ndarray) -> Range:
    """Clopper and Pearson's, which holds the truth at least as often as it says, with any number of rows."""
    hits, misses, tail = int(right.sum()), int((~right).sum()), (1 - LEVEL) / 2
    low = betaincinv(hits, misses + 1, tail) if hits else 0
    high = betaincinv(hits + 1, misses, 1 - tail) if misses else 1
    return Range(float(right.mean()), float(low), float(high))


def paired_interval(
    right: np.ndarray, reference_right: np.ndarray, level: float = 0.95
) -> tuple[float, float]:
    """For a difference of accuracies (Agresti and Min 2005). It holds with few rows, or none that differ."""
    rows = len(right) + 2
    wins, losses = (right & ~reference_right).sum() + 0.5, (~right & reference_right).sum() + 0.5
    margin = ndtri(0.5 + level / 2) * np.sqrt(wins + losses - (wins - losses) ** 2 / rows) / rows
    return max(-1.0, (wins - losses) / rows - margin), min(1.0, (wins - losses) / rows + margin)


def gain(right: np.ndarray, reference_right: np.ndarray) -> Range:
    low, high = paired_interval(right, reference_right, LEVEL)
    return Range(float(right.mean() - reference_right.mean()), float(low), float(high))
