"""How well the rows of one class, the event, are flagged."""

import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score

from shiftlab.assessment.predictions import Predictions
from shiftlab.assessment.record import Event, Measured
from shiftlab.data.target import Target


def expected_event(label: Target, found: Predictions, measured: Measured | None) -> Event:
    """By the model's own probabilities."""
    flagged = found.classes == label.decision.positive
    hits, events = (float(each.sum(dtype=np.float64)) for each in (found.chances[flagged], found.chances))
    count = int(flagged.sum())
    precision, recall = _ratio(hits, count), _ratio(hits, events)
    return Event(str(label.positive), label.decision.threshold, count, events, precision, recall, measured)


def measured_event(label: Target, found: Predictions, labels: np.ndarray) -> Measured:
    happened, flagged = labels == label.decision.positive, found.classes == label.decision.positive
    hits, events = int((happened & flagged).sum()), int(happened.sum())
    can_rank = 0 < events < len(labels)
    return Measured(
        events,
        _ratio(hits, flagged.sum()),
        _ratio(hits, events),
        float(roc_auc_score(happened, found.chances)) if can_rank else None,
        float(average_precision_score(happened, found.chances)) if can_rank else None,
        label.loss(np.stack([1 - found.chances, found.chances], 1), happened.astype(int)),
    )


def _ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None
