"""Both domains' embeddings in one space, and the self-training that labels the target there."""

from dataclasses import replace

import numpy as np
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize

from shiftlab.committee.corrector import label_weight
from shiftlab.committee.members import CrossValidated
from shiftlab.committee.names import Names
from shiftlab.committee.problem import Problem
from shiftlab.committee.stages import Beside, Chain, Normalize, Shift, Stage, Take, applied
from shiftlab.data.rows import UNLABELED, Block, Rows
from shiftlab.data.target import balanced, class_shares, row_weights, softmax
from shiftlab.models.graph import nearest, neighbor_graph, propagated

WIDTH, NEIGHBORS, REACH = 192, 7, 0.6
KEPT_SHARES = (0.42, 0.66, 0.9)
"""Of each class's rows, in the rounds of self-training."""
NEAR, FAR = 0.4, 0.85
"""Between these distances of the domains' means, the first guess turns from a change of shares to a shift."""
PROBE_COST, SHARPNESS = 10.0, 10.0
FEWEST_ROWS_A_CLASS = 3


def centering(source: Rows, target: Rows, block: Block) -> Stage:
    """To rows of unit length around the middle of both domains, in which each model has an equal part."""
    parts = []
    for own in block.columns_by_model():
        scaled = Chain([Take(own), Normalize()])
        total = np.sum([applied(scaled, each.inputs).sum(0) for each in (source, target)], 0)
        parts.append(Chain([scaled, Shift(-total / (len(source) + len(target))), Normalize()]))
    return Chain([Beside(parts), Normalize()])


class Space:
    def __init__(self, problem: Problem) -> None:
        source, target, (block,) = problem.source, problem.target, problem.blocks
        self.problem, self.count = problem, problem.label.count
        self.front, self.names = centering(source, target, block), Names.of(source, block)
        both = np.concatenate(
            [applied(self.front, each.inputs).astype(np.float32) for each in (source, target)]
        )
        if min(both.shape) > WIDTH:
            both = both @ PCA(WIDTH, random_state=0).fit(both).components_.T
        self.source, self.target = np.split(normalize(both), [len(source)])
        self.centered = normalize(self.target - self.target.mean(0))
        self.graph = neighbor_graph(self.centered, NEIGHBORS, by_cosine=True)
        self.named = 0 if self.names is None else applied(self.names.scores, target.inputs)
        rows = replace(source, inputs=self.source)
        self.probe = CrossValidated.of(rows, problem.label, PROBE_COST)

    @property
    def moved(self) -> np.ndarray:
        """The target's rows around the source's mean."""
        return self.target - self.target.mean(0) + self.source.mean(0)

    @property
    def shift(self) -> float:
        """From 0 to 1, by the distance between the domains' means that no change of shares could explain."""
        labels = self.problem.source.labels
        means = np.stack([self.source[labels == each].mean(0) for each in np.unique(labels)])
        between, moved = (means[1:] - means[0]).T, self.target.mean(0) - self.source.mean(0)
        unexplained = moved - between @ np.linalg.lstsq(between, moved)[0]
        return float(np.interp(np.linalg.norm(unexplained), (NEAR, FAR), (0, 1)))

    def first_guess(self) -> np.ndarray:
        """Centring undoes a shift, but takes other class shares for one too. So it counts only that far."""
        as_given, moved = self.probe.model(self.target), self.probe.model(self.moved)
        return softmax(as_given + self.shift * (moved - as_given) + self.named)

    def vote(self, granted: np.ndarray) -> np.ndarray:
        """Each target row's probabilities. The `granted` labels stay as they are."""
        if len(self.target) < FEWEST_ROWS_A_CLASS * self.count:
            # So few rows have no clusters, and no middle to speak of.
            return propagated(self.graph, softmax(self.probe.model(self.target) + self.named), 0, granted)
        found = self.first_guess()
        for share in KEPT_SHARES:
            found = self._refitted(propagated(self.graph, found, REACH, granted), share, granted != UNLABELED)
        return propagated(self.graph, found, REACH, granted)

    def likely_accuracy(self, predicted: np.ndarray) -> float:
        """Halfway between two views: how far the source and the target's clusters bear these out."""
        source_says = softmax(self.probe.calibrated(self.moved) + self.named)
        support = source_says[np.arange(len(predicted)), predicted].mean()
        cohesion = np.mean(
            predicted[nearest(self.centered, self.centered, NEIGHBORS)[1]] == predicted[:, None]
        )
        return float(support + cohesion) / 2

    def _refitted(self, found: np.ndarray, share: float, is_granted: np.ndarray) -> np.ndarray:
        """A line learns from the source, and from this share of each class's surest target rows."""
        source, known = self.problem.source, self.problem.shares
        labels, kept = found.argmax(1), surest(found, share) | is_granted
        # The source is centred as it would be with the target's shares, which are then no shift.
        shares = class_shares(labels, self.count) if known is None else known
        center = np.average(self.source, 0, row_weights(source.labels, shares))
        weights = np.where(is_granted, label_weight(int(is_granted.sum()), len(labels)), 1)
        ridge = Ridge().fit(
            np.concatenate([normalize(self.source - center), self.centered[kept]]),
            np.eye(self.count)[np.concatenate([source.labels, labels[kept]])],
            np.concatenate(
                [
                    source.importance * row_weights(source.labels, np.ones(self.count)),
                    (self.problem.target.importance * weights)[kept],
                ]
            ),
        )
        found = softmax(SHARPNESS * ridge.predict(self.centered) + self.named)
        return found if known is None else balanced(found, known)


def surest(probabilities: np.ndarray, share: float) -> np.ndarray:
    """Whether each row is among that share of the rows of its likeliest class."""
    labels, surest_first = probabilities.argmax(1), np.argsort(-probabilities.max(1), kind="stable")
    kept = np.zeros(len(labels), bool)
    for label in np.unique(labels):
        rows = surest_first[labels[surest_first] == label]
        kept[rows[: int(np.ceil(share * len(rows)))]] = True
    return kept
