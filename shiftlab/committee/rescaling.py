"""Putting a target's numbers on the source's scale, and how far the rows speak for that."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from sklearn.neighbors import NearestNeighbors

from shiftlab.committee.members import fitted_line
from shiftlab.committee.problem import MEASURED_ROWS
from shiftlab.committee.stages import Rescale, Stage, is_given, probabilities
from shiftlab.data.rows import Block, Rows, columns_of
from shiftlab.data.target import Target, class_shares, normalized

FEWEST_ROWS = 20
"""Fewer values than this give a column no usable mean or spread."""
FEWEST_VALUES = 10
"""A column with fewer different values is a code or a rating, which has no scale to match."""
SMALLEST_SPREAD = 1e-3
SHARE_ROUNDS = 2
NEIGHBORS = 4
NEAR = 0.1
"""A distance that is small beside that between neighbouring rows."""
MOST_SITES = 8


@dataclass(frozen=True)
class Scales:
    """Where a row has numbers with a scale, and the flags of their gaps."""

    columns: np.ndarray
    gaps: list[list[int]]

    @classmethod
    def of(cls, blocks: tuple[Block, ...], source: Rows) -> Self:
        sample, columns, gaps = source.sample(MEASURED_ROWS).inputs, [], []
        for block, own in zip(blocks, columns_of(blocks), strict=True):
            if block.kind == "numbers":
                columns += [each for each in own if len(np.unique(sample[:, each])) >= FEWEST_VALUES]
            gaps += [[column, int(flag)] for column, flag in zip(block.flags_for, own, strict=False)]
        return cls(np.array(columns, int), gaps)

    def matching(self, source: Rows, shares: np.ndarray, target: Rows) -> Rescale:
        """Gives the target's columns the means and spreads that the source would have under these shares."""
        ratios = shares / class_shares(source.labels, len(shares), source.weights).clip(1e-12)
        mean, spread, count = self._moments(source.inputs, source.importance * ratios[source.labels])
        own_mean, own_spread, own_count = self._moments(target.inputs, target.importance)
        usable = np.minimum(count, own_count) >= FEWEST_ROWS
        usable &= np.minimum(spread, own_spread) > SMALLEST_SPREAD
        scale, shift = np.ones(target.inputs.shape[1]), np.zeros(target.inputs.shape[1])
        scale[self.columns] = np.where(usable, spread / own_spread.clip(SMALLEST_SPREAD), 1)
        shift[self.columns] = np.where(usable, mean - own_mean * scale[self.columns], 0)
        return Rescale(scale, shift, self.gaps)

    def estimated(self, model: Stage, found: np.ndarray, source: Rows, target: Rows) -> Rescale:
        """Matching would take other class shares for a shift, so they are estimated from the predictions.

        `found` holds the model's probabilities for the target as it is. A shift drags those towards some
        class, so the first guess also hears the source's shares.
        """
        count = found.shape[1]
        shares = (found.mean(0) + class_shares(source.labels, count, source.weights)) / 2
        for _ in range(SHARE_ROUNDS):
            found = probabilities(model, self.matching(source, shares, target)(target.inputs))
            shares = (found.mean(0) + class_shares(found.argmax(1), count)) / 2
        return self.matching(source, shares, target)

    def _moments(self, rows: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        given, values = is_given(rows, self.gaps)[:, self.columns], rows[:, self.columns]
        shares = normalized((weights[:, None] * given).T).T
        mean = (shares * values).sum(0)
        return mean, np.sqrt((shares * np.square(values - mean)).sum(0)), given.sum(0)


def mended_distance(source: np.ndarray, before: np.ndarray, after: np.ndarray) -> float:
    """From 0 to 1: how much of the target's distance from the source's rows is gone after rescaling.

    A target that lies among the source's rows is a part of the source, however its means differ.
    """
    units = source.std(0).clip(SMALLEST_SPREAD)
    search = NearestNeighbors(n_neighbors=NEIGHBORS, algorithm="brute").fit(source / units)
    own = search.kneighbors()[0].mean(1)
    floor = NEAR * own.mean() + SMALLEST_SPREAD

    def excess(rows: np.ndarray) -> float:
        distances = search.kneighbors(rows / units)[0].mean(1)
        return float(np.log(distances + floor).mean() - np.log(own + floor).mean())

    distance = excess(before)
    return float(np.clip(distance - max(0, excess(after)), 0, None) / (abs(distance) + NEAR))


def on_one_scale(source: Rows, scales: Scales, label: Target) -> Rows | None:
    """The source with each site rescaled to the whole. None unless that helps on sites that are held out.

    A new site then has an offset of its own too, even if its rows lie among those of the others.
    """
    if source.domains is None or not len(scales.columns):
        return None
    names, sizes = np.unique(source.domains, return_counts=True)
    sites = [np.flatnonzero(source.domains == name) for name in names[sizes >= FEWEST_ROWS] if name != ""]
    if len(sites) < 2:
        return None
    inputs = source.inputs.copy()
    for rows in sites:
        site = source.take(rows)
        rescale = scales.matching(source, class_shares(site.labels, label.count, site.weights), site)
        inputs[rows] = rescale(site.inputs)
    aligned = replace(source, inputs=inputs)
    gains = [_gain_on(rows, source, aligned, scales, label) for rows in sites[:MOST_SITES]]
    return aligned if np.mean(gains) > np.std(gains, ddof=1) / np.sqrt(len(gains)) + NEAR**2 else None


def _gain_on(site: np.ndarray, source: Rows, aligned: Rows, scales: Scales, label: Target) -> float:
    """How much lower a line's loss is on a site that it has not seen, if each site is rescaled."""
    others, held = np.setdiff1d(np.arange(len(source)), site), source.take(site).sample(MEASURED_ROWS)
    pooled, rescaled = (each.take(others).sample(MEASURED_ROWS) for each in (source, aligned))
    before = probabilities(fitted_line(pooled, label.count), held.inputs)
    line = fitted_line(rescaled, label.count)
    rescale = scales.estimated(line, probabilities(line, held.inputs), rescaled, held)
    after = probabilities(line, rescale(held.inputs))
    return label.loss(before, held.labels, held.weights) - label.loss(after, held.labels, held.weights)
