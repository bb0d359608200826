"""A pretrained network as a trainable layer, and an optimiser that changes it gently."""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from shiftlab.models.backbones import timm_config, timm_model
from shiftlab.models.layers import StandardChannels


class TimmNetwork(nn.Module):
    """Images (N, 3, H, W) from 0 to 1, of the `size` (H, W), to features (N, width)."""

    def __init__(self, name: str, size: Sequence[int], download: bool = False) -> None:
        super().__init__()
        self.name = name
        self.size = list(size)
        self.download = False  # a saved model brings its own weights
        network = timm_model(name, self.size, download)
        config = timm_config(network)
        self.channels = StandardChannels(config["mean"], config["std"])
        self.network = network
        with torch.no_grad():
            self.width = network.eval()(torch.zeros(1, 3, *size)).shape[1]
        network.train()
        self._mark()

    def forward(self, images: Tensor) -> Tensor:
        return self.network(self.channels(images))

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._mark()  # a copy of a parameter loses its attributes

    def _mark(self) -> None:
        for parameter in self.parameters():
            parameter.__dict__["pretrained"] = True


def optimizer(
    params: Iterable[Tensor], name: str, lr: float, backbone_share: float, weight_decay: float = 0.0
) -> torch.optim.Optimizer:
    """`adamw`, or `sgd` with Nesterov's momentum. A backbone's rate is `backbone_share` of the new layers'."""
    if name not in ("adamw", "sgd"):
        raise ValueError(f"Unknown optimiser '{name}'; choose from adamw, sgd")
    if not isinstance(backbone_share, int | float) or backbone_share < 0:
        raise ValueError(f"backbone_share is {backbone_share!r}; choose a number from 0 up")
    params = list(params)
    groups = [
        {"params": [each for each in params if hasattr(each, "pretrained") == old], "lr": lr * share}
        for old, share in ((True, backbone_share), (False, 1))
    ]
    if name == "sgd":
        return torch.optim.SGD(groups, lr, momentum=0.9, weight_decay=weight_decay, nesterov=True)
    return torch.optim.AdamW(groups, lr, weight_decay=weight_decay, fused=True)
