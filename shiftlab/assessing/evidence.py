"""What a run's rows show of its model's worth, and the assessment that follows from the best of it."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from shiftlab.assessing.backtest import informed
from shiftlab.assessing.events import expected_event, measured_event
from shiftlab.assessing.intervals import exact_interval, gain, updated
from shiftlab.assessing.predictions import Predictions
from shiftlab.assessing.record import (
    NO_LABELS,
    RANDOM_LABELS,
    TRAINING_LABELS,
    Assessment,
    Backtest,
    Change,
    Commonest,
    Event,
    Range,
)
from shiftlab.assessing.simple_models import Reference, Sample
from shiftlab.assessing.without_labels import OwnConfidence, Signs, kind_of_shift
from shiftlab.models.decision import Decision
from shiftlab.models.shares import class_shares, row_weights

SHOWN_CHANGES = 8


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


def blended(guess: Range, checked: Checked | None, shares: np.ndarray) -> Range:
    """The likeliest classes' accuracy. Labels that are no random sample count as the `shares` say."""
    if checked is None:
        return guess
    weights = (
        np.ones(len(checked.labels)) if checked.is_sample else row_weights(checked.labels, shares + 0.01)
    )
    right = float(np.average(checked.found.likeliest == checked.labels, weights=weights))
    return updated(guess, right, weights.sum() ** 2 / np.square(weights).sum())


@dataclass(frozen=True)
class Evidence:
    """Its arrays have an entry for each of the target's rows."""

    sample: Sample
    signs: Signs | OwnConfidence
    found: Predictions
    decision: Decision
    has_probabilities: bool
    unadapted: np.ndarray
    checked: Checked | None
    strangers: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    """The positions of some rows that together look like no known class."""
    unfamiliar: float = 0.0
    """The share of such rows."""
    backtest: Backtest | None = None

    @property
    def reference(self) -> Reference | None:
        """None without a source."""
        return self.sample if isinstance(self.sample, Reference) else None

    @property
    def guess(self) -> Range:
        return informed(self.signs.estimate(unfamiliar=self.unfamiliar), self.backtest)

    @property
    def estimate(self) -> Range:
        if self.checked is not None and self.checked.random:
            return exact_interval(self.checked.right)
        return self._under_rule(blended(self.guess, self.checked, self.found.shares))

    @property
    def gain(self) -> Range | None:
        """Of the likeliest classes, since a rule may give up accuracy on purpose."""
        if (checked := self.checked) is None:
            return None
        return gain(checked.found.likeliest == checked.labels, checked.unadapted == checked.labels)

    @property
    def harm(self) -> bool:
        """Only labels can show it. Without them, a large change is more often a large gain."""
        return (found := self.gain) is not None and found.high < 0 and found.accuracy <= -0.02

    def assessment(
        self, class_names: list[str], source_shares: np.ndarray | None, balanced_accuracy: float | None
    ) -> Assessment:
        checked, predicted, reference = self.checked, self.found.classes, self.reference
        changed = predicted != self.unadapted
        moves = Counter(zip(self.unadapted[changed].tolist(), predicted[changed].tolist(), strict=True))
        commonest = sorted(moves, key=lambda move: (-moves[move], move))[:SHOWN_CHANGES]
        return Assessment(
            class_names=class_names,
            rows=len(predicted),
            estimate=self.estimate,
            without_labels=self._under_rule(self.guess),
            gain=self.gain,
            changes=[Change(class_names[old], class_names[new], moves[old, new]) for old, new in commonest],
            source_shares=None if source_shares is None else source_shares.tolist(),
            predicted_shares=self._shares(predicted).tolist(),
            balanced_accuracy=balanced_accuracy,
            basis=NO_LABELS if checked is None else RANDOM_LABELS if checked.random else TRAINING_LABELS,
            labels=0 if checked is None else len(checked.labels),
            beyond_knowing=checked is None and self.signs.beyond_knowing,
            source_accuracy=None if reference is None else reference.source_accuracy,
            harm=self.harm,
            shift=None
            if reference is None
            else kind_of_shift(reference, self.found.likeliest[reference.rows]),
            changed=int(changed.sum()),
            unadapted_shares=self._shares(self.unadapted).tolist(),
            probabilities=self.has_probabilities,
            commonest=self._commonest(class_names),
            rule=self.decision.reason,
            event=self._event(class_names),
            unfamiliar=self.unfamiliar,
            backtest=self.backtest,
        )

    def _commonest(self, class_names: list[str]) -> Commonest:
        if self.checked is not None and self.checked.random:
            shares = self._shares(self.checked.labels)
        else:
            shares = self.found.shares if self.has_probabilities else self._shares(self.found.classes)
        return Commonest(class_names[shares.argmax()], float(shares.max()))

    def _event(self, class_names: list[str]) -> Event | None:
        if (positive := self.decision.positive) is None:
            return None
        checked = self.checked
        measured = None if checked is None else measured_event(positive, checked.found, checked.labels)
        return expected_event(self.decision, class_names[positive], self.found, measured)

    def _under_rule(self, likeliest: Range) -> Range:
        return Range(*(max(0.0, each - self.found.cost_of_rule) for each in likeliest))

    def _shares(self, predicted: np.ndarray) -> np.ndarray:
        return class_shares(predicted, self.signs.class_count)
