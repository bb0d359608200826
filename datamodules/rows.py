"""Rows in their compact form: uint8 images (N, H, W, C), CSR counts, or float32 features."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np
from scipy import sparse

from shiftlab.datamodules.errors import InputError
from shiftlab.datamodules.storage.row_source import RowSource

Inputs: TypeAlias = Any  # np.ndarray, sparse.csr_array or RowSource; all index by row and have a shape
UNLABELED = -1
FEWEST_EMBEDDED, MOST_SPREAD, MOST_OFFSET = 256, 4, 3
"""Of an embedding: its width, the ratio of the quartiles of its columns' scales, and its mean over its
deviation. Pretrained networks reach about 2.5 and 2; measurements and spectra go far beyond one or both."""


@dataclass(frozen=True)
class Block:
    """A stretch of a row whose numbers are of one sort. A row is its blocks, end to end."""

    kind: Literal["numbers", "gaps", "category", "cycles", "flags", "counts", "embedding", "pixels", "scores"]
    width: int
    flags_for: tuple[int, ...] = ()
    """For `gaps`: where in the row each flag's number stands."""
    parts: tuple[int, ...] = ()
    """For `embedding`: the width of each model's share of it, if that is known."""
    classes: np.ndarray | None = field(default=None, compare=False)
    """For `embedding`: each class's name as such a stretch, with zeros for a model that reads no words."""

    def columns_by_model(self) -> list[np.ndarray]:
        return np.split(np.arange(self.width), np.cumsum(self.parts[:-1], dtype=int))


@dataclass(frozen=True)
class Rows:
    """Some rows of a data set, with their labels.

    Example:
        >>> len(Rows(np.zeros((3, 2), np.float32), np.array([0, 1, UNLABELED])))
        3
    """

    inputs: Inputs
    labels: np.ndarray
    """Class indices, or UNLABELED."""
    names: np.ndarray | None = None
    """What the user calls each row, such as a file name; row numbers if None."""
    digests: np.ndarray | None = None
    """Equal for exact repeats, where the reader knows of them."""
    groups: np.ndarray | None = None
    """Numbers from 0 that are equal for rows that show one object, such as the frames of a video."""
    domains: np.ndarray | None = None
    """The name of each row's site, device or period, where the user has said so; empty if it has none."""

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, indices: np.ndarray) -> "Rows":
        every = (self.names, self.digests, self.groups, self.domains)
        extras = (None if each is None else each[indices] for each in every)
        return Rows(take(self.inputs, indices), self.labels[indices], *extras)


def take(inputs: Inputs, indices: np.ndarray) -> Inputs:
    """The chosen rows, without a copy when they are all the rows in order."""
    if np.array_equal(indices, np.arange(inputs.shape[0])):
        return inputs
    return inputs.take(indices) if isinstance(inputs, RowSource) else inputs[indices]


def plain_blocks(inputs: Inputs) -> tuple[Block, ...]:
    """For rows that came with no description."""
    width = int(np.prod(inputs.shape[1:]))
    if inputs.ndim > 2:
        return (Block("pixels", width),)
    if sparse.issparse(inputs):
        return (Block("counts", width),)
    return (Block("embedding" if looks_embedded(inputs) else "numbers", width),)


def looks_embedded(inputs: Inputs) -> bool:
    """Whether the columns share one scale around 0, so that a row's direction says all that it has to say."""
    count, width = inputs.shape
    if width < FEWEST_EMBEDDED or count < 2:
        return width >= FEWEST_EMBEDDED
    sample = dense(inputs[np.sort(spread(count, max(20, 1_000_000 // width)))])
    deviations = sample.std(0, dtype=np.float64)
    if not deviations.any():
        return False
    # After a ReLU, a column that is seldom active varies little, whatever its scale.
    varies = deviations > 0
    narrow, wide = np.quantile(deviations[varies] / (sample != 0).mean(0)[varies], [0.25, 0.75])
    whole = np.linalg.norm(deviations)
    is_even = wide <= MOST_SPREAD * narrow and deviations.max() < whole / 2
    return bool(is_even and np.linalg.norm(sample.mean(0)) <= MOST_OFFSET * whole)


def concatenate(parts: Sequence[Rows]) -> Rows:
    if len(parts) == 1:
        return parts[0]
    inputs = [part.inputs for part in parts]
    if any(isinstance(each, RowSource) for each in inputs):
        joined: Inputs = RowSource.joining(inputs)
    else:
        joined = sparse.vstack(inputs, format="csr") if sparse.issparse(inputs[0]) else np.concatenate(inputs)
    return Rows(joined, np.concatenate([part.labels for part in parts]))


def with_scores(inputs: Inputs, scores: Sequence[np.ndarray]) -> Inputs:
    """Flat rows that end with some other models' logits."""
    if sparse.issparse(inputs):
        return sparse.hstack([inputs, *map(sparse.csr_array, scores)], "csr", np.float32)
    return np.concatenate([np.asarray(inputs[:]).reshape(inputs.shape[0], -1), *scores], 1, dtype=np.float32)


def spread(row_count: int, most: int) -> np.ndarray:
    """A fixed, shuffled sample of row indices that leaves every shared random stream alone."""
    return np.random.default_rng(0).permutation(row_count)[:most]


def piece_rows(cells: int, width: int) -> int:
    """Whole batches of the network where they fit, so that a streamed file rounds as the whole one does."""
    rows = max(1, cells // width)
    return rows - rows % 256 or rows


def dense(inputs: Inputs) -> np.ndarray:
    return inputs.toarray() if sparse.issparse(inputs) else np.asarray(inputs)


def for_scikit_learn(inputs: Inputs) -> sparse.csr_matrix:
    """Its solvers take only 32-bit indices."""
    rows = sparse.csr_matrix(inputs)
    rows.indices, rows.indptr = rows.indices.astype(np.int32), rows.indptr.astype(np.int32)
    return rows


def deal_folds(labels: np.ndarray, count: int) -> np.ndarray:
    """Each row's fold. Rows are dealt class by class, so a class may have fewer rows than there are folds."""
    return np.argsort(np.argsort(labels, kind="stable")) % count


def require_finite(rows: Rows, name: str) -> None:
    totals = np.asarray(rows.inputs.reshape(len(rows), -1).sum(axis=1, dtype=np.float64))
    if len(bad := np.flatnonzero(~np.isfinite(totals))):
        row = bad[0] + 1 if rows.names is None else rows.names[bad[0]]
        raise InputError(f"{name} has NaN or infinite values in {len(bad)} rows, first in row {row}")
