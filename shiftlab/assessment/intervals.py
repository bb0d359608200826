"""Figures with their ranges, and intervals from labelled rows that were drawn at random."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from shiftlab.data.rows import independent_rows

LEVEL = 0.9


class Range(NamedTuple):
    accuracy: float
    low: float
    high: float

    def span(self, decimals: int = 0) -> str:
        """Give it the decimals of the accuracy beside it, which could otherwise seem to lie outside."""
        return f"{self.low:.{decimals}%} to {self.high:.{decimals}%}"


class Figure(NamedTuple):
    """A measure's value, with a range that should hold the truth nine times in ten."""

    value: float
    low: float
    high: float
    rows: float = 0
    """The labelled rows behind it, counted as far as they are independent."""

    @property
    def range(self) -> Range:
        return Range(*self[:3])


Figures = dict[str, Figure]


def as_json(figures: Figures) -> dict[str, dict[str, float]]:
    return {name: figure._asdict() for name, figure in figures.items()}


def from_json(entries: dict[str, dict[str, float]] | None) -> Figures:
    return {name: Figure(**entry) for name, entry in (entries or {}).items()}


def paired_interval(
    right: np.ndarray, reference_right: np.ndarray, level: float = 0.95
) -> tuple[float, float]:
    """For a difference of accuracies on independent rows."""
    return _paired((right & ~reference_right).sum(), (~right & reference_right).sum(), len(right), level)


def paired_gain(
    right: np.ndarray, reference_right: np.ndarray, weights: np.ndarray, groups: np.ndarray | None
) -> Range:
    changes = right.astype(float) - reference_right
    rows = independent_rows(changes, weights, groups)
    wins, losses = (float(np.average(changes == each, weights=weights)) for each in (1, -1))
    return Range(wins - losses, *_paired(wins * rows, losses * rows, rows, LEVEL))


def _paired(wins: float, losses: float, rows: float, level: float) -> tuple[float, float]:
    """Agresti and Min's (2005) interval, which holds with few rows, or none that differ."""
    wins, losses, rows = wins + 0.5, losses + 0.5, rows + 2
    margin = ndtri(0.5 + level / 2) * np.sqrt(wins + losses - (wins - losses) ** 2 / rows) / rows
    return float(max(-1, (wins - losses) / rows - margin)), float(min(1, (wins - losses) / rows + margin))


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
