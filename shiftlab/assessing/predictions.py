"""What a model says of some rows, without holding every class's probability."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shiftlab.models.decision import Decision, softmax

PIECE_ROWS = 20_000


@dataclass(frozen=True)
class Predictions:
    classes: np.ndarray
    """Those that the model's rule names."""
    confidence: np.ndarray
    """Their probabilities."""
    likeliest: np.ndarray
    highest: np.ndarray
    """The likeliest classes' probabilities."""
    chances: np.ndarray
    """Of the positive class, if there is one."""
    shares: np.ndarray
    """Each class's mean probability."""

    @classmethod
    def of(cls, scores: np.ndarray, decision: Decision) -> Self:
        rows, totals = [], np.zeros(scores.shape[1])
        for piece in np.split(scores, range(PIECE_ROWS, len(scores), PIECE_ROWS)):
            found, classes = softmax(piece), decision.classes(piece)
            named, chances = found[np.arange(len(piece)), classes], found[:, decision.positive or 0].copy()
            rows.append((classes, named, piece.argmax(1), found.max(1), chances))
            totals += found.sum(0)
        classes, named, likeliest, highest, chances = map(np.concatenate, zip(*rows, strict=True))
        return cls(classes, named, likeliest, highest, chances, totals / len(scores))

    @property
    def cost_of_rule(self) -> float:
        """The accuracy that is given up by not always naming the likeliest class."""
        return float(np.mean(self.highest - self.confidence))
