"""How unfamiliar each row is, and whether a group of the target's rows looks like no known class."""

import warnings
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from torch import nn

from shiftlab.datamodules.rows import Block, Inputs, Rows, concatenate, spread
from shiftlab.datamodules.splitting.split import TrainingData
from shiftlab.models import inference
from shiftlab.models.from_scikit_learn import linear
from shiftlab.models.graph import nearest
from shiftlab.models.layers import Scale, SelectClasses
from shiftlab.models.predictor import Predictor
from shiftlab.models.shares import TINY, class_shares, surest, unit
from shiftlab.models.unfamiliar import Doubt, Nearness, Remoteness
from shiftlab.models.voting import holding, picking
from shiftlab.training.committee.names import Names
from shiftlab.training.committee.space import centering

SAMPLE_ROWS, NEIGHBORS = 3000, 10
CENTERS, ROWS_A_CENTER, WIDEST_CATEGORY = 64, 10, 30
USUAL, MOST_DRIFT = 0.97, 2.0
"""The part of a table's source that is familiar, and how many deviations farther the target may lie."""
WEAK_LEAD, SOURCE_PULL = 0.3, 5
"""An embedding is unfamiliar below this part of a clear row's lead. The source counts as so many rows."""
SHARP, SHARP_NAMES = 0.7, 0.8
"""The skill from which the source's classes are clusters, and from which their names tell them apart."""
FEWEST_STRANGERS, SMALLEST_GROUP, MOSTLY = 5, 0.03, 0.6


@dataclass(frozen=True)
class Places:
    """Where the known classes lie."""

    front: nn.Module
    """From a row to a point, in a space in which distances mean something."""
    matches: nn.Module
    """From a row to how well it matches each place."""
    classes: np.ndarray
    """Of each place."""
    is_embedding: bool

    @classmethod
    def of(cls, source: Rows, target: Rows, blocks: tuple[Block, ...]) -> Self | None:
        """None for word counts and pixels, between which distances say little."""
        source = source.take(np.sort(spread(len(source), SAMPLE_ROWS)))
        if [each.kind for each in blocks] == ["embedding"]:
            return cls._of_embeddings(source, target, blocks[0])
        is_used = [
            each.kind in ("numbers", "flags", "embedding")
            or (each.kind == "category" and each.width <= WIDEST_CATEGORY)
            for each in blocks
        ]
        columns = np.flatnonzero(np.repeat(is_used, [each.width for each in blocks]))
        return cls._of_table(source, columns) if len(columns) else None

    def judged(self, inputs: Inputs) -> tuple[np.ndarray, np.ndarray]:
        """Each row's remoteness from the known classes, and the class that it matches best."""
        found = inference.scores(self.matches, inputs)
        return Remoteness(self.is_embedding)(found)[:, 0].numpy(), self.classes[found.argmax(1).numpy()]

    def skill(self, source: Rows) -> float:
        """1 if each source row matches its own class best, and 0 if naming the commonest does as well."""
        commonest = np.bincount(source.labels).max() / len(source)
        return float(np.mean(self.judged(source.inputs)[1] == source.labels) - commonest) / max(
            1 - commonest, TINY
        )

    @classmethod
    def _of_table(cls, source: Rows, columns: np.ndarray) -> Self:
        """Each class has a few centres, in units of the spread within classes."""
        rows = pd.DataFrame(inference.scores(picking(columns), source.inputs).numpy())
        spreads = np.sqrt(
            (rows - rows.groupby(source.labels).transform("mean")).var(ddof=0).to_numpy() + 0.05
        )
        front = nn.Sequential(picking(columns), holding(Scale(len(columns)), factors=1 / spreads))
        points, centers = rows.to_numpy() / spreads, {}
        for label in np.unique(source.labels):
            own = points[source.labels == label]
            count = max(1, min(len(own) // ROWS_A_CENTER, CENTERS * len(own) // len(points)))
            with warnings.catch_warnings(action="ignore"):
                centers[label] = KMeans(count, n_init=1, random_state=0).fit(own).cluster_centers_
        every = np.concatenate(list(centers.values()))
        floor = 0.3 * nearest(points, every.astype(points.dtype), 1)[0].mean() + 0.1
        layer = holding(Nearness(*every.shape), centers=every, floor=[floor])
        return cls(
            front,
            nn.Sequential(front, layer),
            np.repeat(list(centers), list(map(len, centers.values()))),
            False,
        )

    @classmethod
    def _of_embeddings(cls, source: Rows, target: Rows, block: Block) -> Self:
        """The names, if they are good. Else each class's middle, moved to its surest target rows."""
        front, seen = centering(source, target, block), np.unique(source.labels)
        if (names := Names.of(source, block)) is not None:
            named = cls(front, nn.Sequential(names.cosines, SelectClasses(seen.tolist())), seen, True)
            if named.skill(source) >= SHARP_NAMES:
                return named
        first, second = (inference.scores(front, each.inputs).numpy() for each in (source, target))
        means = np.stack([first[source.labels == each].mean(0) for each in seen])
        matches = (second - means.mean(0)) @ unit(means - means.mean(0)).T
        sure = (
            np.eye(len(seen))[matches.argmax(1)]
            * surest(matches - matches.mean(1, keepdims=True), 0.5)[:, None]
        )
        means = (SOURCE_PULL * means + sure.T @ second) / (SOURCE_PULL + sure.sum(0))[:, None]
        directions = unit(means - means.mean(0))
        return cls(front, nn.Sequential(front, linear(directions, -directions @ means.mean(0))), seen, True)


@dataclass(frozen=True)
class Familiarity:
    layer: nn.Module
    """It gives the column `unfamiliar`."""
    strangers: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    """Positions in the target, among a sample of its rows: a group that looks like no known class."""
    share: float = 0.0
    """Of such rows in that sample."""

    @classmethod
    def of(cls, data: TrainingData, predictor: Predictor) -> Self:
        assert data.source is not None
        source = data.source.take(np.sort(spread(len(data.source), SAMPLE_ROWS)))
        target = data.target.take(sample := np.sort(spread(len(data.target), SAMPLE_ROWS)))
        if len(data.input_shape) > 1:
            return cls(Doubt())
        if len(new := np.setdiff1d(data.target.labels[data.target.labels >= 0], data.source.labels)):
            predicted = Rows(target.inputs, predictor.scores(target.inputs).argmax(1))
            source = concatenate([source, predicted.take(np.flatnonzero(np.isin(predicted.labels, new)))])
        if (places := Places.of(source, target, data.blocks)) is None:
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
    points = unit(points - points.mean(0)) if by_angle else points
    neighbors = nearest(points, points, NEIGHBORS)[1]
    group = unfamiliar + unfamiliar[neighbors].mean(1) > 1
    is_large = group.sum() >= max(FEWEST_STRANGERS, SMALLEST_GROUP * len(group))
    return group & (is_large and group[neighbors[group]].mean() >= MOSTLY)


def _are_beside_their_classes(group: np.ndarray, classes: np.ndarray, labels: np.ndarray) -> bool:
    """If the classes that they resemble have no other rows, the group is those classes after a shift."""
    count = labels.max() + 1
    is_present = class_shares(classes[~group], count) > class_shares(labels, count) / 3
    return bool(group.any() and is_present[classes[group]].mean() >= MOSTLY)
