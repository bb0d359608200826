"""Turning scores into probabilities that mean something."""

import torch
from torch import Tensor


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
