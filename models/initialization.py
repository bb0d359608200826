"""How a network's weights start."""

from dataclasses import dataclass

from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm


@dataclass(frozen=True)
class TruncatedNormal:
    """As in the code of ATDA's authors. A deviation of None leaves PyTorch's own start.

    `weights` is the deviation of the weights and the value of each bias. `scales` is the deviation of batch
    normalisation's scales, which therefore start near 0, with either sign.
    """

    weights: float | None = 0.01
    scales: float | None = 0.1
    epsilon: float = 0.001

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None and not (isinstance(value, int | float) and value > 0):
                raise ValueError(f"start.{name} is {value!r}; choose a number above 0")

    def __call__(self, layer: nn.Module) -> None:
        if isinstance(layer, _BatchNorm):
            layer.eps = self.epsilon
            if self.scales:
                _draw(layer.weight, self.scales)
        elif isinstance(layer, nn.Conv2d | nn.Linear) and self.weights:
            _draw(layer.weight, self.weights)
            if layer.bias is not None:
                nn.init.constant_(layer.bias, self.weights)


def _draw(weight: Tensor, deviation: float) -> None:
    nn.init.trunc_normal_(weight, std=deviation, a=-2 * deviation, b=2 * deviation)
