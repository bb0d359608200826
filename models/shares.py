"""Class shares: counting them, and moving probabilities towards them."""

import numpy as np

TINY = 1e-12
CLEARLY_WORSE, UNLIKELY = 4.0, 0.001
"""A difference of squared standard errors, and the probability below which all are alike."""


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

    Rows that were picked stand out by their probabilities. About as many labels in each class are a quota,
    unless they resemble all rows clearly better as they are than under the class shares that the model sees.
    Those shares are then wrong, and weighing the labels by them would hide the model's errors.
    """
    counts = np.unique(labels, return_counts=True)[1]
    if counts.max() - np.median(counts) > 1:
        chance = 3.5 * everyones.std(0) / len(labels) ** 0.5 + 0.5 / len(labels)
        return bool((np.abs(own.mean(0) - everyones.mean(0)) <= chance).all())
    as_predicted = _misfit(own, row_weights(labels, everyones.mean(0)), everyones)
    return as_predicted > _misfit(own, np.ones(len(labels)), everyones) + CLEARLY_WORSE


def _misfit(own: np.ndarray, weights: np.ndarray, everyones: np.ndarray) -> float:
    """In squared standard errors. Logarithms still tell classes apart where a model never names one."""
    own, everyones = np.log(own + UNLIKELY), np.log(everyones + UNLIKELY)
    variances = (everyones.var(0) + 0.01) * np.square(weights).sum() / weights.sum() ** 2
    return float(((np.average(own, 0, weights) - everyones.mean(0)) ** 2 / variances).max())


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
