"""The threshold by which the user's own model decides, where that is not its likeliest class."""

import numpy as np

from shiftlab.data.cells.categories import TRUTHS
from shiftlab.data.formats.classifiers import Scores
from shiftlab.data.formats.scores import ScoreTable
from shiftlab.data.raw import Origin
from shiftlab.data.target import Decision, softmax

ROUNDING = 5e-7
"""A row that lies right on the threshold is flagged, though its probability passes through float32."""


class UnknownRuleError(Exception):
    """The model's predictions follow no threshold."""


def own_decision(scores: ScoreTable) -> Decision:
    """One that gives the classes which the table names."""
    named = scores.predictions()
    if named is None:
        return Decision()
    logits = scores.logits(row_by_row=True)
    probabilities = softmax(logits)
    for decision in _declared(scores.origin):
        if (decision.classes(logits) == named).all():
            return decision
    if (probabilities[np.arange(len(named)), named] >= probabilities.max(1) - ROUNDING).all():
        return Decision()
    # Of two classes, either could be called the flagged one. That is `yes`, or else the rarer.
    counts = np.bincount(named, minlength=logits.shape[1])
    says_yes = [TRUTHS.get(name.lower()) == "yes" for name in scores.class_names]
    for positive in sorted(range(len(counts)), key=lambda at: (not says_yes[at], counts[at])):
        chances = probabilities[:, positive]
        below, above = chances[named != positive].max(initial=0), chances[named == positive].min(initial=1)
        decision = Decision(None, positive, float(below + above) / 2)
        # Rounded scores may put rows of both kinds on the threshold.
        if ((decision.classes(logits) == named) | (chances == below) & (below == above)).all():
            return decision
    raise UnknownRuleError


def _declared(origin: Origin) -> list[Decision]:
    """For each class that the threshold may be meant for."""
    if not isinstance(origin, Scores) or origin.threshold is None:
        return []
    positive, threshold = origin.threshold
    positions = (1, 0) if positive is None else [origin.classes.index(positive)]
    return [Decision(None, at, threshold * (1 - ROUNDING)) for at in positions if 0 < threshold < 1]
