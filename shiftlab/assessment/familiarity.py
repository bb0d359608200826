"""How unfamiliar each row is, and whether a group of the target's rows looks like no known class."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from sklearn.preprocessing import normalize
from torch import nn

from shiftlab.assessment.places import SAMPLE_ROWS, Places
from shiftlab.data.rows import Block, Rows, spread, stacked
from shiftlab.data.target import class_shares
from shiftlab.models import inference
from shiftlab.models.graph import nearest
from shiftlab.models.predictor import Predictor
from shiftlab.models.stored.from_scikit_learn import linear
from shiftlab.models.stored.unfamiliar import Doubt, Remoteness

USUAL, MOST_DRIFT = 0.97, 2.0
"""The part of a table's source that is familiar, and how many deviations farther the target may lie."""
WEAK_LEAD = 0.3
"""An embedding is unfamiliar below this part of a clear row's lead."""
SHARP = 0.7
"""The skill from which the source's classes are clusters."""
NEIGHBORS, FEWEST_STRANGERS, SMALLEST_GROUP, MOSTLY = 10, 5, 0.03, 0.6


@dataclass(frozen=True)
class Familiarity:
    layer: nn.Module
    """It gives the column `unfamiliar`."""
    strangers: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    """Positions in the target, among a sample of its rows: a group that looks like no known class."""
    share: float = 0.0
    """Of such rows in that sample."""

    @classmethod
    def of(
        cls, whole_source: Rows | None, whole_target: Rows, blocks: tuple[Block, ...], predictor: Predictor
    ) -> Self:
        if whole_source is None or whole_target.inputs.ndim > 2:
            return cls(Doubt())
        source = whole_source.sample(SAMPLE_ROWS)
        target = whole_target.take(sample := np.sort(spread(len(whole_target), SAMPLE_ROWS)))
        if len(new := np.setdiff1d(whole_target.labels[whole_target.known], whole_source.labels)):
            predicted = predictor.scores(target.inputs).argmax(1)
            taught = np.flatnonzero(np.isin(predicted, new))
            source = Rows(
                stacked([source.inputs[:], target.inputs[taught]]),
                np.append(source.labels, predicted[taught]),
            )
        if (places := Places.of(source, target, blocks)) is None:
            return cls(Doubt())
        usual, (found, classes) = places.judged(source.inputs)[0], places.judged(target.inputs)
        # Under a shift every row is more remote, so the scale moves with the target's most familiar quarter.
        if places.is_embedding:
            limit, drift = WEAK_LEAD * np.quantile(found, 0.25), 0.0
            unit_step = -limit / 3
        else:
            drift = max(0, np.quantile(found, 0.25) - np.quantile(usual, 0.25))
            limit, unit_step = np.quantile(usual, USUAL) + drift, usual.std() / 3
        slope = 1 / max(float(unit_step), 0.01 * (not places.is_embedding), 1e-6)
        layer = nn.Sequential(
            places.matches,
            Remoteness(places.is_embedding),
            linear(np.array([[slope]]), -slope * limit),
            nn.Sigmoid(),
        )
        if drift > MOST_DRIFT * usual.std() or places.skill(source) < SHARP:
            return cls(layer)
        points = inference.scores(places.front, target.inputs).numpy()
        group = _group(points, inference.scores(layer, target.inputs)[:, 0].numpy(), places.is_embedding)
        group &= _are_beside_their_classes(group, classes, source.labels)
        return cls(layer, sample[group], float(group.mean()))


def _group(points: np.ndarray, unfamiliar: np.ndarray, by_angle: bool) -> np.ndarray:
    """Unfamiliar rows among unfamiliar neighbours, if they are many and keep to themselves."""
    points = normalize(points - points.mean(0)) if by_angle else points
    neighbors = nearest(points, points, NEIGHBORS)[1]
    group = unfamiliar + unfamiliar[neighbors].mean(1) > 1
    is_large = group.sum() >= max(FEWEST_STRANGERS, SMALLEST_GROUP * len(group))
    return group & (is_large and group[neighbors[group]].mean() >= MOSTLY)


def _are_beside_their_classes(group: np.ndarray, classes: np.ndarray, labels: np.ndarray) -> bool:
    """If the classes that they resemble have no other rows, the group is those classes after a shift."""
    count = labels.max() + 1
    is_present = class_shares(classes[~group], count) > class_shares(labels, count) / 3
    return bool(group.any() and is_present[classes[group]].mean() >= MOSTLY)
