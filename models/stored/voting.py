"""Layers that make one model of a committee. Saved models name them and their arguments."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from shiftlab.models.stored.tabular import SMALLEST_PROBABILITY


class Views(nn.Module):
    """Each row once for each view, as (rows * views, width). A view scales and shifts each column.

    `gaps` pairs a column with its flag: a number that is missing stays as it is.
    """

    scale: Tensor
    shift: Tensor
    flags: Tensor
    flagged: Tensor

    def __init__(self, views: int, width: int, gaps: list[list[int]]) -> None:
        super().__init__()
        self.views, self.width, self.gaps = views, width, gaps
        self.register_buffer("scale", torch.ones(views, width))
        self.register_buffer("shift", torch.zeros(views, width))
        flags, flagged = torch.zeros(width, dtype=torch.int64), torch.zeros(width, dtype=torch.bool)
        for column, flag in gaps:
            flags[column], flagged[column] = flag, True
        self.register_buffer("flags", flags, persistent=False)
        self.register_buffer("flagged", flagged, persistent=False)

    def forward(self, rows: Tensor) -> Tensor:
        viewed = rows[:, None] * self.scale + self.shift
        if self.gaps:
            viewed = torch.where((self.flagged & (rows[:, self.flags] > 0.5))[:, None], rows[:, None], viewed)
        return viewed.reshape(-1, self.width)


class Members(nn.ModuleList):
    """Each member's probabilities, as (rows, members, classes)."""

    def forward(self, rows: Tensor) -> Tensor:
        return torch.stack([member(rows).softmax(1) for member in self], 1)


class SideBySide(nn.ModuleList):
    """Its members' outputs for a row, end to end."""

    def forward(self, rows: Tensor) -> Tensor:
        return torch.cat([member(rows) for member in self], 1)


class Gated(nn.ModuleList):
    """A gate and a model. The gate's last class stands for all those that are left to the model."""

    def forward(self, rows: Tensor) -> Tensor:
        gate, model = (member(rows).softmax(1) for member in self)
        return (gate[:, :-1] + gate[:, -1:] * model).clamp_min(SMALLEST_PROBABILITY).log()


class Pick(nn.Module):
    """Some columns of each row, given as the start and the end of each run of them."""

    def __init__(self, runs: list[list[int]]) -> None:
        super().__init__()
        self.runs = runs

    def forward(self, rows: Tensor) -> Tensor:
        parts = [rows[:, start:end] for start, end in self.runs]
        return parts[0] if len(parts) == 1 else torch.cat(parts, 1)


class Vote(nn.Module):
    """The logarithm of a weighted mean of probabilities. The voters are each view's members in turn."""

    weights: Tensor

    def __init__(self, voters: int, class_count: int) -> None:
        super().__init__()
        self.voters, self.class_count = voters, class_count
        self.register_buffer("weights", torch.ones(voters) / voters)

    def forward(self, probabilities: Tensor) -> Tensor:
        votes = probabilities.reshape(-1, self.voters, self.class_count) * self.weights[:, None]
        return votes.sum(1).clamp_min(SMALLEST_PROBABILITY).log()


class Offset(nn.Module):
    """Adds a number to each class's score, which is how a class is made more or less likely."""

    offset: Tensor

    def __init__(self, class_count: int) -> None:
        super().__init__()
        self.class_count = class_count
        self.register_buffer("offset", torch.zeros(class_count))

    def forward(self, scores: Tensor) -> Tensor:
        return scores + self.offset


class Sharpen(nn.Module):
    """Multiplies the scores by a factor, which changes how sure a prediction is and never which it is."""

    factor: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("factor", torch.ones(1))

    def forward(self, scores: Tensor) -> Tensor:
        return scores * self.factor


def holding(layer: nn.Module, **arrays: object) -> nn.Module:
    """The layer, with these values in its buffers."""
    for name, values in arrays.items():
        layer.get_buffer(name).copy_(torch.as_tensor(values))
    return layer


def picking(columns: Sequence[int] | np.ndarray) -> Pick:
    runs = np.split(columns, np.flatnonzero(np.diff(columns) > 1) + 1)
    return Pick([[int(run[0]), int(run[-1]) + 1] for run in runs])
