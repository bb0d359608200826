"""Rows in their compact form: uint8 images (N, H, W, C), CSR counts, or float32 features."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from scipy import sparse

Inputs: TypeAlias = Any  # np.ndarray, sparse.csr_array or RowSource; all index by row and have a shape
UNLABELED = -1
THUMBNAIL_SIDE = 32
MOST_DENSE_CATEGORIES = 400
"""Rows with more one-hot columns than this are sparse."""
FEWEST_EMBEDDED, MOST_SPREAD, MOST_OFFSET = 256, 4, 3
"""Of an embedding: its width, the ratio of the quartiles of its columns' scales, and its mean over its
deviation. Pretrained networks reach about 2.5 and 2; measurements and spectra go far beyond one or both."""
FEWEST_GROUPS = 3
MOST_HELD_BYTES = 200_000_000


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

    @property
    def is_rich(self) -> bool:
        """Whether it stands for a text, an image or a vector, whose numbers mean little one by one."""
        return self.kind in ("counts", "embedding", "pixels")

    def columns_by_model(self) -> list[np.ndarray]:
        return np.split(np.arange(self.width), np.cumsum(self.parts[:-1], dtype=int))


@dataclass(frozen=True)
class Span:
    name: str
    kind: Literal["number", "category", "date", "several", "whole"]
    """`several` is a multiple choice's few numbers; `whole` is a text, an image or a vector."""
    start: int
    width: int = 1
    flag: int | None = None
    """Where a number's gaps are marked."""
    unit: tuple[float, float] = (0, 1)
    """The mean and the scale by which a number was standardised."""
    values: Sequence[str] = ()

    @property
    def columns(self) -> slice:
        return slice(self.start, self.start + self.width)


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
    """Numbers that are equal for rows of one object, such as a patient's visits or a video's frames."""
    domains: np.ndarray | None = None
    """The name of each row's site, device or period, where the user has said so; empty if it has none."""
    weights: np.ndarray | None = None
    """How much each row counts, if not all count alike."""

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def known(self) -> np.ndarray:
        """The positions of the rows that have a label."""
        return np.flatnonzero(self.labels != UNLABELED)

    @property
    def importance(self) -> np.ndarray:
        """The weights, or ones."""
        return np.ones(len(self)) if self.weights is None else self.weights

    def sample(self, most: int) -> "Rows":
        """A fixed one, in the rows' own order."""
        return self.take(np.sort(spread(len(self), most)))

    def typical(self, most: int) -> np.ndarray:
        """The positions of a fixed sample, in which rows come as often as their weights say."""
        return spread(len(self), most) if self.weights is None else redrawn(self.weights, most)

    def mean(self, values: np.ndarray) -> float:
        """Of a value for each row."""
        return float(np.average(values, weights=self.importance + 1e-12))

    def take(self, indices: np.ndarray) -> "Rows":
        every = (self.names, self.digests, self.groups, self.domains, self.weights)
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


def with_scores(inputs: Inputs, scores: Sequence[np.ndarray]) -> Inputs:
    """Flat rows that end with some other models' logits."""
    if sparse.issparse(inputs):
        return sparse.hstack([inputs, *map(sparse.csr_array, scores)], "csr", np.float32)
    return np.concatenate([np.asarray(inputs[:]).reshape(inputs.shape[0], -1), *scores], 1, dtype=np.float32)


def own_stream() -> np.random.Generator:
    """Fixed, but unlike that of any usual seed, from which a user's made-up labels may have been drawn."""
    return np.random.default_rng(list(b"shiftlab"))


def spread(row_count: int, most: int) -> np.ndarray:
    """A fixed, shuffled sample of row indices that leaves every shared random stream alone."""
    return np.random.default_rng(0).permutation(row_count)[:most]


def redrawn(weights: np.ndarray, most: int | None = None) -> np.ndarray:
    """Positions that come about as often as their weights say, by systematic resampling."""
    reached, count = weights.cumsum(), min(2 * len(weights), most or 2 * len(weights))
    return np.searchsorted(reached, (np.arange(count) + 0.5) * reached[-1] / count)


