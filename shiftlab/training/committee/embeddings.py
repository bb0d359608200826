"""The committee for a pretrained network's features of photographs or texts."""

import numpy as np
from scipy.special import softmax
from sklearn.linear_model import Ridge
from sklearn.utils.extmath import randomized_svd
from torch import nn

from shiftlab.datamodules.rows import UNLABELED, Rows, spread
from shiftlab.models.graph import neighbor_graph, propagated
from shiftlab.models.layers import Center, UnitLength
from shiftlab.models.progress import ProgressBar
from shiftlab.models.shares import TINY, balanced, class_shares, normalized, row_weights
from shiftlab.models.voting import holding
from shiftlab.training.committee import labels as few
from shiftlab.training.committee.members import Verdict, agreement, logistic, probabilities, trained
from shiftlab.training.learner import Task

# Each member's say if the target has the source's class shares, and if it has quite other ones.
SAYS = {
    "graph with the source's class shares": (0.2, 0.0),
    "graph as given": (0.0, 0.35),
    "self-training as given": (0.15, 0.15),
    "self-training with the source's class shares": (0.25, 0.0),
    "self-training under estimated shares": (0.4, 0.4),
}
OVERLAP_POWER, FAR_REACH = 4, 0.95
WIDTH, NEIGHBORS, REACH = 256, 7, 0.75
KEPT_SHARES = np.linspace(0.42, 0.9, 5)
PROBE_COST, STUDENT_COST, SHARPNESS = 30.0, 30.0, 10.0
SOURCE_WEIGHT = 0.05
FEWEST_ROWS_A_CLASS = 3
MOST_SOURCE_ROWS = 50_000


def fit_embeddings(source: Rows, target: Rows, task: Task) -> Verdict:
    """The members label the target, and one linear student learns those labels, so that new rows work."""
    source = source.take(np.sort(spread(len(source), MOST_SOURCE_ROWS)))
    known = np.flatnonzero(target.labels >= 0)
    with ProgressBar("Training the committee", 3) as progress:
        space = Space(source, target, task.class_count, task.goal.shares)
        votes = space.votes(np.full(len(target), UNLABELED))
        found = class_shares(votes[:, -1].argmax(1), task.class_count)
        alike = np.minimum(found, space.shares).sum() ** OVERLAP_POWER if task.goal.shares is None else 1
        weights = normalized(np.array(list(SAYS.values())) @ [alike, 1 - alike])
        progress.reach(1)
        if len(known):
            guess = np.einsum("m,nmk->k", weights, votes) / len(votes)
            weights = few.reweighted(weights, votes[known], target.labels[known], guess)
            votes = space.votes(target.labels)
        progress.reach(2)
        network = _student(source, target, np.einsum("m,nmk->nk", weights, votes), task.class_count)
    return Verdict(network, dict(zip(SAYS, weights.tolist(), strict=True)), agreement(votes, weights))


