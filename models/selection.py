"""Which candidates get a pseudo-label."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize, one_hot, pad

from shiftlab.models.distillation import balance
from shiftlab.models.graph import neighbor_graph, propagated

REJECTED = -1
NEIGHBORS = 7


def agreed_labels(first: Tensor, second: Tensor, threshold: float) -> Tensor:
    """Section 3.3: both labellers name the same class, and at least one of them exceeds the threshold."""
    first_best, second_best = first.max(1), second.max(1)
    agree = first_best.indices == second_best.indices
    confident = torch.maximum(first_best.values, second_best.values) > threshold
    return torch.where(agree & confident, first_best.indices, REJECTED)


def centroid_labels(features: Tensor, probabilities: Tensor) -> Tensor:
    """SHOT's labels: the nearest centroid by cosine, of the probabilities and then of those labels.

    As in the authors' code, a class that no row is predicted as has no centroid.
    """
    points = normalize(pad(features, (0, 1), value=1), dim=1)  # the 1 gives a blank row a direction
    for _ in range(2):
        closeness = points @ normalize(probabilities.T @ points, dim=1).T
        unpredicted = probabilities.argmax(1).bincount(minlength=probabilities.shape[1]) == 0
        labels = closeness.masked_fill(unpredicted, -2).argmax(1)
        probabilities = one_hot(labels, probabilities.shape[1]).to(points)
    return labels


@dataclass(frozen=True)
class ClassAwareSelector:
    """Of the candidates that the labellers agree on, keeps the surest of each class (Zou et al. 2018).

    The kept share grows from `first_share` to `last_share` by the point `grown_at` of the run.
    From the point `align_from`, class shares are first pulled towards the source's, with the strength
    `alignment`. A class whose share is by then off by a factor above `tolerance` is left alone.
    With a `reach`, the probabilities then spread over a graph of the candidates' features.
    """

    threshold: float = 0.0
    first_share: float = 1.0
    last_share: float = 1.0
    grown_at: float = 0.7
    alignment: float = 0.0
    align_from: float = 0.0
    tolerance: float = 2.0
    reach: float = 0.0

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if name != "tolerance" and not 0 <= value <= 1:
                raise ValueError(f"selector.{name} is {value!r}; choose a number from 0 to 1")
        if not self.tolerance >= 1:
            raise ValueError(f"selector.tolerance is {self.tolerance!r}; choose a number from 1 up")

    def __call__(
        self,
        first: Tensor,
        second: Tensor,
        source_shares: Tensor,
        progress: float,
        features: Tensor | None = None,
    ) -> Tensor:
        """A class or REJECTED for each row of the labellers' logits (N, K)."""
        first, second = (
            self._probabilities(each.double(), source_shares, progress) for each in (first, second)
        )
        if self.reach and features is not None and len(features) > 1:
            first, second = _smoothed([first, second], features, self.reach)
        labels = agreed_labels(first, second, self.threshold)
        grown = progress / self.grown_at if progress < self.grown_at else 1
        share = self.first_share + grown * (self.last_share - self.first_share)
        surest_first = (first + second).amax(1).argsort(descending=True, stable=True)
        for label in labels.unique().tolist():
            rows = surest_first[labels[surest_first] == label]
            labels[rows[round(share * len(rows)) :]] = REJECTED
        return labels

    def _probabilities(self, logits: Tensor, source_shares: Tensor, progress: float) -> Tensor:
        probabilities = logits.softmax(1)
        if not self.alignment or progress < self.align_from:
            return probabilities
        found = logits.argmax(1).bincount(minlength=logits.shape[1]) / len(logits)
        near = (found * self.tolerance > source_shares) & (found < source_shares * self.tolerance)
        # The classes near their source's share divide what they hold among them; the others keep theirs.
        wanted = probabilities.mean(0)
        wanted[near] = source_shares[near] * wanted[near].sum() / source_shares[near].sum()
        return balance(logits, wanted.clamp_min(1e-300), self.alignment)


def _smoothed(probabilities: list[Tensor], features: Tensor, reach: float) -> list[Tensor]:
    points = normalize(features.float(), dim=1)
    graph = neighbor_graph(normalize(points - points.mean(0), dim=1).numpy(), NEIGHBORS, by_cosine=True)
    unlabeled = np.full(len(points), REJECTED)
    return [torch.from_numpy(propagated(graph, each.numpy(), reach, unlabeled)) for each in probabilities]
