"""Intervals from labelled rows that were drawn at random."""

import numpy as np
from scipy.special import ndtri

from shiftlab.assessing.record import Range

LEVEL = 0.9


def exact_interval(right: np.ndarray) -> Range:
    """Clopper and Pearson's, which holds the truth at least as often as it says, with any number of rows."""
    from scipy.stats import binomtest  # planning a sweep imports this module, and need not wait for it

    low, high = binomtest(int(right.sum()), len(right)).proportion_ci(LEVEL)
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
