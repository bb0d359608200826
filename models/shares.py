"""Class shares: counting them, and moving probabilities towards them."""

import numpy as np

TINY = 1e-12


def class_shares(labels: np.ndarray, class_count: int) -> np.ndarray:
    return np.bincount(labels, minlength=class_count) / max(1, len(labels))


def normalized(weights: np.ndarray) -> np.ndarray:
    """Along the last axis. Where all are zero, all become equal."""
    weights = weights.astype(np.float64) + TINY
    return weights / weights.sum(-1, keepdims=True)


def share_factors(probabilities: np.ndarray, shares: np.ndarray, iterations: int = 30) -> np.ndarray:
    """A factor for each class under which the mean probabilities are the shares (Sinkhorn's iteration)."""
    factors = np.ones(len(shares))
    for _ in range(iterations):
        factors = factors * shares / normalized(probabilities * factors).mean(0)
        factors /= factors.max()
    return factors


def balanced(probabilities: np.ndarray, shares: np.ndarray) -> np.ndarray:
    return normalized(probabilities * share_factors(probabilities, shares))


def row_weights(labels: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Weights with a mean of 1, under which the rows' classes have these shares as far as they occur."""
    weights = (shares + TINY)[labels] / class_shares(labels, len(shares))[labels]
    return weights / weights.mean() if len(labels) else weights


def is_sample(labels: np.ndarray, own: np.ndarray, everyones: np.ndarray) -> bool:
    """Whether labelled rows could be random ones, given a model's probabilities for them and for all rows.

    About as many labels in each class are a quota. Rows that were picked stand out by their probabilities.
    """
    counts = np.unique(labels, return_counts=True)[1]
    chance = 3.5 * everyones.std(0) / len(labels) ** 0.5 + 0.5 / len(labels)
    is_typical = (np.abs(own.mean(0) - everyones.mean(0)) <= chance).all()
    return bool(counts.max() - np.median(counts) > 1 and is_typical)


def unit(rows: np.ndarray) -> np.ndarray:
    return (rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(TINY)).astype(np.float32)


def surest(probabilities: np.ndarray, share: float) -> np.ndarray:
    """Whether each row is among that share of the rows of its likeliest class."""
    labels, surest_first = probabilities.argmax(1), np.argsort(-probabilities.max(1), kind="stable")
    kept = np.zeros(len(labels), bool)
    for label in np.unique(labels):
        rows = surest_first[labels[surest_first] == label]
        kept[rows[: int(np.ceil(share * len(rows)))]] = True
    return kept
