"""Both domains' embeddings in one space, and the members that label the target there."""

from dataclasses import replace

import numpy as np
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize

from shiftlab.committee.members import fitted_line
from shiftlab.committee.names import Names
from shiftlab.committee.problem import MEASURED_ROWS, Problem
from shiftlab.committee.stages import Beside, Chain, Normalize, Shift, Stage, Take, applied, probabilities
from shiftlab.data.rows import Block, Rows
from shiftlab.data.target import TINY, balanced, class_shares, normalized, row_weights, softmax
from shiftlab.models.graph import nearest, neighbor_graph, propagated

WIDTH, NEIGHBORS = 192, 7
NEAR, FAR = 0.4, 0.85
"""Between these distances of the domains' means, the first guess turns from a change of shares to a shift."""
REACHES = (0.3, 0.85)
"""Of the graph, if neighbouring source rows share their class by chance, and if they always do."""
KEPT_SHARES = np.linspace(0.42, 0.9, 3)
PROBE_COST, SHARPNESS, CLEARLY = 10.0, 10.0, 0.2
FEWEST_ROWS_A_CLASS = 3
ON = dict(rival=True, far=True, purity=True, members=(0.25, 0.25, 0.5), centered=True)


def centering(source: Rows, target: Rows, block: Block) -> Stage:
    """To rows of unit length around the middle of both domains, in which each model has an equal part."""
    parts = []
    for own in block.columns_by_model():
        scaled = Chain([Take(own), Normalize()])
        total = sum(applied(scaled, each.inputs).sum(0) for each in (source, target))
        center = total / (len(source) + len(target))
        parts.append(Chain([scaled, Shift(-center), Normalize()]))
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
        self.labels, self.source_shares = source.labels, problem.source_shares
        self.graph = neighbor_graph(normalize(self.target - self.target.mean(0)), NEIGHBORS, by_cosine=True)
        self.reach = float(np.interp(self._purity(), (0, 1), REACHES)) if ON["purity"] else 0.6
        self.shift = (
            float(np.interp(self._distance(), (NEAR, FAR), (0, 1))) if problem.shares is None else 1.0
        )
        self.shift *= ON["far"]
        self.named = 0 if self.names is None else applied(self.names.scores, target.inputs)
        probe = fitted_line(Rows(self.source, self.labels, weights=source.weights), self.count, PROBE_COST)
        self.probe = probabilities(probe, self.target)
        self.centered_probe = probabilities(probe, self.target - self.target.mean(0) + self.source.mean(0))

    def vote(self, granted: np.ndarray) -> np.ndarray:
        members, weights = self.votes(granted)
        return np.tensordot(weights, members, 1)

    def members(self, granted: np.ndarray) -> dict[str, np.ndarray]:
        members, _ = self.votes(granted)
        return {"a": members[0], "b": members[2]}

    @property
    def unadapted(self) -> Stage:
        rows = replace(self.problem.source, inputs=applied(self.front, self.problem.source.inputs))
        return Chain([self.front, fitted_line(rows, self.count, PROBE_COST)])

    source_accuracy = 0.9

    def likely_accuracy(self, predicted: np.ndarray) -> float:
        return 0.9

    def votes(self, granted: np.ndarray):
        shares = self.source_shares if self.problem.shares is None else self.problem.shares
        if len(self.target) < FEWEST_ROWS_A_CLASS * (shares > 0).sum():
            alone = propagated(self.graph, self._with_names(np.log(self.probe + TINY)), 0, granted)
            return [alone] * 3, np.ones(3) / 3
        logs = np.log(self.probe + TINY), np.log(balanced(self.probe, shares))
        start = self._with_names((1 - self.shift) * logs[0] + self.shift * logs[1])
        other = self._with_names(np.log(self.centered_probe + TINY))
        if ON.get("mixstart"):
            start = self._with_names((logs[0] + np.log(self.centered_probe + TINY)) / 2)
        estimated = self._self_trained(start, granted, centered=ON["centered"])
        if ON["rival"]:
            rival = self._self_trained(other, granted, centered=True)
            if self._likeness(rival, 0) > self._likeness(estimated, 1) + CLEARLY:
                start, estimated = other, rival
        evener = normalized(start / np.sqrt(self.source_shares.clip(1e-3)))
        a, b, c = ON["members"]
        members = [
            propagated(self.graph, start, self.reach, granted),
            self._self_trained(evener, granted, centered=False) if b else estimated,
            estimated,
        ]
        return members, normalized(np.array([a, b * (1 - self.shift), c]))

    def _with_names(self, scores: np.ndarray) -> np.ndarray:
        return softmax(scores + self.named)

    def _likeness(self, found: np.ndarray, of_one_class: float) -> float:
        """The cosine between how the predicted classes lie to each other in the target, and in the source."""
        labels = found.argmax(1)
        if len(classes := np.unique(labels)) == 1:
            return of_one_class
        shares, layouts = class_shares(labels, self.count)[classes], []
        for rows, own in ((self.source, self.labels), (self.target, labels)):
            means = np.stack([rows[own == each].sum(0) / max(1, (own == each).sum()) for each in classes])
            layouts.append((np.sqrt(shares)[:, None] * (means - shares @ means)).ravel())
        first, second = normalize(np.stack(layouts))
        return float(first @ second)

    def _purity(self) -> float:
        sample = Rows(self.source, self.labels).sample(MEASURED_ROWS)
        points = normalize(sample.inputs - self.source.mean(0))
        alike = sample.labels[nearest(points, points, NEIGHBORS)[1]] == sample.labels[:, None]
        chance = self.source_shares @ self.source_shares
        return float((alike.mean() - chance) / max(1 - chance, TINY))

    def _distance(self) -> float:
        """Between the domains' means, without what a change of class shares could explain."""
        means = np.stack([self.source[self.labels == each].mean(0) for each in np.unique(self.labels)])
        between, moved = (means[1:] - means[0]).T, self.target.mean(0) - self.source.mean(0)
        return float(np.linalg.norm(moved - between @ np.linalg.lstsq(between, moved)[0]))

    def _self_trained(self, found: np.ndarray, granted: np.ndarray, centered: bool) -> np.ndarray:
        """Each round refits on the source and on a growing share of each class's surest propagated labels."""
        even = row_weights(self.labels, np.ones(self.count))
        given, source, target, known = np.ones(len(granted)), self.source, self.target, self.problem.shares
        given[granted >= 0] = np.clip(0.15 * len(granted) / max(1, (granted >= 0).sum()), 1, 30)
        for share in KEPT_SHARES:
            smoothed = propagated(self.graph, found, self.reach, granted)
            labels, kept = smoothed.argmax(1), surest(smoothed, share) | (granted >= 0)
            if centered:
                # The source is centred as it would be with the target's shares, which are then no shift.
                shares = class_shares(labels, self.count) if known is None else known
                center = np.average(self.source, 0, row_weights(self.labels, shares))
                source, target = normalize(self.source - center), normalize(self.target - self.target.mean(0))
            ridge = Ridge().fit(
                np.concatenate([source, target[kept]]),
                np.eye(self.count)[np.concatenate([self.labels, labels[kept]])],
                np.concatenate([even, given[kept]]),
            )
            found = self._with_names(SHARPNESS * ridge.predict(target))
            found = found if known is None else balanced(found, known)
        return propagated(self.graph, found, self.reach, granted)


def surest(probabilities: np.ndarray, share: float) -> np.ndarray:
    """Whether each row is among that share of the rows of its likeliest class."""
    labels, surest_first = probabilities.argmax(1), np.argsort(-probabilities.max(1), kind="stable")
    kept = np.zeros(len(labels), bool)
    for label in np.unique(labels):
        rows = surest_first[labels[surest_first] == label]
        kept[rows[: int(np.ceil(share * len(rows)))]] = True
    return kept
