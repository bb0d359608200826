"""How the two domains differ, in forms that a person can look at: columns, words and a map."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from shiftlab.adapting.page.exhibits import ColumnShift, Point, Word
from shiftlab.data.cells.rich import words
from shiftlab.data.profile.cells import WHOLE_ROW, Cells
from shiftlab.data.profile.faults import Gathered
from shiftlab.data.rows import Rows, spread
from shiftlab.data.table import rounded

BINS, RANKING_BINS, SHOWN_VALUES = 20, 8, 6
SHOWN_WORDS, FEWEST_TEXTS, LONGEST_WORD = 10, 3, 30
MAP_ROWS = 300


def column_shifts(source: Gathered, target: Gathered, private: bool) -> list[ColumnShift]:
    """The most changed first. `private` leaves out the categories, and gives numbers only by their rank."""
    pairs = ((name, column, target[name]) for name, column in source.items() if name != WHOLE_ROW)
    found = [
        _categories(name, first, second, private) if first.counts else _numbers(name, first, second, private)
        for name, first, second in pairs
        if first.counts or len(first.sample)
    ]
    return sorted(found, key=lambda each: -each.distance)


def _numbers(name: str, source: Cells, target: Cells, private: bool) -> ColumnShift:
    both = [each.sample for each in (source, target) if len(each.sample)]
    ends = np.array([np.quantile(each, [0.01, 0.99]) for each in both])
    low, high = ends.min(), max(ends.max(), ends.min() + 1e-9 * max(1, abs(ends.min())))

    def shares(column: Cells, inner_edges: np.ndarray) -> np.ndarray:
        counts = np.bincount(np.searchsorted(inner_edges, column.sample), minlength=len(inner_edges) + 1)
        return counts / max(1, len(column.sample)) * (1 - _missing(column))

    # Few bins with as many rows each, so that chance and long tails do not decide the ranking.
    even = np.quantile(np.concatenate(both), np.linspace(0, 1, RANKING_BINS + 1)[1:-1])
    drawn = even if private else np.linspace(low, high, BINS + 1)[1:-1]
    return ColumnShift(
        name,
        _distance(shares(source, even), shares(target, even)),
        shares(source, drawn).tolist(),
        shares(target, drawn).tolist(),
        ["lower", "higher"] if private else [rounded(low), rounded(high)],
        True,
        (_missing(source), _missing(target)),
    )


def _categories(name: str, source: Cells, target: Cells, private: bool) -> ColumnShift:
    totals = source.counts + target.counts
    values = list(totals)
    first, second = (
        np.array([column.counts[value] for value in values]) / max(1, column.rows)
        for column in (source, target)
    )
    ranked = np.argsort(-np.maximum(first, second), kind="stable").tolist()
    shown = [] if private else ranked[:SHOWN_VALUES]
    # Values that occur a few times differ by chance alone.
    common = np.array([totals[value] >= 5 for value in values])
    pooled = [np.append(each[common], each[~common].sum()) for each in (first, second)]
    missing = (_missing(source), _missing(target))
    ticks = [values[at] for at in shown]
    return ColumnShift(
        name, _distance(*pooled), first[shown].tolist(), second[shown].tolist(), ticks, False, missing
    )


def _missing(column: Cells) -> float:
    return column.gaps / max(1, column.rows)


def _distance(first: np.ndarray, second: np.ndarray) -> float:
    """The total variation, in which the empty cells are what each side lacks of 1."""
    return float(np.abs(first - second).sum() + abs(first.sum() - second.sum())) / 2


def telling_words(source: Sequence[str], target: Sequence[str]) -> list[list[Word]]:
    """For each domain, the words that most surely mark it."""
    counts = [
        Counter(word for text in each for word in set(words(text.lower()))) for each in (source, target)
    ]
    found = [
        Word(word, counts[0][word] / len(source), counts[1][word] / len(target))
        for word, count in sorted((counts[0] + counts[1]).items())
        if count >= FEWEST_TEXTS and len(word) <= LONGEST_WORD
    ]
    noise = 2 / min(len(source), len(target))
    # The square root steadies a share's variance, so that the commonest words do not win by size alone.
    leads = np.array([np.sqrt(each.source + noise) - np.sqrt(each.target + noise) for each in found])
    return [
        [found[at] for at in np.argsort(-sign * leads, kind="stable")[:SHOWN_WORDS] if sign * leads[at] > 0]
        for sign in (1, -1)
    ]


def map_points(
    source: Rows, target: np.ndarray, before: np.ndarray, after: np.ndarray
) -> tuple[list[Point], list[Point]]:
    """Projects both domains onto the plane in which their classes' centres lie farthest apart."""
    rows = np.concatenate([source.inputs, target])
    groups = np.concatenate([2 * source.labels, 2 * after + 1])
    centers = np.stack([rows[groups == each].mean(0) for each in np.unique(groups)])
    # A little of the rows' own spread gives a second direction where the centres lie on one line.
    few = rows[spread(len(rows), MAP_ROWS)]
    spreads = [
        weight * (each - each.mean(0)) / np.sqrt(len(each)) for weight, each in ((1, centers), (0.1, few))
    ]
    flat = rows @ np.linalg.svd(np.concatenate(spreads), full_matrices=False)[2][:2].T
    flat = np.pad(flat, ((0, 0), (0, 2 - flat.shape[1])))
    low, high = np.quantile(flat, [0.01, 0.99], axis=0)
    flat = (0.5 + 0.9 * (flat - (low + high) / 2) / (high - low).clip(1e-9)).clip(0.01, 0.99)

    def points(places: np.ndarray, old: np.ndarray, new: np.ndarray) -> list[Point]:
        return list(map(Point, *places[:MAP_ROWS].T.tolist(), old.tolist(), new.tolist()))

    return points(flat[: len(source)], source.labels, source.labels), points(
        flat[len(source) :], before, after
    )
