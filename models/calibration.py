"""Turning scores into probabilities that mean something."""

import numpy as np
import torch
from torch import Tensor

from shiftlab.models.shares import normalized

POWERS = np.geomspace(0.4, 4, 25)
DOUBT = 0.002
"""This much of a row's probability is spread evenly, since a forest gives some classes none at all."""


def log_loss(probabilities: np.ndarray, labels: np.ndarray) -> float:
    return float(-np.log(probabilities[np.arange(len(labels)), labels].clip(1e-7)).mean())


def fitting_power(probabilities: np.ndarray, labels: np.ndarray) -> float:
    """The power under which held-out probabilities fit their labels best. Few rows keep it near 1."""
    doubted = probabilities + DOUBT / probabilities.shape[1]
    losses = np.array([log_loss(normalized(doubted**power), labels) for power in POWERS])
    return float(POWERS[np.argmin(len(labels) * losses + 2 * np.log(POWERS) ** 2)])


def inverse_temperature(scores: Tensor, labels: Tensor) -> float:
    """The factor for which softmax(factor * scores) best fits held-out scores (N, K) to their labels.

    As in Platt scaling, the labels are smoothed by 1 / (N + 2), so a few right answers give no certainty.
    """
    count, classes = scores.shape
    doubt = classes / (classes - 1) / (count + 2)
    spread = (scores - scores.mean(1, keepdim=True)).std().clamp_min(1e-12)
    factors = torch.logspace(-1.5, 2.5, 120, dtype=scores.dtype) / spread
    losses = [
        torch.nn.functional.cross_entropy(factor * scores, labels, label_smoothing=min(1, doubt))
        for factor in factors
    ]
    return factors[torch.stack(losses).argmin()].item()


def factor_for_confidence(logits: Tensor, accuracy: float) -> float:
    """The factor for which the mean of each row's largest softmax(factor * logits) is the accuracy."""
    low, high = 0.005, 20.0
    for _ in range(20):
        middle = (low * high) ** 0.5
        low, high = (
            (middle, high) if (middle * logits).softmax(1).amax(1).mean() < accuracy else (low, middle)
        )
    return middle
