"""What a batch's measures probably are, and whether any has fallen far enough to matter."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shiftlab.assessment.figures import FLAGGED_ROWS, Measured, believed, bounded
from shiftlab.assessment.intervals import Figure, Figures
from shiftlab.assessment.statements import shown, with_range
from shiftlab.data.measures import MEASURES
from shiftlab.data.table import listed
from shiftlab.monitoring.moved import LONE_MOVE, MovedColumn

EXPECTED_FALLS = {"recall": 0.15, "auc": 0.025, "accuracy": 0.04, "error": 0.25, "coverage": 0.1}
"""A model's own probabilities show only a part of a real fall, so these are less than the next.

An error counts by the part of itself by which it has grown.
"""
HARMFUL_FALLS = {"recall": 0.18, "auc": 0.06, "accuracy": 0.06, "error": 0.3, "coverage": 0.12}
COST_OF_A_MOVE, COST_OF_A_FAULT = 0.05, 0.1
"""Of accuracy: what moved inputs usually cost beyond what the model expects, and what a faulty one does."""
LEAST_DOUBT = 0.08


@dataclass(frozen=True)
class Outlook:
    before: Figures
    """As believed when the model was adapted."""
    then: Figures
    now: Figures
    """By the model's own probabilities: for the rows that it was adapted to, and for the batch."""
    seen: Measured
    columns: list[MovedColumn]
    broken: list[MovedColumn]

    @cached_property
    def estimated(self) -> Figures:
        """Without the batch's labels."""
        found = dict(self._followed)
        if "accuracy" in found and not self.broken:
            moved = min(1, max(each.unknown_move for each in self.columns) / LONE_MOVE)
            found["accuracy"] = _lowered("accuracy", found["accuracy"], COST_OF_A_MOVE * moved)
        return found

    @cached_property
    def likely(self) -> Figures:
        """With them."""
        wide = {name: _widened(name, each) for name, each in self._followed.items()}
        found = believed(wide, self.seen.figures)
        return self.estimated | {name: found[name] for name in self.seen.figures}

    @cached_property
    def _followed(self) -> Figures:
        """Each measure moves as the model's probabilities do. A faulty input makes no model better."""
        found = {}
        for name, now in self.now.items():
            change, (value, low, high, _) = now.value - self.then[name].value, self.before[name]
            margin = abs(change) / 2 + max(0, (now.high - now.low) - (high - low)) / 2
            if self.broken and name in EXPECTED_FALLS:
                change = max(change, 0) if name == "error" else min(change, 0)
            figure = bounded(name, Figure(value + change, low + change - margin, high + change + margin))
            found[name] = (
                _lowered(name, figure, COST_OF_A_FAULT) if self.broken and name == "accuracy" else figure
            )
        return found

    def is_expected_to_fall(self, name: str) -> bool:
        """A model that has taught itself on the target's rows is surer of those than of any others like them.

        So a fall counts only if some input has moved.
        """
        if not any(each.weighted_move for each in self.columns):
            return False
        then, now = self.then[name], self.now[name]
        chance = np.hypot(then.high - then.low, now.high - now.low) / 2
        is_real = abs(then.value - now.value) > 1.5 * chance
        return bool(is_real and _fall(name, then.value, now.value) > EXPECTED_FALLS[name])

    def labels_show_harm(self, name: str) -> bool:
        if name not in self.seen.figures:
            return False
        seen, before = self.seen.figures[name], self.before[name].value
        if name == "error":  # no prior tempers a few large errors, so it must be beyond chance
            return seen.low > before and _fall(name, before, seen.value) > HARMFUL_FALLS[name]
        return before - max(self.likely[name].value, seen.value) > HARMFUL_FALLS[name]

    def labels_vouch_for(self, name: str) -> bool:
        if name not in self.seen.figures:
            return False
        return _fall(name, self.before[name].value, self.likely[name].value) < EXPECTED_FALLS[name]

    @property
    def flags_have_failed(self) -> bool:
        """Where only they have labels. The precision also follows the events' share, so it must halve."""
        seen, before = self.seen.figures.get("precision"), self.before.get("precision")
        is_judged = self.seen.covers == FLAGGED_ROWS
        return is_judged and seen is not None and before is not None and seen.high < before.value / 2


def harm(outlook: Outlook) -> tuple[list[str], list[str]]:
    """The reasons to adapt again, and those that the labels have withdrawn."""
    judged, reasons, withdrawn = [name for name in EXPECTED_FALLS if name in outlook.now], [], []
    for name in judged:
        if outlook.labels_show_harm(name):
            reasons.append(_on_labels(name, outlook))
        elif outlook.is_expected_to_fall(name) and outlook.labels_vouch_for(name):
            withdrawn.append(_on_expectation(name, outlook))
        elif outlook.is_expected_to_fall(name):
            reasons.append(_on_expectation(name, outlook))
    if outlook.flags_have_failed:
        reasons.append(_on_labels("precision", outlook))
    if outlook.broken and not reasons and all(map(outlook.labels_vouch_for, judged)):
        withdrawn.append(_on_faults(outlook.broken))
    elif outlook.broken:
        reasons.insert(0, _on_faults(outlook.broken))
    return reasons, withdrawn


def _fall(name: str, before: float, now: float) -> float:
    return now / max(before, 1e-30) - 1 if name == "error" else before - now


def _on_faults(broken: list[MovedColumn]) -> str:
    named = [f"'{each.name}' ({each.words})" if each.words else f"'{each.name}'" for each in broken]
    return (
        f"Inputs that the model leans on have moved: {listed(named, 3)}. "
        "The model may be misled without showing it."
    )


def _on_labels(name: str, outlook: Outlook) -> str:
    now, before = with_range(name, outlook.seen.figures[name]), shown(name, outlook.before[name].value)
    return f"The {MEASURES[name].title} of the labelled rows is {now}, where {before} was expected."


def _on_expectation(name: str, outlook: Outlook) -> str:
    then, now = (shown(name, each[name].value) for each in (outlook.then, outlook.now))
    grounds = "ranges" if name == "error" else "probabilities"
    return f"By the model's own {grounds}, the {MEASURES[name].title} has gone from {then} to {now}."


def _lowered(name: str, figure: Figure, loss: float) -> Figure:
    return bounded(name, Figure(figure.value - loss, figure.low - 2.5 * loss, figure.high))


def _widened(name: str, figure: Figure) -> Figure:
    """An estimate may have been wrong from the start, and labels must be able to show that."""
    return figure._replace(
        low=min(figure.low, figure.value - LEAST_DOUBT), high=max(figure.high, figure.value + LEAST_DOUBT)
    )
