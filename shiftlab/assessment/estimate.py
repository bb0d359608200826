"""The likely accuracy without a label of the target. benchmarks/trust.py measures how often it holds."""

import numpy as np

from shiftlab.assessment.intervals import Range

USUAL_DOUBT = 0.12
"""Of a target that looks like the source, in the standard deviations of one row's being right."""
DROP_DOUBT = 0.3
"""This part of the estimate's distance from the accuracy on the source widens the range."""
MANY_CHANGED, CROWDED = 0.4, 0.85
"""Too much rests on a guess if adapting changed so many predictions, or one class has so many."""
NEW_IN_A_TABLE = 1 / 3
"""There, a group of unfamiliar rows more often comes from another site or device than from a new class."""
AROUND_CONFIDENCE = (0, -0.2, 0.12)
"""Without a source, only the model itself can be asked, and most are too sure of shifted rows."""


def with_source(accuracy: float, source_accuracy: float, source_rows: int, guessed: float) -> Range:
    """`guessed` is the share of the predictions that may all be wrong."""
    noise = np.sqrt(accuracy * (1 - accuracy) + 0.01) * (USUAL_DOUBT + source_rows**-0.5)
    margin = noise + DROP_DOUBT * abs(source_accuracy - accuracy)
    low = min(accuracy - margin, accuracy * (1 - guessed) - noise)
    return Range(accuracy, max(0.0, float(low)), min(1.0, float(accuracy + margin)))


def guessed_share(predicted: np.ndarray, unadapted: np.ndarray) -> float:
    """Of shifted photos or texts. Two classes may have swapped their looks, or one have swallowed others."""
    changed, crowd = np.mean(predicted != unadapted), np.bincount(predicted).max() / len(predicted)
    if crowd >= CROWDED:
        return float(max(crowd, changed))
    return float(changed) if changed >= MANY_CHANGED else 0.0


def without_source(confidence: float) -> Range:
    return Range(*np.clip(confidence + np.array(AROUND_CONFIDENCE), 0, 1).tolist())


def with_strangers(guess: Range, share: float, kind: str) -> Range:
    """So many rows look like no known class, and are all wrong if they are a new one."""
    lost = share * (NEW_IN_A_TABLE if kind == "table" else 1)
    return Range(guess.accuracy * (1 - lost), guess.low * (1 - share), guess.high)
