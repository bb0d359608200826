"""Muon (Jordan et al. 2024) for the convolutions, and Adam for everything else."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor


class Muon(torch.optim.AdamW):
    """torch's own Muon takes only matrices, and computes in bfloat16, which most CPUs emulate slowly.

    `momentum` and `weight_decay` are the convolutions'.
    """

    def __init__(
        self, params: Iterable[Tensor], lr: float, weight_decay: float = 0.0, momentum: float = 0.9
    ) -> None:
        if not 0 <= momentum < 1:
            raise ValueError(f"momentum is {momentum!r}; choose a number from 0 to below 1")
        params = list(params)
        self.momentum = momentum
        groups: list[dict[str, Any]] = [
            {"params": [each for each in params if each.ndim != 4], "weight_decay": 0.0},
            {"params": [each for each in params if each.ndim == 4]},
        ]
        super().__init__(groups, lr=lr, weight_decay=weight_decay, fused=True)

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None
        group = self.param_groups[1]
        for kernel in group["params"]:
            if kernel.grad is not None:
                self._update(kernel, kernel.grad, group["lr"], group["weight_decay"])
                kernel.grad = None  # so that Adam passes it by
        super().step()
        return loss

    @torch.no_grad()
    def _update(self, kernel: Tensor, gradient: Tensor, rate: float, decay: float) -> None:
        state = self.state[kernel]
        if not state:
            # Adam reads `step` from each state that it loads.
            state.update(step=torch.zeros(()), velocity=torch.zeros_like(kernel))
        state["velocity"].lerp_(gradient, 1 - self.momentum)
        direction = orthogonalize(gradient.lerp(state["velocity"], self.momentum).flatten(1))
        # Scaled to the size of Adam's updates (Liu et al. 2025), so that one rate serves both.
        size = 0.2 * max(direction.shape) ** 0.5
        kernel.mul_(1 - rate * decay).sub_(direction.reshape(kernel.shape), alpha=rate * size)


def orthogonalize(matrix: Tensor, iterations: int = 4) -> Tensor:
    """Newton-Schulz iterations, with Jordan's coefficients, which bring the singular values near 1."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalize(matrix.T, iterations).T
    with torch.autocast(matrix.device.type, enabled=False):
        matrix = matrix / (matrix.norm() + 1e-12)
        for _ in range(iterations):
            gram = matrix @ matrix.T
            matrix = torch.addmm(
                matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445
            )
    return matrix
