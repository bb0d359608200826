"""Both domains' embeddings in one space, and the members that label the target there."""

import numpy as np
from scipy.special import softmax
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from torch import nn

from shiftlab.datamodules.rows import Block, Rows, spread
from shiftlab.models import inference
from shiftlab.models.graph import nearest, neighbor_graph, propagated
from shiftlab.models.layers import Center, UnitLength
from shiftlab.models.shares import TINY, balanced, class_shares, normalized, row_weights, surest, unit
from shiftlab.models.voting import SideBySide, holding, picking
from shiftlab.training.committee import labels as few
from shiftlab.training.committee.members import logistic, probabilities, trained
from shiftlab.training.committee.names import Names

WIDTH, WIDEST_EXACT, NEIGHBORS, MEASURED_ROWS = 192, 2048, 7, 5000
NEAR, FAR = 0.4, 0.85
"""Between these distances of the domains' means, the first guess turns from a change of shares to a shift."""
REACHES = (0.3, 0.85)
"""Of the graph, if neighbouring source rows share their class by chance, and if they always do."""
KEPT_SHARES = np.linspace(0.42, 0.9, 3)
PROBE_COST, SHARPNESS, CLEARLY = 10.0, 10.0, 0.2
FEWEST_ROWS_A_CLASS = 3


def centering(source: Rows, target: Rows, block: Block) -> nn.Module:
    """To rows of unit length around the middle of both domains, in which each model has an equal part."""
    parts = []
    for own in block.columns_by_model():
        scaled = nn.Sequential(picking(own), UnitLength())
        total = sum(inference.scores(scaled, each.inputs).double().sum(0) for each in (source, target))
        center = holding(Center(len(own)), mean=total / (len(source) + len(target)))
        parts.append(nn.Sequential(*scaled, center, UnitLength()))
    return nn.Sequential(SideBySide(parts), UnitLength())


