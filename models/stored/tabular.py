"""Layers that hold scikit-learn's models as plain arrays. Saved models name them and their arguments."""

import torch
from torch import Tensor, nn

SMALLEST_PROBABILITY = 1e-7


class CodedColumns(nn.Module):
    """Undoes a table's encoding for trees: a gap becomes NaN, and each one-hot category its index.

    `kept` columns stay as they are. `gaps` pairs a position among those with the column of its flag.
    `categories` holds each one's first column and width; a value that was never seen is NaN.
    """

    flags: Tensor
    flagged: Tensor
    columns: Tensor

    def __init__(self, kept: list[int], gaps: list[list[int]], categories: list[list[int]]) -> None:
        super().__init__()
        self.kept, self.gaps, self.categories = kept, gaps, categories
        flag_of = {position: flag for position, flag in gaps}  # noqa: C416 - the pairs are lists, as in JSON
        places = range(len(kept))
        self.register_buffer("columns", torch.tensor(kept, dtype=torch.int64), persistent=False)
        self.register_buffer("flags", torch.tensor([flag_of.get(each, 0) for each in places]).long(), False)
        self.register_buffer("flagged", torch.tensor([each in flag_of for each in places]).bool(), False)

    def forward(self, rows: Tensor) -> Tensor:
        parts = []
        if self.kept:
            missing = self.flagged & (rows[:, self.flags] > 0.5)
            parts.append(torch.where(missing, torch.nan, rows[:, self.columns]))
        for start, width in self.categories:
            found, codes = rows[:, start : start + width].max(1, keepdim=True)
            parts.append(torch.where(found > 0.5, codes.to(rows.dtype), torch.nan))
        return torch.cat(parts, 1)


class Trees(nn.Module):
    """The sum of decision trees' leaves, plus a bias.

    Leaves are the first nodes, and are their own children. A leaf holds `leaf_width` numbers: one for each
    output in a forest, and one in boosting, whose trees take the outputs in turn. A node sends a row to its
    second child if the value is above the threshold, or is a category in the node's row of `category_sets`.
    """

    roots: Tensor
    features: Tensor
    thresholds: Tensor
    branches: Tensor
    gap_goes_right: Tensor
    category_set: Tensor
    """0 where the node compares with its threshold."""
    category_sets: Tensor
    values: Tensor
    offset: Tensor

    def __init__(
        self, trees: int, nodes: int, leaves: int, depth: int, leaf_width: int, outputs: int, sets: list[int]
    ) -> None:
        super().__init__()
        self.trees, self.nodes, self.leaves, self.depth = trees, nodes, leaves, depth
        self.leaf_width, self.outputs, self.sets = leaf_width, outputs, sets
        for name, shape, dtype in (
            ("roots", [trees], torch.int32),
            ("features", [nodes], torch.int32),
            ("thresholds", [nodes], torch.float32),
            ("branches", [2 * nodes], torch.int32),
            ("gap_goes_right", [nodes], torch.bool),
            ("category_set", [nodes if sets[0] > 1 else 0], torch.int32),
            ("category_sets", sets, torch.bool),
            ("values", [leaves, leaf_width], torch.float32),
            ("offset", [outputs], torch.float32),
        ):
            self.register_buffer(name, torch.zeros(shape, dtype=dtype))

    def forward(self, rows: Tensor) -> Tensor:
        has_gaps = torch.compiler.is_exporting() or bool(rows.isnan().any())
        at = self.roots.expand(rows.shape[0], -1).flatten()
        for _ in range(self.depth):
            columns = self.features.index_select(0, at).long().view(-1, self.trees)
            value = rows.gather(1, columns).flatten()
            right = value > self.thresholds.index_select(0, at)
            if self.sets[0] > 1:
                chosen = self.category_set.index_select(0, at)
                code = torch.where(value.isnan(), 0, value).clamp(0, self.sets[1] - 1).int()
                member = self.category_sets.flatten().index_select(0, chosen * self.sets[1] + code)
                right = member | (right & (chosen == 0))
            if has_gaps:
                right = (value.isnan() & self.gap_goes_right.index_select(0, at)) | (right & ~value.isnan())
            at = self.branches.index_select(0, 2 * at + right.int())
        found = self.values.index_select(0, at).view(
            -1, self.trees * self.leaf_width // self.outputs, self.outputs
        )
        return found.sum(1) + self.offset


class LogProbabilities(nn.Module):
    def forward(self, probabilities: Tensor) -> Tensor:
        return probabilities.clamp_min(SMALLEST_PROBABILITY).log()


class AllClasses(nn.Module):
    """Scores for every class, from those of the classes that were `seen`. Two may share one score."""

    order: Tensor

    def __init__(self, seen: list[int], class_count: int) -> None:
        super().__init__()
        self.seen, self.class_count = seen, class_count
        order = torch.full((class_count,), len(seen))
        order[seen] = torch.arange(len(seen))
        self.register_buffer("order", order, persistent=False)

    def forward(self, scores: Tensor) -> Tensor:
        if scores.shape[1] < len(self.seen):
            scores = torch.cat([-scores / 2, scores / 2], 1)
        return torch.cat([scores, scores.amin(1, keepdim=True) - 30], 1)[:, self.order]


class Exponential(nn.Module):
    """Of numbers that are first capped at `most`."""

    def __init__(self, most: float) -> None:
        super().__init__()
        self.most = most

    def forward(self, rows: Tensor) -> Tensor:
        return rows.clamp_max(self.most).exp()
