"""Classes that only some labelled target rows have. A gate takes their rows, and the committee the rest."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import euclidean_distances
from torch import nn

from shiftlab.datamodules.rows import UNLABELED, Block, Rows
from shiftlab.models import inference
from shiftlab.models.graph import neighbor_graph, propagated
from shiftlab.models.shares import surest
from shiftlab.training.committee.members import forest, logistic, trained, voting
from shiftlab.training.committee.places import Places
from shiftlab.training.learner import Task

NEIGHBORS, REACH, ROUNDS = 7, 0.99, 100
KNOWN_SHARE, LABEL_WEIGHT, TREES, COST = 0.5, 5, 30, 10.0


@dataclass(frozen=True)
class Gate:
    network: nn.Module
    """It scores each class, and last the source's classes together."""
    left: np.ndarray
    """The positions of the target rows that it leaves to the committee."""

    @classmethod
    def of(cls, source: Rows, target: Rows, blocks: tuple[Block, ...], task: Task) -> Self | None:
        """None if no class is new. It learns within the target, so a shift does not mislead it."""
        count, is_labeled = task.class_count, target.labels >= 0
        is_new = is_labeled & ~np.isin(target.labels, source.labels)
        if not is_new.any() or is_new.all() or (places := Places.of(source, target, blocks)) is None:
            return None
        points = inference.scores(places.front, target.inputs).numpy()
        graph = neighbor_graph(points, NEIGHBORS, by_cosine=False)
        remoteness, known = places.judged(target.inputs)
        # How much nearer a row is to a new class's labelled rows than to the middle of any known class.
        groups = pd.DataFrame(points).groupby(np.where(is_labeled, target.labels, known)).mean()
        distances, are_new = (
            euclidean_distances(points, groups, squared=True),
            ~groups.index.isin(source.labels),
        )
        lead = distances[:, ~are_new].min(1) - distances[:, are_new].min(1)
        nearest_new, smoothed = groups.index[are_new][distances[:, are_new].argmin(1)], lead + graph @ lead
        fitness = rankdata(-remoteness) + 2 * rankdata(-smoothed)
        # The clear rows of each side are kept, and the graph decides the others.
        seeds = np.select(
            [
                is_new,
                is_labeled,
                np.minimum(lead, smoothed) > 0,
                surest(np.eye(count)[known] * fitness[:, None], KNOWN_SHARE),
            ],
            [target.labels, count, nearest_new, count],
            UNLABELED,
        )
        blank = np.tile(1e-6 * np.eye(count + 1)[count], (len(target), 1))
        labels = propagated(graph, blank, REACH, seeds, ROUNDS).argmax(1)
        members = [logistic(COST), forest(ExtraTreesClassifier, TREES, len(points), count + 1, task.seed)]
        networks = trained(members, points, labels, np.where(is_labeled, LABEL_WEIGHT, 1), count + 1)
        network = nn.Sequential(places.front, *voting(networks, np.full(2, 0.5), count + 1))
        left = np.flatnonzero(labels == count)
        return cls(network, left) if len(left) else None
