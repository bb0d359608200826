"""Intervals from labelled rows that were drawn at random."""

import numpy as np
from scipy.special import ndtri

from shiftlab.assessment.record import Range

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


def updated(guess: Range, accuracy: float, rows: float) -> Range:
    """A guess, after this accuracy was seen on so many rows.

    The guess is now and then far off, so it has the heavy tails of Student's t with 2 degrees of freedom.
    Labels that bear it out then narrow it, and labels that contradict it overrule it.
    """
    grid = (np.arange(1000) + 0.5) / 1000
    scale = (guess.high - guess.low) / 4
    logs = rows * (accuracy * np.log(grid) + (1 - accuracy) * np.log1p(-grid))
    logs -= 1.5 * np.log1p(((grid - guess.accuracy) / scale) ** 2 / 2)
    mass = np.exp(logs - logs.max()).cumsum()
    return Range(*grid[np.searchsorted(mass / mass[-1], [0.5, 0.5 - LEVEL / 2, 0.5 + LEVEL / 2])].tolist())