class Space:
    """Both domains in their first principal components, and the graph of the target's rows."""

    def __init__(self, source: Rows, target: Rows, class_count: int, known_shares: np.ndarray | None) -> None:
        both = unit(np.concatenate([source.inputs, target.inputs]))
        both -= both.mean(0)
        if both.shape[1] > WIDTH:
            both = both @ randomized_svd(both, min(WIDTH, len(both)), random_state=0)[2].T
        self.source, self.target = np.split(unit(both), [len(source)])
        self.labels, self.class_count, self.known_shares = source.labels, class_count, known_shares
        self.source_shares = class_shares(source.labels, class_count)
        self.shares = self.source_shares if known_shares is None else known_shares
        self.graph = neighbor_graph(unit(self.target - self.target.mean(0)), NEIGHBORS, by_cosine=True)
        self.probe = self._probe(self.source, self.target, None)

    def votes(self, granted: np.ndarray) -> np.ndarray:
        """(target rows, members, classes), in the order of SAYS."""
        if len(self.target) < FEWEST_ROWS_A_CLASS * (self.shares > 0).sum():
            # So few rows have no clusters and no shares to speak of.
            return propagated(self.graph, self.probe, 0, granted)[:, None].repeat(len(SAYS), 1)
        start = balanced(self.probe, self.shares)
        even = row_weights(self.labels, np.ones(self.class_count))
        centered = balanced(self._probe(*self._centered(self.shares), even), self.shares)
        return np.stack(
            [
                propagated(self.graph, start, REACH, granted),
                propagated(self.graph, self.probe, FAR_REACH, granted),
                self._self_trained(
                    normalized(self.probe / np.sqrt(self.source_shares.clip(1e-3))), granted, "none"
                ),
                self._self_trained(centered, granted, "fixed"),
                self._self_trained(start, granted, "estimated" if self.known_shares is None else "fixed"),
            ],
            1,
        )

    def _probe(self, source: np.ndarray, target: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
        return probabilities(
            trained([logistic(PROBE_COST)], source, self.labels, weights, self.class_count)[0], target
        )

    def _centered(self, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The source is centred as it would be with the target's shares, which are then no shift."""
        center = np.average(self.source, 0, row_weights(self.labels, shares))
        return unit(self.source - center), unit(self.target - self.target.mean(0))

    def _self_trained(self, found: np.ndarray, granted: np.ndarray, shares: str) -> np.ndarray:
        """Each round refits on the source and on a growing share of each class's surest propagated labels."""
        even = row_weights(self.labels, np.ones(self.class_count))
        given = np.ones(len(granted))
        given[granted >= 0] = few.evened_weights(granted[granted >= 0], self.class_count, len(granted))
        for share in KEPT_SHARES:
            smoothed = propagated(self.graph, found, REACH, granted)
            labels = smoothed.argmax(1)
            kept = _surest(smoothed, share) | (granted >= 0)
            assumed = class_shares(labels, self.class_count) if shares == "estimated" else self.shares
            source, target = (self.source, self.target) if shares == "none" else self._centered(assumed)
            ridge = Ridge().fit(
                np.concatenate([source, target[kept]]),
                np.eye(self.class_count)[np.concatenate([self.labels, labels[kept]])],
                np.concatenate([even, given[kept]]),
            )
            found = softmax(SHARPNESS * ridge.predict(target), 1)
            found = balanced(found, self.shares) if shares == "fixed" else found
        return propagated(self.graph, found, REACH, granted)


def unit(rows: np.ndarray) -> np.ndarray:
    return (rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(TINY)).astype(np.float32)


def _surest(smoothed: np.ndarray, share: float) -> np.ndarray:
    labels, surest_first = smoothed.argmax(1), np.argsort(-smoothed.max(1), kind="stable")
    kept = np.zeros(len(labels), bool)
    for label in np.unique(labels):
        rows = surest_first[labels[surest_first] == label]
        kept[rows[: int(np.ceil(share * len(rows)))]] = True
    return kept


def _student(source: Rows, target: Rows, votes: np.ndarray, class_count: int) -> nn.Module:
    """Each target row counts for its two likeliest classes, which keeps the committee's doubt."""
    center = unit(np.concatenate([source.inputs, target.inputs])).mean(0)
    best = np.argsort(-votes, 1, kind="stable")[:, :2]
    rows = [unit(unit(each) - center) for each in (source.inputs, target.inputs, target.inputs)]
    labels = np.concatenate([source.labels, *best.T])
    # The source decides where the target is too small to.
    source_weight = max(SOURCE_WEIGHT, 1 - len(target) / (20 * class_count))
    weights = np.concatenate(
        [
            np.full(len(source), source_weight),
            *np.take_along_axis(votes**2 / (votes**2).sum(1, keepdims=True), best, 1).T,
        ]
    )
    (student,) = trained([logistic(STUDENT_COST)], np.concatenate(rows), labels, weights, class_count)
    return nn.Sequential(UnitLength(), holding(Center(len(center)), mean=center), UnitLength(), student)
