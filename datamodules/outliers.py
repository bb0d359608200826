"""Values that lie far apart from the rest of their column."""

import re

import numpy as np

FEWEST_VALUES, MOST_SHARE, RARE_SHARE, FEW_KINDS = 20, 0.2, 0.02, 3
GAP, GAP_OF_A_CODE = 20, 3
"""The empty stretch before them, in ranges of the rest. A code for "not known", such as -999, needs less."""


def usual_range(values: np.ndarray) -> tuple[float, float]:
    """The least and the greatest value that is no outlier. A long tail has no gap in it, and so stays."""
    ordered = np.sort(values[~np.isnan(values)])
    if len(ordered) < FEWEST_VALUES:
        return (float(ordered[0]), float(ordered[-1])) if len(ordered) else (0.0, 0.0)
    return -_greatest_usual(-ordered[::-1]), _greatest_usual(ordered)


def _greatest_usual(ordered: np.ndarray) -> float:
    count = len(ordered)
    start = count - int(MOST_SHARE * count) - 1
    top = ordered[start:]
    gaps, ranges = np.diff(top), top[:-1] - ordered[count - start - 1]
    for cut in np.flatnonzero((ranges > 0) & (gaps > GAP_OF_A_CODE * ranges)):
        beyond = top[cut + 1 :]
        is_code = re.fullmatch(r"-?9{2,}(\.9+)?|1e\+\d+|-?10{6,}", f"{beyond[0]:.15g}") is not None
        is_few = len(beyond) <= RARE_SHARE * count or len(np.unique(beyond)) <= FEW_KINDS
        if is_few and (is_code or gaps[cut] > GAP * ranges[cut]):
            return float(top[cut])
    return float(top[-1])


def limits_of(parts: list[np.ndarray]) -> list[float] | None:
    """Bounds that leave the usual values ample room and shut out each part's outliers; None without any."""
    ranges = np.array([usual_range(part) for part in parts if not np.isnan(part).all()] or [(0, 0)])
    low, high = float(ranges[:, 0].min()), float(ranges[:, 1].max())
    low, high = low - 2 * (high - low), high + 2 * (high - low)
    return [low, high] if any(((part < low) | (part > high)).any() for part in parts) else None
