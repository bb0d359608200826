"""Telling another unit from a plain shift. A unit is a known factor that puts a column back in its place."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from shiftlab.data.profile.cells import Summary

LARGE_FACTORS = (*(10.0**power for power in (1, 2, 3, 4, 6, 9)), 25.4, 60, 255, 3600)
SMALL_FACTORS = (1.609, 2.2046, 2.54, 3.281, 3.6, 7.5, 12, 18, 24)
"""Miles, pounds, inches, feet, km/h, mmHg, months, mg/dl and hours. Real shifts can be of this size."""
FEWEST_VALUES = 5
ROWS_FOR_A_TAIL = 1000
"""A column that is mostly one value shows its size only in its tail, which leaps among fewer rows."""
MOVED, FAR = 1.0, 5.0
"""In spreads: the distance from a column's 5th to its 95th percentile."""


class Conversion(NamedTuple):
    factor: float
    offset: float
    words: str


CONVERSIONS = [
    *(
        each
        for factor in (*LARGE_FACTORS, *SMALL_FACTORS)
        for words in [f"about {factor:,.0f} times" if factor > 30 else f"about {factor:.3g} times"]
        for each in (Conversion(factor, 0, f"{words} larger"), Conversion(1 / factor, 0, f"{words} smaller"))
    ),
    Conversion(1.8, 32, "like Fahrenheit for Celsius"),
    Conversion(1 / 1.8, -32 / 1.8, "like Celsius for Fahrenheit"),
    Conversion(1, 273.15, "like kelvins for Celsius"),
    Conversion(1, -273.15, "like Celsius for kelvins"),
]


def other_units(known: dict[str, Summary], new: dict[str, Summary]) -> dict[str, str]:
    """The columns that seem to be in another unit, each with how.

    Where many columns have moved, some fit a factor by chance; then only one that most of them share counts.
    """
    names = [name for name, each in new.items() if each.quantiles and name in known and known[name].quantiles]
    moved = [name for name in names if distance(known[name], new[name]) > MOVED]
    found = {name: words for name in moved if (words := _conversion(known[name], new[name]))}
    if len(moved) - len(found) <= max(1, len(names) // 10):
        return found
    shared = Counter(found.values())
    return {name: words for name, words in found.items() if shared[words] > len(moved) / 2}


def distance(known: Summary, new: Summary) -> float:
    """How far the new values lie from the known ones, in the smaller of their spreads."""
    assert new.quantiles is not None
    return _distance(known, np.array(new.quantiles), _has_a_shape(new))


def is_far(known: Summary, new: Summary) -> bool:
    """Whether most of the new values lie well outside all the known ones."""
    if not known.bounds or not new.quantiles or known.bounds[0] == known.bounds[1]:
        return False
    low, high = known.bounds
    return max(low - new.quantiles[2], new.quantiles[2] - high) > max(high - low, FAR * _spread(known))


def _conversion(known: Summary, new: Summary) -> str | None:
    assert known.quantiles is not None
    values, has_shape, before = np.array(new.quantiles), _has_a_shape(new), distance(known, new)
    if not has_shape and not is_far(known, new):
        return None
    if has_shape and values[1] == values[3] and min(known.rows, new.rows) < ROWS_FOR_A_TAIL:
        return None
    after, best = min(
        (_distance(known, (values - each.offset) / each.factor, has_shape), each) for each in CONVERSIONS
    )
    if (
        max(best.factor, 1 / best.factor) > 9.9
        and round(max(best.factor, 1 / best.factor), 3) not in SMALL_FACTORS
    ):
        return best.words if after < 0.6 and after < before / 6 else None
    apart = values[0] > known.quantiles[-1] or values[-1] < known.quantiles[0]
    return best.words if apart and has_shape and after < 0.2 and after < before / 8 else None


def _distance(known: Summary, values: np.ndarray, has_shape: bool) -> float:
    assert known.quantiles is not None
    spread, own = _spread(known), values[-1] - values[0]
    if not spread:
        return 0.0
    if not has_shape:
        return float(abs(values[2] - known.quantiles[2]) / spread)
    return float(np.abs(values - known.quantiles).mean() / min(spread, own))


def _has_a_shape(summary: Summary) -> bool:
    assert summary.quantiles is not None
    return (
        summary.rows * (1 - summary.missing) >= FEWEST_VALUES and summary.quantiles[-1] > summary.quantiles[0]
    )


def _spread(summary: Summary) -> float:
    assert summary.quantiles is not None
    assert summary.bounds is not None
    return summary.quantiles[-1] - summary.quantiles[0] or summary.bounds[1] - summary.bounds[0]
