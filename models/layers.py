"""Small layers. Saved models name them and their arguments, so neither may change."""

import torch
from torch import Tensor, nn


class Pixels(nn.Module):
    """uint8 images (N, H, W, C) to floats (N, C, H, W). The permutation leaves them channels-last."""

    def __init__(self, mean: float = 0.0) -> None:
        super().__init__()
        self.mean = mean

    def forward(self, images: Tensor) -> Tensor:
        return images.permute(0, 3, 1, 2).float() / 255 - self.mean


class LogCounts(nn.Module):
    def forward(self, counts: Tensor) -> Tensor:
        # Five times faster than log1p on the CPU, whose precision near zero counts do not need.
        return (counts + 1).log()


class UnitLength(nn.Module):
    def forward(self, rows: Tensor) -> Tensor:
        return nn.functional.normalize(rows, dim=1)


class Center(nn.Module):
    """Subtracts a fitted mean."""

    mean: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width
        self.register_buffer("mean", torch.zeros(width))

    def forward(self, rows: Tensor) -> Tensor:
        return rows - self.mean


class SparseDropout(nn.Module):
    """Dropout that draws only for the entries that are not zero, which in counts are under 2%."""

    def __init__(self, p: float) -> None:
        super().__init__()
        self.p = p

    def forward(self, rows: Tensor) -> Tensor:
        if not self.training:
            return rows
        entries = rows.nonzero(as_tuple=True)
        return torch.zeros_like(rows).index_put_(entries, nn.functional.dropout(rows[entries], self.p))


class SelectClasses(nn.Module):
    """Puts a model's class scores in another order."""

    def __init__(self, order: list[int]) -> None:
        super().__init__()
        self.order = order

    def forward(self, scores: Tensor) -> Tensor:
        return scores[:, self.order]


class Ensemble(nn.ModuleList):
    """The logarithm of the members' mean probabilities."""

    def forward(self, inputs: Tensor) -> Tensor:
        log_probabilities = torch.stack([member(inputs).log_softmax(1) for member in self])
        return log_probabilities.logsumexp(0).log_softmax(1)
