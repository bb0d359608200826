"""Values that lie far apart from the rest of their column."""

import re
from typing import Any

import numpy as np

FEWEST_VALUES, MOST_SHARE, RARE_SHARE, FEW_KINDS = 20, 0.2, 0.02, 3
GAP, GAP_OF_A_CODE = 20, 3
"""The empty stretch before them, in ranges of the rest. A code for "not known", such as -999, needs less."""
CODE = r"9{3,}[789](\.9+)?|-9+[789](\.9+)?|-?8{4,}|-?214748364[78]|-?[\d.]+e\+([23]\d)"
SHORT_CODE = r"9{1,2}9(\.9+)?|99[78]"
"""In a column with other extreme values, 999 is just one more."""
HUGE = 1e20
"""From here on, CODE matches every number."""
ROOM = 2
"""Values are extreme only beyond this many ranges of the usual ones."""
SQUEEZE = 0.1
"""A value that lies a thousand ranges out ends up less than one range out."""


def usual_range(values: np.ndarray) -> tuple[float, float]:
    """The least and the greatest value that is no outlier. A long tail has no gap in it, and so stays."""
    ordered = np.sort(values[~np.isnan(values)])
    if len(ordered) < FEWEST_VALUES:
        return (float(ordered[0]), float(ordered[-1])) if len(ordered) else (0.0, 0.0)
    return -_greatest_usual(-ordered[::-1], -1), _greatest_usual(ordered, 1)


def _greatest_usual(ordered: np.ndarray, sign: int) -> float:
    count = len(ordered)
    start = count - int(MOST_SHARE * count) - 1
    top = ordered[start:]
    gaps, ranges = np.diff(top), top[:-1] - ordered[count - start - 1]
    for cut in np.flatnonzero((ranges > 0) & (gaps > GAP_OF_A_CODE * ranges)):
        beyond = top[cut + 1 :]
        is_code = _is_code(sign * beyond[0], f"{CODE}|{SHORT_CODE}")
        is_few = len(beyond) <= RARE_SHARE * count or len(np.unique(beyond)) <= FEW_KINDS
        if is_few and (is_code or gaps[cut] > GAP * ranges[cut]):
            return float(top[cut])
    return float(top[-1])


def fit_extremes(parts: list[np.ndarray]) -> dict[str, Any]:
    """The `usual` bounds of all the parts, and whether real values beyond them are `squeezed`."""
    ranges = np.array([usual_range(part) for part in parts if not np.isnan(part).all()] or [(0, 0)])
    low, high = float(ranges[:, 0].min()), float(ranges[:, 1].max())
    if low == high:
        return {}
    fitted: dict[str, Any] = {"usual": [low, high]}
    has_real_ones = any(_beyond(tamed(part, fitted), fitted["usual"], ROOM).any() for part in parts)
    return fitted | ({"squeezed": True} if has_real_ones else {})


def tamed(values: np.ndarray, fitted: dict[str, Any]) -> np.ndarray:
    """A code for "not known" becomes a gap. A real extreme keeps its rank, but cannot swamp the scale.

    Whatever lies outside a stored `valid` range is a gap too.
    """
    if valid := fitted.get("valid"):
        return np.where(_beyond(values, valid), np.nan, values)
    if "usual" not in fitted:
        return values
    (low, high), squeezed = fitted["usual"], fitted.get("squeezed")
    pattern = CODE if squeezed else f"{CODE}|{SHORT_CODE}"
    extremes = np.unique(values[_beyond(values, fitted["usual"], ROOM)])
    if codes := [each for each in extremes if _is_code(each, pattern)]:
        values = np.where(np.isin(values, codes), np.nan, values)
    if not squeezed:
        return values
    inside, width = values.clip(low, high), high - low
    return inside + np.sign(values - inside) * SQUEEZE * width * np.log1p(np.abs(values - inside) / width)


def listed_codes(pattern: str) -> list[float]:
    """The numbers below HUGE that CODE or SHORT_CODE matches, for a program that has no patterns for them."""
    stems = [
        *(f"{'9' * count}{last}" for count in range(1, 16) for last in "789"),
        *("8" * count for count in range(4, 17)),
    ]
    spelt = (
        f"{sign}{stem}.{'9' * nines}"
        for sign in "+-"
        for stem in (*stems, "2147483647", "2147483648")
        for nines in range(15)
    )
    return sorted(value for value in set(map(float, spelt)) if _is_code(np.float64(value), pattern))


def _beyond(values: np.ndarray, bounds: list[float], room: float = 0) -> np.ndarray:
    low, high = bounds
    return (values < low - room * (high - low)) | (values > high + room * (high - low))


def _is_code(value: np.floating, pattern: str) -> bool:
    # float32 holds seven digits, and rounds a longer row of nines up.
    is_rounded = value.dtype == np.float32 and abs(value) >= 1e8 and np.log10(abs(float(value))) % 1 < 1e-7
    return is_rounded or re.fullmatch(pattern, str(value).removesuffix(".0")) is not None
