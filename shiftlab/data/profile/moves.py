"""A column's values in a few numbers, and how far other rows lie from those.

A move is in standard deviations. A row that changes its category counts as two, as it would in a column of
as many zeros as ones.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from shiftlab.data.rows import Inputs, Rows, Span, dense, independent_rows
from shiftlab.data.table import rounded

SLICES, REACH, COMMON_VALUES, DECIMALS, SHAPE_ROWS = 20, 6, 15, 5, 500
LEAST_SPREAD = {"number": 0.1, "date": 0.5, "several": 0.5}
"""In prepared units, so that a column that hardly varied does not seem to leap."""
CHANCE = 3.0
"""So many standard errors of a move are put down to chance."""
MEAN_ERROR = (2 / np.pi) ** 0.5
"""The mean size of a normal error, in standard errors."""

Shape = dict[str, Any]
MOST_GROUPS, TRIED_ROWS, ALL_TRIED_ROWS = 200, 150, 6000
"""Columns are disturbed one at a time. Beyond so many, neighbours are disturbed together."""


class Move(NamedTuple):
    size: float
    chance: float
    """The size that rows of the same kind might show."""
    words: str = ""


def shape_of(span: Span, rows: Rows) -> Shape:
    shape = _shape_of(span, rows.inputs)
    return shape if rows.groups is None else shape | {"rows": round(_independent(span, rows, shape), 1)}


def _shape_of(span: Span, rows: Inputs) -> Shape:
    own = rows[:, span.columns]
    if span.kind == "whole":
        return {"mean": _plain(_mean(own)), "variance": _variance(own)}
    if span.kind == "category":
        shares = _mean(own)
        common = np.argsort(-shares, kind="stable")[: min(COMMON_VALUES, np.count_nonzero(shares))]
        return {"values": common.tolist(), "shares": _plain(shares[common]), "unknown": _unknown(shares)}
    values, missing = _numbers(span, rows)
    values = values if len(values) else np.zeros((1, span.width))
    center, spread = values.mean(0), values.std(0).clip(LEAST_SPREAD[span.kind])
    slices = _slices(values, center, spread)
    return {"center": _plain(center), "spread": _plain(spread), "slices": _plain(slices), "missing": missing}


def move(span: Span, before: Shape, count: int, sample: Rows) -> Move:
    """`before` sums up `count` rows. Time that merely moves on is no move."""
    if span.kind == "date":
        return Move(0, 0)
    rows, sizes = sample.inputs, (before.get("rows", count), _independent(span, sample, before))
    noise = float(np.sqrt(1 / sizes[0] + 1 / sizes[1]))
    if span.kind == "whole":
        return _of_whole(rows[:, span.columns], before, *sizes)
    if span.kind == "category":
        return _of_category(span, _mean(rows[:, span.columns]), before, noise)
    values, missing = _numbers(span, rows)
    gaps, given = abs(missing - before["missing"]), min(1 - missing, 1 - before["missing"])
    words = f"empty in {missing:.0%} of the rows, against {before['missing']:.0%}"
    if not given:
        return Move(gaps, CHANCE * noise / 2, words)
    center, spread = np.array(before["center"]), np.array(before["spread"])
    # The slices are sorted and equally heavy, so this is the Wasserstein distance.
    size = given * float(np.abs(_slices(values, center, spread) - before["slices"]).mean(0).max())
    if size > gaps:
        then, now = (span.unit[0] + span.unit[1] * each[0] for each in (center, values.mean(0)))
        words = f"{rounded(now)} on average, against {rounded(then)}" if span.kind == "number" else ""
    return Move(size + gaps, CHANCE * noise, words)


def leanings_on(
    spans: Sequence[Span],
    shapes: Sequence[Shape],
    samples: Sequence[Inputs],
    predict: Callable[[np.ndarray], np.ndarray],
) -> list[float]:
    """How far the probabilities change if a column moves by one unit, against the most telling column.

    The first sample is disturbed. A column may be constant there and matter all the same, hence the others.
    """
    if len(spans) == 1:
        return [1.0]
    groups = np.array_split(np.arange(len(spans)), min(len(spans), MOST_GROUPS))
    rows = dense(samples[0][: min(TRIED_ROWS, ALL_TRIED_ROWS // len(groups))])
    pool = np.concatenate([dense(each[:TRIED_ROWS]) for each in samples])
    random, before, effects = np.random.default_rng(0), predict(rows), np.zeros(len(spans))
    for group in groups:
        moved, changed = rows.copy(), 1.0
        for at in group:
            span = spans[at]
            if span.kind == "number":
                given = True if span.flag is None else rows[:, span.flag] < 0.5
                moved[:, span.start] += given * random.choice([-1, 1], len(rows)) * shapes[at]["spread"][0]
            else:
                moved[:, span.columns] = random.choice(pool[:, span.columns], len(rows))
                changed = max(0.5, (moved != rows).any(1).mean()) * (2 if span.kind == "category" else 1)
        effects[group] = np.abs(predict(moved) - before).sum(1).mean() / changed
    return (effects / max(effects.max(), 1e-9)).round(4).tolist()


def _independent(span: Span, rows: Rows, before: Shape) -> float:
    if rows.groups is None:
        return len(rows)
    variance = float(np.square(before["spread"]).sum()) if span.kind == "number" else 0.0
    values = dense(rows.inputs[:, span.start : span.start + min(span.width, SHAPE_ROWS)])
    return independent_rows(values, np.ones(len(rows)), rows.groups, variance)


def _of_category(span: Span, shares: np.ndarray, before: Shape, noise: float) -> Move:
    now = np.append(shares[before["values"]], _unknown(shares))
    then = np.append(before["shares"], before["unknown"])
    now, then = (np.append(each, max(0, 1 - each.sum())) for each in (now, then))
    names = [*(f"'{span.values[at] or '(empty)'}'" for at in before["values"]), "new values", "rare values"]
    most = int(np.argmax(now - then))
    deviations = np.sqrt((now + then) / 2 * (1 - (now + then) / 2).clip(0))
    chance = noise * (MEAN_ERROR * deviations.sum() + CHANCE - MEAN_ERROR)
    words = f"{names[most]} in {now[most]:.0%} of the rows, against {then[most]:.0%}"
    return Move(float(np.abs(now - then).sum()), float(chance), words)


def _of_whole(rows: Inputs, before: Shape, count: float, size: float) -> Move:
    """How far the mean has moved, against how the rows spread in that direction.

    In many dimensions two means always differ by chance, so that part is taken off (Bai and Saranadasa 1996).
    """
    step = _mean(rows) - before["mean"]
    squared = (
        step @ step
        - max(_variance(rows), before["variance"] * (size < 3)) / size
        - before["variance"] / count
    )
    few = dense(rows[:SHAPE_ROWS]).astype(np.float64)
    few -= few.mean(0)
    products = few @ few.T
    pairs = max(1, len(few) * (len(few) - 1))
    scatter = np.sqrt((np.square(products).sum() - np.square(products.diagonal()).sum()) / pairs)
    along = np.square(few @ step).mean() / max(step @ step, 1e-12)
    # A batch that hardly varies would make any step seem large.
    variance = max(along, before["variance"] / min(len(step), 100), 1e-12)
    chance = (
        (CHANCE + 1) * np.sqrt(2) * (scatter if size > 2 else before["variance"]) * (1 / size + 1 / count)
    )
    return Move(min(REACH, float(np.sqrt(max(0, squared) / variance))), float(np.sqrt(chance / variance)))


def _numbers(span: Span, rows: Inputs) -> tuple[np.ndarray, float]:
    """The rows that have a value, and the share of the others."""
    values = dense(rows[:, span.columns]).astype(np.float64)
    if span.flag is None:
        return values, 0.0
    gaps = dense(rows[:, [span.flag]])[:, 0] > 0.5
    return values[~gaps], float(gaps.mean())


def _slices(values: np.ndarray, center: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """The mean of each twentieth of each sorted column, in its spreads."""
    totals = np.sort(((values - center) / spread).clip(-REACH, REACH), 0).cumsum(0) / len(values)
    cuts, places = np.linspace(0, len(values), SLICES + 1), np.arange(len(values) + 1)
    return SLICES * np.diff([np.interp(cuts, places, np.append(0, each)) for each in totals.T]).T


def _mean(rows: Inputs) -> np.ndarray:
    return np.asarray(rows.mean(0, dtype=np.float64)).ravel()


def _variance(rows: Inputs) -> float:
    """Summed over the columns."""
    squares, count = _mean(rows.power(2) if sparse.issparse(rows) else np.square(rows)), rows.shape[0]
    return max(0.0, float((squares - _mean(rows) ** 2).sum())) * count / max(1, count - 1)


def _unknown(shares: np.ndarray) -> float:
    return max(0.0, round(1 - float(shares.sum()), DECIMALS))


def _plain(values: np.ndarray) -> list[Any]:
    return values.round(DECIMALS).tolist()
