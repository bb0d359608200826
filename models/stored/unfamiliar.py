"""Layers that say, from 0 to 1, how little a row looks like any known class. Saved models name them."""

import torch
from torch import Tensor, nn


class Nearness(nn.Module):
    """Minus the logarithm of a row's distance from each centre plus a floor, as (rows, centres)."""

    centers: Tensor
    floor: Tensor

    def __init__(self, count: int, width: int) -> None:
        super().__init__()
        self.count, self.width = count, width
        self.register_buffer("centers", torch.zeros(count, width))
        self.register_buffer("floor", torch.zeros(1))

    def forward(self, rows: Tensor) -> Tensor:
        return -(torch.cdist(rows.double(), self.centers.double()).float() + self.floor).log()


class Remoteness(nn.Module):
    """Minus a row's best match, as (rows, 1). With `lead`, that counts against the mean of its matches."""

    def __init__(self, lead: bool) -> None:
        super().__init__()
        self.lead = lead

    def forward(self, matches: Tensor) -> Tensor:
        return self.lead * matches.mean(1, keepdim=True) - matches.amax(1, keepdim=True)


class Doubt(nn.Module):
    """From a row's class scores: 0 if one class is certain, and 1 if all are equally likely."""

    def forward(self, scores: Tensor) -> Tensor:
        return (1 - scores.softmax(1).amax(1, keepdim=True)) / (1 - 1 / scores.shape[1])
