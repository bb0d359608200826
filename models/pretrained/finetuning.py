"""A pretrained network as a trainable layer, and an optimiser that changes it gently."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import torch
from torch import Tensor, nn

from shiftlab.models.layers import StandardChannels
from shiftlab.models.pretrained.backbones import timm_config, timm_model

DELICATE_RATE = 0.02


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

    def freeze(self, share: float) -> None:
        """The first `share` of its stages stops learning, which saves their part of the backward pass."""
        from timm.models import group_parameters

        if not isinstance(share, int | float) or not 0 <= share <= 1:
            raise ValueError(f"frozen_share is {share!r}; choose a number from 0 to 1")
        matcher = self.network.group_matcher(coarse=True)
        stages = [*group_parameters(self.network, matcher, return_values=True).values()]
        for parameter in chain(*stages[: round(share * len(stages))]):
            parameter.requires_grad_(False)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._mark()  # a copy of a parameter loses its attributes

    def _mark(self) -> None:
        # Without batch normalisation, as in a transformer, a network bears only a far lower rate.
        sturdy = any(isinstance(layer, nn.BatchNorm2d) for layer in self.modules())
        for parameter in self.parameters():
            parameter.__dict__["pretrained_rate"] = 1.0 if sturdy else DELICATE_RATE


def optimizer(
    params: Iterable[Tensor], name: str, lr: float, backbone_share: float, weight_decay: float = 0.0
) -> torch.optim.Optimizer:
    """`adamw`, or `sgd` with Nesterov's momentum. A backbone's rate is `backbone_share` of `lr`."""
    if name not in ("adamw", "sgd"):
        raise ValueError(f"Unknown optimiser '{name}'; choose from adamw, sgd")
    if not isinstance(backbone_share, int | float) or backbone_share < 0:
        raise ValueError(f"backbone_share is {backbone_share!r}; choose a number from 0 up")
    by_share = defaultdict(list)
    for each in params:
        own = getattr(each, "pretrained_rate", None)
        by_share[1 if own is None else own * backbone_share].append(each)
    groups = [{"params": members, "lr": lr * share} for share, members in by_share.items()]
    if name == "sgd":
        return torch.optim.SGD(groups, lr, momentum=0.9, weight_decay=weight_decay, nesterov=True)
    return torch.optim.AdamW(groups, lr, weight_decay=weight_decay, fused=True)
