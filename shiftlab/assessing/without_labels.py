"""What can be said of a model's predictions without a label of the target.

benchmarks/trust.py fits the constants, and scores them with each data set left out in turn.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.stats import entropy
from sklearn.metrics import roc_auc_score

from shiftlab.assessing.record import Range
from shiftlab.assessing.simple_models import Reference
from shiftlab.models.shares import TINY, class_shares, row_weights

CROWDED = 0.6
DOMINANT = 0.8
NEW_IN_A_TABLE = 1 / 3
"""There, a group of unfamiliar rows more often comes from another site or device than from a new class."""
NO_SHIFT, OTHER_SHARES = 0.12, 0.1
AROUND_CONFIDENCE = (0, -0.2, 0.12)


@dataclass(frozen=True)
class Weights:
    cohesion: float = 1.0
    distance: float = 0.16
    width: float = 0.1
    collapse: float = 3.5
    calibrated_width: float = 0.22


FITTED = Weights()


@dataclass(frozen=True)
class Signs:
    support: float
    """The simple models' mean probability for the predicted classes, under the kinder of their two views."""
    cohesion: float
    """How often neighbouring target rows get the same class."""
    separation: float
    """From 0 to 1: how well the domains can be told apart."""
    distance: float
    """From 0 to 1: how far a table's target lies outside the source."""
    changed: float
    falls_back: bool
    """A clearly shifted target goes to the source's dominant class, as it would if the model knew nothing."""
    collapse: float
    """From 0 to 1: how far embeddings crowd into fewer classes than expected, as a loss of entropy."""
    class_count: int
    source_rows: int
    kind: str
    source_accuracy: float
    confidence: float | None
    """The model's own mean confidence, if its learner has calibrated it."""

    @classmethod
    def of(
        cls,
        reference: Reference,
        predicted: np.ndarray,
        unadapted: np.ndarray,
        confidence: float | None = None,
    ) -> Self:
        """Both are for the reference's rows."""
        views = reference.probabilities[:, np.arange(len(predicted)), predicted].mean(1)
        cohesion = np.mean(predicted[reference.neighbors] == predicted[:, None])
        count, separation = reference.probabilities.shape[2], _separation(reference, None)
        shares = class_shares(predicted, count)
        dominance = np.minimum(shares, class_shares(reference.labels, count)).max()
        return cls(
            float(views.max()) if reference.is_fresh else reference.source_accuracy,
            float(cohesion),
            separation,
            float(np.clip(reference.distance, 0, 1)) if reference.kind == "table" else 0,
            float(np.mean(predicted != unadapted)),
            bool(min(dominance, separation) > DOMINANT),
            max(0.0, float(1 - (entropy(shares) + TINY) / (entropy(reference.shares) + TINY)))
            * (reference.kind == "embedding"),
            count,
            len(reference.source),
            reference.kind,
            reference.source_accuracy,
            confidence if reference.is_fresh else None,
        )

    @property
    def beyond_knowing(self) -> bool:
        """Never of a table, where these signs are wrong more often than right."""
        guess = self.collapse > CROWDED or self.kind == "pixels" or self.falls_back
        return guess and self.separation > 0.5 and self.kind != "table"

    def estimate(self, weights: Weights = FITTED, unfamiliar: float = 0.0) -> Range:
        """A calibrated model's own confidence, and the simple models' support as a second opinion.

        The `unfamiliar` share of the rows is all wrong if it is a new class.
        """
        if self.confidence is None:
            accuracy, low, high = self._from_clusters(weights)
        else:
            accuracy, low, high = self._around((self.confidence + self.support) / 2, weights)
        lost = unfamiliar * (NEW_IN_A_TABLE if self.kind == "table" else 1)
        return Range(accuracy * (1 - lost), low * (1 - unfamiliar), high)

    def _around(self, accuracy: float, weights: Weights) -> Range:
        """The range grows as the domains become easier to tell apart, and as the model loses certainty."""
        doubt = 0.5 + self.separation / 2 + 3 * abs(self.source_accuracy - accuracy)
        margin = np.sqrt(accuracy * (1 - accuracy) + 0.01) * (
            weights.calibrated_width * doubt + self.source_rows**-0.5
        )
        return Range(accuracy, max(0.0, float(accuracy - margin)), min(1.0, float(accuracy + margin)))

    def _from_clusters(self, weights: Weights) -> Range:
        """With no shift this is the support. Under one, clusters raise it and distance lowers it.

        Rows that crowd into few classes agree with their neighbours for no good reason, unless the classes
        are easy to tell apart. The target may really be like that, so the range still reaches as high.
        """
        chance = 1 / self.class_count
        lift = (self.cohesion - self.support) * (1 - chance) * self.separation
        hopeful = np.clip(
            self.support + weights.cohesion * lift - weights.distance * self.distance, chance, 0.99
        )
        crowding = weights.collapse * self.collapse * (1 - self.source_accuracy) * self.separation
        accuracy = max(chance, hopeful - crowding)
        doubt = 0.3 + self.separation * (
            0.5 + max(self.distance, self.changed, self.kind == "pixels", self.falls_back)
        )
        margin = weights.width * doubt + 0.5 / np.sqrt(self.source_rows)
        # Bad surprises are larger than good ones.
        low, high = np.clip([accuracy - 1.15 * margin, max(accuracy + 0.85 * margin, hopeful)], 0, 1)
        return Range(float(accuracy), float(low), float(high))


@dataclass(frozen=True)
class OwnConfidence:
    """Without a source, only the model itself can be asked. Most models are too sure of shifted rows."""

    confidence: float
    class_count: int
    beyond_knowing: bool = True

    def estimate(self, unfamiliar: float = 0.0) -> Range:
        return Range(*np.clip(self.confidence + np.array(AROUND_CONFIDENCE), 0, 1).tolist())


def kind_of_shift(reference: Reference, predicted: np.ndarray) -> str:
    """`none`; `shares`, if the source with the predicted class shares looks like the target; or `inputs`."""
    count = reference.probabilities.shape[2]
    shares = class_shares(predicted, count)
    noise = np.sqrt(1 / len(reference.source) + 1 / len(reference.target))
    if _separation(reference, shares) > NO_SHIFT + noise:
        return "inputs"
    moved = np.abs(shares - class_shares(reference.labels, count)).sum() / 2
    if moved > OTHER_SHARES + noise and _separation(reference, None) > noise:
        return "shares"
    return "none"


def _separation(reference: Reference, shares: np.ndarray | None) -> float:
    counts = [len(reference.source), len(reference.target)]
    weights = np.ones(counts[0]) if shares is None else row_weights(reference.labels, shares)
    area = roc_auc_score(
        np.repeat([0, 1], counts),
        reference.domain_scores,
        sample_weight=np.append(weights, np.ones(counts[1])),
    )
    return max(0.0, 2 * float(area) - 1)
