"""What a few target labels say about the voters and the class shares, and how much they weigh in training."""

import numpy as np

from shiftlab.models.shares import class_shares, normalized, row_weights

TRUST = 0.7
"""A voter's weight grows by e to this power with each labelled row that it gets right."""
MOST_TRUSTED_ROWS = 30
SHARE_OF_SOURCE = 0.15
HEAVIEST_ROW = 30
ROWS_OF_A_GUESS = 20


def reweighted(weights: np.ndarray, votes: np.ndarray, labels: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """`votes` (rows, voters, classes) come from voters that have not seen these labels.

    The rows count as the target's classes do, or a quota of labels would favour overrating rare ones.
    """
    counts = row_weights(labels, shares)
    right = np.average(votes.argmax(2) == labels[:, None], 0, counts)
    effective_rows = min(counts.sum() ** 2 / np.square(counts).sum(), MOST_TRUSTED_ROWS)
    return normalized(weights * np.exp(TRUST * effective_rows * (right - right.max())))


def likely_shares(guess: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """After a random sample of labels."""
    return normalized(ROWS_OF_A_GUESS * guess + np.bincount(labels, minlength=len(guess)))


def label_weight(count: int, source_rows: int) -> float:
    """Within limits, the labelled rows together weigh a set part of the source."""
    return float(np.clip(SHARE_OF_SOURCE * source_rows / max(1, count), 1, HEAVIEST_ROW))


def evened_weights(labels: np.ndarray, class_count: int, source_rows: int) -> np.ndarray:
    """Their classes lean towards equal shares."""
    return row_weights(labels, np.sqrt(class_shares(labels, class_count))) * label_weight(
        len(labels), source_rows
    )
