"""How well the rows of one class, the event, are flagged."""

import numpy as np
from scipy.optimize import minimize_scalar
from sklearn.metrics import average_precision_score

from shiftlab.assessment.intervals import Figures
from shiftlab.assessment.predictions import Checked, Predictions
from shiftlab.assessment.record import Event, EventsSeen
from shiftlab.data.rows import Rows
from shiftlab.data.target import TINY, Target, softmax

EVENT_DOUBT = 0.5
"""The standard deviation of the prior on the event's log-odds."""


def event_of(label: Target, found: Predictions, expected: Figures, checked: Checked | None) -> Event | None:
    if (event := label.decision.positive) is None:
        return None
    seen = None
    if checked is not None:
        figures, happened, ranking = checked.measured.figures, checked.labels == event, None
        if "auc" in figures:
            ranking = float(
                average_precision_score(happened, checked.found.chances, sample_weight=checked.rows.weights)
            )
        precision, recall, auc, log_loss = _values(figures, "precision", "recall", "auc", "log_loss")
        seen = EventsSeen(int(happened.sum()), precision, recall, auc, ranking, log_loss)
    flagged, events = int((found.classes == event).sum()), float(found.chances.sum(dtype=float))
    precision, recall = _values(expected, "precision", "recall")
    return Event(label.names[event], label.decision.threshold, flagged, events, precision, recall, seen)


def event_offset(scores: np.ndarray, rows: Rows, event: int) -> np.ndarray:
    """For each class's score: it makes the event as common as these labels show, as far as they can."""
    direction = np.arange(scores.shape[1]) == event

    def cost(offset: float) -> float:
        chances = softmax(scores + offset * direction)[np.arange(len(rows)), rows.labels]
        return -np.log(chances + TINY).sum() + (offset / EVENT_DOUBT) ** 2 / 2

    return minimize_scalar(cost, bounds=(-5, 5)).x * direction


def _values(figures: Figures, *names: str) -> list[float | None]:
    return [figures[name].value if name in figures else None for name in names]
