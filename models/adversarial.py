"""The gradient reversal and domain head of Ganin and Lempitsky 2015."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from shiftlab.models.networks import head


def reverse_gradient(features: Tensor, weight: float) -> Tensor:
    """The same values, whose gradient is multiplied by -weight."""
    return features.detach() - weight * (features - features.detach())


def reversal_schedule(progress: float) -> float:
    """2 / (1 + exp(-10 p)) - 1."""
    return 2 / (1 + math.exp(-10 * progress)) - 1


class DomainAdversary(nn.Module):
    """The loss of a head that tells the domains apart. The head lowers it, and the encoder raises it."""

    def __init__(self, width: int, units: Sequence[int]) -> None:
        super().__init__()
        self.head = head(width, 1, units)

    def forward(self, source: Tensor, target: Tensor, weight: float, says: Tensor | None = None) -> Tensor:
        """`says` weighs the rows, the source's first, and has a mean of 1."""
        logits = self.head(reverse_gradient(torch.cat([source, target]), weight))[:, 0]
        is_target = torch.arange(len(logits), device=logits.device) >= len(source)
        return binary_cross_entropy_with_logits(logits, is_target.to(logits.dtype), says)


class Multilinear(nn.Module):
    """CDAN's f ⊗ p for features (N, D) and probabilities (N, K).

    Above 4,096 numbers, the paper's random map (R_f f) * (R_p p) / sqrt(1024) stands in for it.
    """

    for_features: Tensor
    for_classes: Tensor

    def __init__(self, width: int, class_count: int) -> None:
        super().__init__()
        self.exact = width * class_count <= 4096
        self.width = width * class_count if self.exact else 1024
        if not self.exact:
            self.register_buffer("for_features", torch.randn(width, self.width))
            self.register_buffer("for_classes", torch.randn(class_count, self.width))

    def forward(self, features: Tensor, probabilities: Tensor) -> Tensor:
        if self.exact:
            return (probabilities[:, :, None] * features[:, None]).flatten(1)
        return (features @ self.for_features) * (probabilities @ self.for_classes) / self.width**0.5
