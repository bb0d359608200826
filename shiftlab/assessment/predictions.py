"""What a model says of some rows, without holding every class's probability."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from shiftlab.data.target import Decision, Target, softmax

if TYPE_CHECKING:
    from shiftlab.assessment.sample import Sample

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


@dataclass(frozen=True)
class Checked:
    """Labelled rows, each predicted by a model that had not learnt its label."""

    labels: np.ndarray
    found: Predictions
    unadapted: np.ndarray
    positions: np.ndarray | None
    """In the target's file, if they lie there."""
    random: bool = True
    """Labels that were given for training may have been picked in any way."""
    is_sample: bool = True
    """They at least look random."""

    @property
    def right(self) -> np.ndarray:
        return self.found.classes == self.labels


@dataclass(frozen=True)
class RowByRow:
    """What lies behind an assessment, for the page and for the rows to label. It is not stored."""

    found: Predictions
    unadapted: np.ndarray
    checked: Checked | None
    strangers: np.ndarray
    """The positions of some rows that together look like no known class."""
    sample: "Sample"
    label: Target
