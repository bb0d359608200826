"""Small layers. Saved models name them and their arguments, so neither may change."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn


class Pixels(nn.Module):
    """uint8 images (N, H, W, C) to floats (N, C, H, W). The permutation leaves them channels-last."""

    def __init__(self, mean: float = 0.0) -> None:
        super().__init__()
        self.mean = mean

    def forward(self, images: Tensor) -> Tensor:
        return images.permute(0, 3, 1, 2).float() / 255 - self.mean


class StandardImages(nn.Module):
    """Takes each channel's own mean from an image (N, C, H, W), and divides by the image's deviation."""

    def forward(self, images: Tensor) -> Tensor:
        images = images.contiguous()  # means over channels-last pixels are five times slower
        centered = images - images.mean((2, 3), keepdim=True)
        scaled = centered * (centered.square().mean((1, 2, 3), keepdim=True) + 1e-5).rsqrt()
        return torch.stack(scaled.unbind(1), 3).permute(0, 3, 1, 2)


class StandardChannels(nn.Module):
    """The scaling that a pretrained backbone expects."""

    means: Tensor
    deviations: Tensor

    def __init__(self, mean: Sequence[float], std: Sequence[float]) -> None:
        super().__init__()
        self.register_buffer("means", torch.tensor(mean)[:, None, None])
        self.register_buffer("deviations", torch.tensor(std)[:, None, None])

    def forward(self, images: Tensor) -> Tensor:
        return (images - self.means) / self.deviations


class FastDropout(nn.Dropout):
    """torch's own draws 64 bits an entry on the CPU, which takes longer than a convolution. 16 are enough."""

    def forward(self, rows: Tensor) -> Tensor:
        if not self.training or rows.device.type != "cpu":
            return super().forward(rows)
        bits = torch.empty(rows.numel() // 4 + 1, dtype=torch.int64).random_(-(2**63), None).view(torch.int16)
        # In the rows' own layout, which the product then keeps.
        mask = torch.empty_like(rows)
        draws = bits.as_strided(mask.shape, mask.stride())
        dropped = min(round(self.p * 2**16), 2**16 - 1)
        # A clamp, since torch compares and converts booleans one at a time.
        kept = draws.int().add_(2**15 + 1 - dropped).clamp_(0, 1)
        return rows * mask.copy_(kept).div_(1 - dropped / 2**16)


class FlatImages(nn.Module):
    """(N, C, H, W) to rows in channels-last order, which takes no copy, forwards or backwards."""

    def forward(self, images: Tensor) -> Tensor:
        return images.permute(0, 2, 3, 1).flatten(1)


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


class SparseLinear(nn.Module):
    """log(1 + count), dropout and a linear layer, on the entries that are not zero: in reviews, under 2%.

    It takes sparse or dense rows.
    """

    def __init__(self, width: int, units: int, log_counts: bool, dropout: float) -> None:
        super().__init__()
        self.width = width
        self.units = units
        self.log_counts = log_counts
        self.dropout = dropout
        bound = width**-0.5  # as nn.Linear starts
        self.weight = nn.Parameter(torch.empty(width, units).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.empty(units).uniform_(-bound, bound))

    def forward(self, rows: Tensor) -> Tensor:
        if torch.compiler.is_exporting():  # ONNX has no sparse tensors
            return (rows.log1p() if self.log_counts else rows) @ self._weight() + self.bias
        rows = rows.to_sparse().coalesce()
        entries, values = rows.indices(), rows.values()
        if self.log_counts:
            values = values.log1p()
        if self.training and self.dropout:
            kept = torch.rand_like(values) >= self.dropout
            entries, values = entries[:, kept], values[kept] / (1 - self.dropout)
        starts = torch.searchsorted(entries[0].contiguous(), torch.arange(len(rows), device=rows.device))
        sums = nn.functional.embedding_bag(
            entries[1], self._weight(), starts, mode="sum", per_sample_weights=values
        )
        return sums + self.bias

    def _weight(self) -> Tensor:
        return self.weight


class EmphasizedLinear(SparseLinear):
    """Scales each word by the size of its own weights to the power `emphasis`.

    Telling words then learn faster than the many that only mark a topic.
    """

    def __init__(self, width: int, units: int, log_counts: bool, dropout: float, emphasis: float) -> None:
        super().__init__(width, units, log_counts, dropout)
        self.emphasis = emphasis

    def _weight(self) -> Tensor:
        sizes = self.weight.detach().square().sum(1, keepdim=True).sqrt()
        return self.weight * (sizes / sizes.mean()) ** self.emphasis


class TfIdf(nn.Module):
    """log(1 + count) times each word's rarity among the rows trained on so far, with rows of one `length`.

    At a length of 1, the next layer's bias would learn faster than its weights. It takes sparse or dense
    rows, and gives sparse ones.
    """

    rows_with_word: Tensor
    rows_seen: Tensor

    def __init__(self, width: int, length: float = 8.0) -> None:
        super().__init__()
        self.width = width
        self.length = length
        self.register_buffer("rows_with_word", torch.ones(width))
        self.register_buffer("rows_seen", torch.ones(()))

    def forward(self, rows: Tensor) -> Tensor:
        if torch.compiler.is_exporting():  # ONNX has no sparse tensors
            return self.length * nn.functional.normalize(rows.log1p() * self._rarity(), dim=1)
        rows = rows.to_sparse().coalesce()
        owners, words = entries = rows.indices()
        if self.training:
            self.rows_with_word += words.bincount(minlength=self.width)
            self.rows_seen += len(rows)
        values = rows.values().log1p() * self._rarity()[words]
        lengths = values.new_zeros(len(rows)).index_add_(0, owners, values.square()).sqrt().clamp(min=1e-12)
        return torch.sparse_coo_tensor(
            entries,
            values * (self.length / lengths)[owners],
            rows.shape,
            is_coalesced=True,
            check_invariants=False,
        )

    def _rarity(self) -> Tensor:
        return 1 + (self.rows_seen / self.rows_with_word).log()


class NeighborVote(nn.Module):
    """Each class's share of the vote among a row's nearest stored rows, which have unit length."""

    stored: Tensor
    classes: Tensor
    """One-hot; all zero where nothing is stored yet."""

    def __init__(self, rows: int, width: int, class_count: int, neighbors: int) -> None:
        super().__init__()
        self.rows = rows
        self.width = width
        self.class_count = class_count
        self.neighbors = neighbors
        self.register_buffer("stored", torch.zeros(rows, width))
        self.register_buffer("classes", torch.zeros(rows, class_count))

    def remember(self, rows: Tensor, labels: Tensor) -> None:
        """The oldest rows give way."""
        classes = nn.functional.one_hot(labels, self.class_count).float()
        self.stored = torch.cat([rows.detach().float(), self.stored])[: self.rows]
        self.classes = torch.cat([classes, self.classes])[: self.rows]

    def forward(self, rows: Tensor) -> Tensor:
        # Shifted to 1..3, so that closeness breaks ties and empty places come last.
        closeness = (rows @ self.stored.T + 2) * self.classes.sum(1)
        weights, nearest = closeness.topk(self.neighbors, dim=1)
        return nn.functional.normalize((weights[..., None] * self.classes[nearest]).sum(1), p=1, dim=1)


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


class Scale(nn.Module):
    """Multiplies each column by a fitted factor."""

    factors: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width
        self.register_buffer("factors", torch.ones(width))

    def forward(self, rows: Tensor) -> Tensor:
        return rows * self.factors
