"""Where the known classes lie, so that a row can be remote from all of them."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize
from torch import nn

from shiftlab.committee.names import Names
from shiftlab.committee.space import centering, surest
from shiftlab.data.rows import Block, Inputs, Rows, spread
from shiftlab.data.target import TINY
from shiftlab.models import inference
from shiftlab.models.graph import nearest
from shiftlab.models.layers import Scale, SelectClasses
from shiftlab.models.stored.from_scikit_learn import linear
from shiftlab.models.stored.unfamiliar import Nearness, Remoteness
from shiftlab.models.stored.voting import holding, picking
from shiftlab.saved_model.conversion import as_network

SAMPLE_ROWS = 3000
CENTERS, ROWS_A_CENTER, WIDEST_CATEGORY = 64, 10, 30
SOURCE_PULL = 5
"""In the middle of a class of embeddings, the source counts as so many target rows."""
SHARP_NAMES = 0.8
"""The skill from which the classes' names tell them apart."""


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
        front, seen = as_network(centering(source, target, block)), np.unique(source.labels)
        if (names := Names.of(source, block)) is not None:
            named = cls(
                front, nn.Sequential(as_network(names.likeness), SelectClasses(seen.tolist())), seen, True
            )
            if named.skill(source) >= SHARP_NAMES:
                return named
        first, second = (inference.scores(front, each.inputs).numpy() for each in (source, target))
        means = np.stack([first[source.labels == each].mean(0) for each in seen])
        matches = (second - means.mean(0)) @ normalize(means - means.mean(0)).T
        sure = (
            np.eye(len(seen))[matches.argmax(1)]
            * surest(matches - matches.mean(1, keepdims=True), 0.5)[:, None]
        )
        means = (SOURCE_PULL * means + sure.T @ second) / (SOURCE_PULL + sure.sum(0))[:, None]
        directions = normalize(means - means.mean(0))
        return cls(front, nn.Sequential(front, linear(directions, -directions @ means.mean(0))), seen, True)
