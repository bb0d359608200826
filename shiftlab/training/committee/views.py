"""Views of a target table: guesses at what moved, and how far the rows bear each one out."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Self

import numpy as np
from scipy.optimize import nnls

from shiftlab.datamodules.rows import Block, Rows, spread
from shiftlab.models.graph import nearest
from shiftlab.models.shares import class_shares, normalized, row_weights
from shiftlab.training.committee.departure import AS_GIVEN, MATCHED, OWN_SCALE, Shift
from shiftlab.training.committee.members import probabilities
from shiftlab.training.committee.panel import Panel

FEWEST_ROWS = 20
"""Fewer values than this give a column no usable mean or spread."""
FEWEST_VALUES = 10
"""A column with fewer different values is a code or a rating, which has no scale to match."""
SMALLEST_SPREAD = 1e-3
SHARE_ROUNDS = 3
NEIGHBORS, MEASURED_ROWS, REFERENCE_ROWS, MOST_SOURCE_ROWS = 4, 1500, 5000, 50_000


@dataclass(frozen=True)
class View:
    """Target rows as `rows * scale + shift`, over the whole row's width."""

    scale: np.ndarray
    shift: np.ndarray


@dataclass(frozen=True)
class Numbers:
    """Where a row's numeric columns and their gap flags stand."""

    columns: list[int]
    gaps: list[list[int]]
    width: int

    @classmethod
    def of(cls, blocks: tuple[Block, ...]) -> Self:
        columns: list[int] = []
        gaps = []
        starts = list(accumulate((block.width for block in blocks), initial=0))
        for start, block in zip(starts, blocks, strict=False):
            columns += range(start, start + block.width) if block.kind == "numbers" else []
            gaps += [[column, start + index] for index, column in enumerate(block.flags_for)]
        return cls(columns, gaps, starts[-1])

    def given(self, rows: np.ndarray) -> np.ndarray:
        """Whether each cell of the whole row holds a value."""
        found = np.ones(rows.shape, bool)
        for column, flag in self.gaps:
            found[:, column] = rows[:, flag] < 0.5
        return found

    def seen_through(self, view: View, rows: np.ndarray) -> np.ndarray:
        return np.where(self.given(rows), rows * view.scale + view.shift, rows).astype(np.float32)

    def matching(self, source: np.ndarray, weights: np.ndarray, target: np.ndarray) -> View:
        """Gives each of the target's columns the mean and spread that it has in the weighted source."""
        mean, deviation, count = self._moments(source, weights)
        own_mean, own_deviation, own_count = self._moments(target, np.ones(len(target)))
        usable = (np.minimum(count, own_count) >= FEWEST_ROWS) & (
            np.minimum(deviation, own_deviation) > SMALLEST_SPREAD
        )
        scale, shift = np.ones(self.width), np.zeros(self.width)
        scale[self.columns] = np.where(usable, deviation / own_deviation.clip(SMALLEST_SPREAD), 1)
        shift[self.columns] = np.where(usable, mean - own_mean * scale[self.columns], 0)
        return View(scale, shift)

    def _moments(self, rows: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        given, values = self.given(rows)[:, self.columns], rows[:, self.columns]
        shares = normalized((weights[:, None] * given).T).T
        mean = (shares * values).sum(0)
        return mean, np.sqrt((shares * np.square(values - mean)).sum(0)), given.sum(0)


def find_views(
    numbers: Numbers, source: Rows, target: np.ndarray, panel: Panel
) -> tuple[dict[str, View], Shift]:
    """The views, and what the rows show of them."""
    as_given = View(np.ones(numbers.width), np.zeros(numbers.width))
    source = source.take(np.sort(spread(len(source), MOST_SOURCE_ROWS)))
    scales = replace(
        numbers,
        columns=[each for each in numbers.columns if len(np.unique(source.inputs[:, each])) >= FEWEST_VALUES],
    )
    if not scales.columns or min(len(source), len(target)) < FEWEST_ROWS:
        return {AS_GIVEN: as_given}, Shift(panel.skill, {AS_GIVEN: 0}, [0], 0)
    network, shares, sample = panel.network(), panel.task.goal.shares, target[:MEASURED_ROWS]
    found = probabilities(network, sample)
    confidences = [found.max(1).mean()]
    for _ in range(SHARE_ROUNDS if shares is None else 1):
        guess = (found.mean(0) + class_shares(found.argmax(1), found.shape[1])) / 2
        matched = scales.matching(
            source.inputs, row_weights(source.labels, guess if shares is None else shares), target
        )
        found = probabilities(network, numbers.seen_through(matched, sample))
    views = {AS_GIVEN: as_given, MATCHED: matched}
    confidences.append(found.max(1).mean())
    if shares is None:
        views[OWN_SCALE] = scales.matching(source.inputs, np.ones(len(source)), target)
        confidences.append(
            probabilities(network, numbers.seen_through(views[OWN_SCALE], sample)).max(1).mean()
        )

    deviations = source.inputs[:, numbers.columns].std(0)
    units = np.where(deviations > 0.05, deviations, 1)
    source = Rows(source.inputs[:, numbers.columns] / units, source.labels)
    excess = _excess_distance(source.inputs)
    distances = {
        name: excess(numbers.seen_through(view, sample)[:, numbers.columns] / units)
        for name, view in views.items()
    }
    beyond = _beyond_shares(source, target[:, numbers.columns] / units) if shares is None else 1
    return views, Shift(
        panel.skill, distances, [float(each - panel.confidence) for each in confidences], beyond
    )


def _excess_distance(source: np.ndarray) -> Callable[[np.ndarray], float]:
    """How much farther rows lie from their nearest source rows than those do from each other, as a log."""
    reference = source[spread(len(source), REFERENCE_ROWS)]
    # A row's nearest neighbour is itself.
    own = nearest(reference[:MEASURED_ROWS], reference, NEIGHBORS + 1)[0][:, 1:].mean(1)
    floor = 0.1 * own.mean() + SMALLEST_SPREAD

    def excess(rows: np.ndarray) -> float:
        distances = nearest(rows, reference, NEIGHBORS)[0].mean(1)
        return float(np.log(distances + floor).mean() - np.log(own + floor).mean())

    return excess


def _beyond_shares(source: Rows, target: np.ndarray) -> float:
    """From 0 to 1: how much of the move of the means no change of class shares could explain.

    Each further class explains some of it by chance, hence the root.
    """
    classes, center = np.unique(source.labels), source.inputs.mean(0)
    means = np.stack([source.inputs[source.labels == each].mean(0) - center for each in classes])
    moved = target.mean(0) - center
    # The heavy last equation makes the shares sum to 1.
    shares = nnls(
        np.vstack([means.T, np.full(len(classes), 100)]), np.append(moved, 100), maxiter=100 * len(classes)
    )[0]
    left = np.square(moved - shares @ means).sum() / max(np.square(moved).sum(), SMALLEST_SPREAD**2)
    return float(min(1, left) ** (1 / max(1, len(classes) - 1)))
