"""Scores of predictions against labels."""

from typing import Any

import numpy as np


def accuracy(scores: Any, labels: np.ndarray) -> float:
    """`scores` (N, K) is an array, or a tensor on the CPU."""
    return float(np.mean(np.asarray(scores.argmax(1)) == labels))


def classification_report(
    predicted: np.ndarray, labels: np.ndarray, class_count: int
) -> tuple[float, float, list[list[int]]]:
    """Accuracy, mean recall over the classes that occur, and the confusion matrix (true classes in rows)."""
    confusion = np.zeros((class_count, class_count), np.int64)
    np.add.at(confusion, (labels, predicted), 1)
    occurs = confusion.sum(1) > 0
    recalls = confusion.diagonal()[occurs] / confusion.sum(1)[occurs]
    return float(np.mean(predicted == labels)), float(recalls.mean()), confusion.tolist()
