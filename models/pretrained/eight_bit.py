"""Linear layers that multiply in 8 bits, which is twice as fast on a CPU that has no bfloat16.

Plain rounding harms a transformer, since a few of its channels and tokens are far larger than the rest. So
each token has a scale of its own, and a rotation first spreads the large channels (Ashkboos et al. 2024).
"""

import numpy as np
import torch
from scipy.linalg import hadamard
from torch import Tensor, nn

from shiftlab.models.stored.onnx_graph import BYTE, Graph

ROTATED_CHANNELS = 32
NARROWEST = 512
"""A narrower layer gains less than the rounding costs."""
LARGEST_INPUT, LARGEST_WEIGHT, ZERO = 127, 63, 128
"""AVX2 adds two products in 16 bits, where larger weights would overflow."""
MOST_THREADS = 8
"""Each layer has its own."""


class EightBitLinear(nn.Module):
    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        signs = np.random.default_rng(0).choice([-1, 1], (ROTATED_CHANNELS, 1))
        self.rotation = torch.tensor(signs * hadamard(ROTATED_CHANNELS) / ROTATED_CHANNELS**0.5).float()
        self.bias = torch.zeros(layer.out_features) if layer.bias is None else layer.bias.detach()
        weights, scales = self._scaled(layer.weight.detach(), LARGEST_WEIGHT)
        graph = Graph("/")
        product = graph(
            "MatMulIntegerToFloat",
            graph.input("inputs", BYTE, "tokens", [layer.in_features]),
            (weights / scales).round().to(torch.int8).T.numpy(),
            np.float32(1),
            scales[:, 0].numpy(),
            np.uint8(ZERO),
            domain="com.microsoft",
        )
        self.session = graph.session(product, min(torch.get_num_threads(), MOST_THREADS), keeps_memory=False)

    def forward(self, inputs: Tensor) -> Tensor:
        tokens, scales = self._scaled(inputs.reshape(-1, inputs.shape[-1]), LARGEST_INPUT)
        rounded = torch.addcdiv(torch.tensor(ZERO + 0.5), tokens, scales, out=tokens).to(torch.uint8)
        product = torch.from_numpy(self.session.run(None, {"inputs": rounded.numpy()})[0])
        return torch.addcmul(self.bias, product, scales, out=product).view(*inputs.shape[:-1], -1)

    def _scaled(self, rows: Tensor, largest: int) -> tuple[Tensor, Tensor]:
        """The rotated rows, and for each the step under which its values reach `largest`."""
        rows = (rows.reshape(-1, ROTATED_CHANNELS) @ self.rotation).view(rows.shape)
        sizes = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True))
        return rows, sizes.clamp_min(1e-12) / largest


def in_eight_bits(network: nn.Module) -> nn.Module:
    for parent in list(network.modules()):
        for name, layer in parent.named_children():
            if type(layer) is nn.Linear and _is_wide(layer):
                setattr(parent, name, EightBitLinear(layer))
    return network


def _is_wide(layer: nn.Linear) -> bool:
    return (
        min(layer.in_features, layer.out_features) >= NARROWEST and not layer.in_features % ROTATED_CHANNELS
    )
