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
    """About as many labels in each class are a quota, not a sample, and say nothing of the shares."""
    counts = np.bincount(labels, minlength=len(guess))
    if not len(labels) or (counts > 0).sum() < 2 or counts.max() - np.median(counts[counts > 0]) <= 1:
        return guess
    return normalized(ROWS_OF_A_GUESS * guess + counts)


def label_weights(labels: np.ndarray, shares: np.ndarray, source_rows: int) -> np.ndarray:
    """Within limits they weigh a set part of the source, and their classes lean towards the shares."""
    leaning = np.sqrt(shares * class_shares(labels, len(shares)))
    return row_weights(labels, leaning) * np.clip(
        SHARE_OF_SOURCE * source_rows / max(1, len(labels)), 1, HEAVIEST_ROW
    )
