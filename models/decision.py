"""From a model's scores to the class that it names. The rule never changes a probability."""

from dataclasses import dataclass

import numpy as np


def softmax(logits: np.ndarray) -> np.ndarray:
    """Of each row. Importing SciPy's takes longer than a small prediction does."""
    odds = np.exp(logits - logits.max(1, keepdims=True))
    return odds / odds.sum(1, keepdims=True)


@dataclass(frozen=True)
class Decision:
    """With no field set, each row gets its likeliest class."""

    weights: list[float] | None = None
    """Each class's probability is multiplied by its weight before the largest is taken."""
    positive: int | None = None
    threshold: float = 0.5
    """The `positive` class is named exactly if its probability is at least this."""
    reason: str = ""
    """What the user asked for, as the end of a sentence."""

    @property
    def is_plain(self) -> bool:
        return self.weights is None and self.positive is None

    def arrays(self, class_count: int) -> tuple[np.ndarray, np.ndarray]:
        """Each class's weight, and the probability from which it wins outright."""
        weights, thresholds = np.array(self.weights or [1] * class_count, float), np.full(class_count, 2.0)
        if self.positive is not None:
            weights[self.positive], thresholds[self.positive] = -1, self.threshold
        return weights.astype(np.float32), thresholds.astype(np.float32)

    def classes(self, scores: np.ndarray) -> np.ndarray:
        if self.is_plain:
            return scores.argmax(1)
        probabilities, (weights, thresholds) = softmax(scores), self.arrays(scores.shape[1])
        return np.where(probabilities >= thresholds, np.inf, probabilities * weights).argmax(1)