class Space:
    def __init__(
        self, source: Rows, target: Rows, block: Block, class_count: int, known_shares: np.ndarray | None
    ) -> None:
        self.front, self.names = centering(source, target, block), Names.of(source, block)
        both = np.concatenate(
            [inference.scores(self.front, each.inputs).numpy() for each in (source, target)]
        )
        if min(both.shape) > WIDTH:
            # The exact one does not depend on the rows' order.
            solver = "covariance_eigh" if both.shape[1] <= WIDEST_EXACT else "randomized"
            both = both @ PCA(WIDTH, svd_solver=solver, random_state=0).fit(both).components_.T
        self.source, self.target = np.split(unit(both), [len(source)])
        self.labels, self.class_count, self.known_shares = source.labels, class_count, known_shares
        self.source_shares = class_shares(source.labels, class_count)
        self.graph = neighbor_graph(unit(self.target - self.target.mean(0)), NEIGHBORS, by_cosine=True)
        self.reach = float(np.interp(self._purity(), (0, 1), REACHES))
        self.shift = float(np.interp(self._distance(), (NEAR, FAR), (0, 1))) if known_shares is None else 1.0
        self.named = 0 if self.names is None else inference.scores(self.names.network, target.inputs).numpy()
        (probe,) = trained([logistic(PROBE_COST)], self.source, self.labels, None, class_count)
        self.probe = probabilities(probe, self.target)
        self.centered_probe = probabilities(probe, self.target - self.target.mean(0) + self.source.mean(0))

    @property
    def says(self) -> dict[str, float]:
        return {
            "a linear model, spread over the graph": 0.25,
            "self-training as given": 0.25 * (1 - self.shift),
            "self-training under estimated shares": 0.5,
        }

    def votes(self, granted: np.ndarray) -> np.ndarray:
        """(target rows, members, classes), in the order of `says`."""
        shares = self.source_shares if self.known_shares is None else self.known_shares
        if len(self.target) < FEWEST_ROWS_A_CLASS * (shares > 0).sum():
            # So few rows have no clusters and no shares to speak of.
            alone = propagated(self.graph, self._with_names(np.log(self.probe + TINY)), 0, granted)
            return alone[:, None].repeat(len(self.says), 1)
        # A far shift drags all rows towards some class, and the shares that it leaves then mean nothing.
        logs = np.log(self.probe + TINY), np.log(balanced(self.probe, shares))
        start = self._with_names((1 - self.shift) * logs[0] + self.shift * logs[1])
        estimated = self._self_trained(start, granted, centered=True)
        # A shift that points at a class passes for a change of shares, but leaves the wrong classes apart.
        other = self._with_names(np.log(self.centered_probe + TINY))
        rival = self._self_trained(other, granted, centered=True)
        if self._likeness(rival, 0) > self._likeness(estimated, 1) + CLEARLY:
            start, estimated = other, rival
        evener = normalized(start / np.sqrt(self.source_shares.clip(1e-3)))
        members = [
            propagated(self.graph, start, self.reach, granted),
            self._self_trained(evener, granted, centered=False),
            estimated,
        ]
        return np.stack(members, 1)

    def _with_names(self, scores: np.ndarray) -> np.ndarray:
        return softmax(np.where(self.source_shares > 0, scores + self.named, -np.inf), 1)

    def _likeness(self, found: np.ndarray, of_one_class: float) -> float:
        """The cosine between how the predicted classes lie to each other in the target, and in the source."""
        labels = found.argmax(1)
        if len(classes := np.unique(labels)) == 1:
            return of_one_class
        shares, layouts = class_shares(labels, self.class_count)[classes], []
        for rows, own in ((self.source, self.labels), (self.target, labels)):
            means = np.stack([rows[own == each].sum(0) / max(1, (own == each).sum()) for each in classes])
            layouts.append((np.sqrt(shares)[:, None] * (means - shares @ means)).ravel())
        first, second = unit(np.stack(layouts))
        return float(first @ second)

    def _purity(self) -> float:
        sample = spread(len(self.labels), MEASURED_ROWS)
        points, labels = unit(self.source[sample] - self.source.mean(0)), self.labels[sample]
        alike, chance = (
            labels[nearest(points, points, NEIGHBORS)[1]] == labels[:, None],
            self.source_shares @ self.source_shares,
        )
        return float((alike.mean() - chance) / max(1 - chance, TINY))

    def _distance(self) -> float:
        """Between the domains' means, without what a change of class shares could explain."""
        means = np.stack([self.source[self.labels == each].mean(0) for each in np.unique(self.labels)])
        between, moved = (means[1:] - means[0]).T, self.target.mean(0) - self.source.mean(0)
        return float(np.linalg.norm(moved - between @ np.linalg.lstsq(between, moved)[0]))

    def _self_trained(self, found: np.ndarray, granted: np.ndarray, centered: bool) -> np.ndarray:
        """Each round refits on the source and on a growing share of each class's surest propagated labels."""
        even = row_weights(self.labels, np.ones(self.class_count))
        given, source, target = np.ones(len(granted)), self.source, self.target
        given[granted >= 0] = few.evened_weights(granted[granted >= 0], self.class_count, len(granted))
        for share in KEPT_SHARES:
            smoothed = propagated(self.graph, found, self.reach, granted)
            labels, kept = smoothed.argmax(1), surest(smoothed, share) | (granted >= 0)
            if centered:
                # The source is centred as it would be with the target's shares, which are then no shift.
                shares = (
                    class_shares(labels, self.class_count) if self.known_shares is None else self.known_shares
                )
                center = np.average(self.source, 0, row_weights(self.labels, shares))
                source, target = unit(self.source - center), unit(self.target - self.target.mean(0))
            ridge = Ridge().fit(
                np.concatenate([source, target[kept]]),
                np.eye(self.class_count)[np.concatenate([self.labels, labels[kept]])],
                np.concatenate([even, given[kept]]),
            )
            found = self._with_names(SHARPNESS * ridge.predict(target))
            found = found if self.known_shares is None else balanced(found, self.known_shares)
        return propagated(self.graph, found, self.reach, granted)
