"""What a run's rows show of its model's worth, and the assessment that follows from the best of it."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from shiftlab.assessing.intervals import exact_interval, gain
from shiftlab.assessing.record import NO_LABELS, RANDOM_LABELS, TRAINING_LABELS, Assessment, Change, Range
from shiftlab.assessing.simple_models import Reference
from shiftlab.assessing.without_labels import Signs, kind_of_shift
from shiftlab.models.shares import class_shares, row_weights

ROWS_OF_A_GUESS = 12
"""The estimate without labels errs about as much as one from so many labelled rows."""
SHOWN_CHANGES = 8


@dataclass(frozen=True)
class Checked:
    """Labelled rows, each predicted by a model that had not learnt its label."""

    labels: np.ndarray
    predicted: np.ndarray
    confidence: np.ndarray
    unadapted: np.ndarray
    positions: np.ndarray | None
    """In the target's file, if they lie there."""
    random: bool
    """Labels that were given for training may have been picked in any way."""

    @property
    def right(self) -> np.ndarray:
        return self.predicted == self.labels


def blended(guess: Range, checked: Checked | None, shares: np.ndarray) -> Range:
    """The estimate without labels, moved towards what some labels show.

    Labels that are no random sample count as the predicted classes do, and the range shrinks only so far.
    """
    if checked is None:
        return guess
    weights = np.ones(len(checked.labels)) if checked.random else row_weights(checked.labels, shares + 0.01)
    rows = weights.sum() ** 2 / np.square(weights).sum()
    say = rows / (rows + ROWS_OF_A_GUESS)
    accuracy = (1 - say) * guess.accuracy + say * np.average(checked.right, weights=weights)
    margin = 0.03 + 1.64 * np.sqrt(max(accuracy * (1 - accuracy), 0.05) / (rows + ROWS_OF_A_GUESS))
    return Range(float(accuracy), float(max(0, accuracy - margin)), float(min(1, accuracy + margin)))


@dataclass(frozen=True)
class Evidence:
    """Its arrays have an entry for each of the target's rows."""

    reference: Reference
    signs: Signs
    predicted: np.ndarray
    confidence: np.ndarray
    has_probabilities: bool
    unadapted: np.ndarray
    checked: Checked | None
    told_to_change: bool
    """Labels or the user's goal are a reason for changing predictions, of which the signs know nothing."""

    @property
    def estimate(self) -> Range:
        if self.checked is not None and self.checked.random:
            return exact_interval(self.checked.right)
        return blended(self.signs.estimate(), self.checked, self._shares(self.predicted))

    @property
    def gain(self) -> Range | None:
        checked = self.checked
        return None if checked is None else gain(checked.right, checked.unadapted == checked.labels)

    @property
    def harm(self) -> bool:
        """Labels can prove harm, and they clear a model that is no worse on them."""
        suspected = self.signs.suggests_harm() and not self.told_to_change
        if (found := self.gain) is None:
            return suspected
        return (found.high < 0 and found.accuracy <= -0.02) or (suspected and found.accuracy < 0)

    def assessment(
        self, class_names: list[str], source_shares: np.ndarray, balanced_accuracy: float | None
    ) -> Assessment:
        checked, changed = self.checked, self.predicted != self.unadapted
        moves = Counter(zip(self.unadapted[changed].tolist(), self.predicted[changed].tolist(), strict=True))
        commonest = sorted(moves, key=lambda move: (-moves[move], move))[:SHOWN_CHANGES]
        return Assessment(
            class_names=class_names,
            rows=len(self.predicted),
            estimate=self.estimate,
            without_labels=self.signs.estimate(),
            gain=self.gain,
            changes=[Change(class_names[old], class_names[new], moves[old, new]) for old, new in commonest],
            source_shares=source_shares.tolist(),
            predicted_shares=self._shares(self.predicted).tolist(),
            balanced_accuracy=balanced_accuracy,
            basis=NO_LABELS if checked is None else RANDOM_LABELS if checked.random else TRAINING_LABELS,
            labels=0 if checked is None else len(checked.labels),
            beyond_knowing=checked is None and self.signs.beyond_knowing,
            source_accuracy=self.reference.source_accuracy,
            harm=self.harm,
            shift=kind_of_shift(self.reference, self.predicted[self.reference.rows]),
            changed=int(changed.sum()),
            unadapted_shares=self._shares(self.unadapted).tolist(),
            probabilities=self.has_probabilities,
        )

    def _shares(self, predicted: np.ndarray) -> np.ndarray:
        return class_shares(predicted, self.signs.class_count)
