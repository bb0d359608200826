"""What a model says of some rows, without holding every class's probability."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from shiftlab.assessment.figures import Measured
from shiftlab.data.rows import Rows
from shiftlab.data.target import Decision, Target, softmax

if TYPE_CHECKING:
    from shiftlab.assessment.background import Background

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
    def of(cls, scores: np.ndarray, decision: Decision, weights: np.ndarray | None = None) -> Self:
        rows, totals = [], np.zeros(scores.shape[1])
        weights, cuts = (
            np.ones(len(scores)) if weights is None else weights,
            range(PIECE_ROWS, len(scores), PIECE_ROWS),
        )
        for piece, counts in zip(np.split(scores, cuts), np.split(weights, cuts), strict=True):
            found, classes = softmax(piece), decision.classes(piece)
            named, chances = found[np.arange(len(piece)), classes], found[:, decision.positive or 0].copy()
            rows.append((classes, named, piece.argmax(1), found.max(1), chances))
            totals += counts @ found
        classes, named, likeliest, highest, chances = map(np.concatenate, zip(*rows, strict=True))
        return cls(classes, named, likeliest, highest, chances, totals / weights.sum())

    @property
    def cost_of_rule(self) -> float:
        """The accuracy that is given up by not always naming the likeliest class."""
        return float(np.mean(self.highest - self.confidence))


@dataclass(frozen=True)
class Checked:
    """Labelled rows, each predicted by a model that had not learnt its label."""

    rows: Rows
    """With the model's scores as their inputs."""
    label: Target
    unadapted: np.ndarray
    """The scores of the model that is not adapted."""
    measured: Measured
    positions: np.ndarray | None
    """In the target's file, if they lie there."""
    random: bool = True
    """Labels that were given for training may have been picked in any way."""
    is_sample: bool = True
    """They at least look random."""

    @property
    def labels(self) -> np.ndarray:
        return self.rows.labels

    @cached_property
    def found(self) -> Predictions:
        return Predictions.of(self.rows.inputs, self.label.decision)


@dataclass(frozen=True)
class RowByRow:
    """What lies behind an assessment, for the page and for the rows to label. It is not stored."""

    scored: Rows
    """The target, with the model's scores as its inputs."""
    unadapted: np.ndarray
    """What the model that is not adapted predicts."""
    checked: Checked | None
    strangers: np.ndarray
    """The positions of some rows that together look like no known class."""
    background: "Background"
    label: Target

    @cached_property
    def found(self) -> Predictions:
        return Predictions.of(self.scored.inputs, self.label.decision, self.scored.weights)