def piece_rows(cells: int, width: int) -> int:
    """Whole batches of the network where they fit, so that a streamed file rounds as the whole one does."""
    rows = max(1, cells // width)
    return rows - rows % 256 or rows


def dense(inputs: Inputs) -> np.ndarray:
    return inputs.toarray() if sparse.issparse(inputs) else np.asarray(inputs)


def for_scikit_learn(inputs: Inputs) -> Inputs:
    """Its solvers take sparse rows only with 32-bit indices."""
    if not sparse.issparse(inputs):
        return inputs
    rows = sparse.csr_matrix(inputs)
    rows.indices, rows.indptr = rows.indices.astype(np.int32), rows.indptr.astype(np.int32)
    return rows


def deal_folds(labels: np.ndarray, count: int, groups: np.ndarray | None = None) -> np.ndarray:
    """Each row's fold. Rows are dealt class by class, so a class may have fewer rows than there are folds.

    The rows of a group stay together, since a model would recognise them.
    """
    if groups is not None:
        _, members, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        if FEWEST_GROUPS <= len(sizes) < len(labels):
            return deal_folds(np.bincount(members, labels) / sizes, count)[members]
    return np.argsort(np.argsort(labels, kind="stable")) % count


def independent_rows(
    values: np.ndarray, weights: np.ndarray, groups: np.ndarray | None, variance: float = 0.0
) -> float:
    """How many independent rows would give the mean of these values as exactly (Kish's design effect).

    A group's rows count as one as far as they are alike. A few groups cannot show how far groups differ,
    so `variance` is what is known of that from other rows.
    """
    count = weights.sum() ** 2 / max(np.square(weights).sum(), 1e-300)
    if groups is None or not count:
        return float(count)
    values, groups = values[weights > 0].reshape(np.count_nonzero(weights), -1), groups[weights > 0]
    _, members, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if len(sizes) == len(groups):
        return float(count)
    means = np.stack([np.bincount(members, column) / sizes for column in values.T], 1)
    within = np.square(values - means[members]).sum() / (len(groups) - len(sizes))
    likeness = np.clip(1 - within / max(values.var(0).sum(), variance, 1e-12), 0, 1)
    return float(count / (1 + likeness * (sizes @ sizes / len(groups) - 1)))


@dataclass(frozen=True, eq=False)
class RowSource:
    """A selection from memory-mapped arrays. Like them, it has a `shape` and is indexed by row."""

    arrays: Sequence[np.ndarray]
    positions: np.ndarray
    """In the arrays, laid end to end."""

    @classmethod
    def joining(cls, parts: Sequence[Any]) -> Self:
        arrays: list[np.ndarray] = []
        positions = []
        for part in (each if isinstance(each, cls) else cls([each], np.arange(len(each))) for each in parts):
            positions.append(part.positions + sum(map(len, arrays)))
            arrays += part.arrays
        return cls(arrays, np.concatenate(positions))

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self), *self.arrays[0].shape[1:])

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def dtype(self) -> np.dtype:
        return self.arrays[0].dtype

    def take(self, indices: np.ndarray) -> "RowSource | np.ndarray":
        """Rows that are small enough come into memory."""
        chosen = RowSource(self.arrays, self.positions[indices])
        return chosen if np.prod(chosen.shape) * self.dtype.itemsize > MOST_HELD_BYTES else chosen[:]

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, indices: np.ndarray | slice) -> np.ndarray:
        wanted = self.positions[indices]
        rows = np.empty((len(wanted), *self.shape[1:]), self.dtype)
        for array in self.arrays:
            inside = (wanted >= 0) & (wanted < len(array))
            rows[inside] = array[wanted[inside]]
            wanted = wanted - len(array)
        return rows

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return np.asarray(self[:], dtype)


def columns_of(blocks: Sequence[Block]) -> list[np.ndarray]:
    """Where each block lies in a row."""
    ends = np.cumsum([block.width for block in blocks])
    return np.split(np.arange(ends[-1]), ends[:-1])


def kind_of_rows(blocks: Sequence[Block]) -> str:
    """`table`, or what all of a row is: `embedding`, `counts` or `pixels`."""
    first, *others = blocks
    return first.kind if not others and first.kind in ("embedding", "counts", "pixels") else "table"


def stacked(parts: Sequence[Inputs]) -> Inputs:
    return sparse.vstack(parts, "csr") if sparse.issparse(parts[0]) else np.concatenate(parts)


def thumbnails_of(images: Inputs) -> np.ndarray:
    """As flat rows from 0 to 1. A piece at a time, since the whole images may not fit in memory."""
    step, count = -(-max(images.shape[1:3]) // THUMBNAIL_SIDE), images.shape[0]
    pieces = [images[at : at + 1000][:, ::step, ::step].copy() for at in range(0, count, 1000)]
    return np.concatenate(pieces).reshape(count, -1) / np.float32(255)
