"""Rows that are numbers already."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from shiftlab.datamodules.memory import require_room
from shiftlab.datamodules.outliers import limits_of
from shiftlab.datamodules.preprocessing.step import Embed, Step
from shiftlab.datamodules.raw import Raw
from shiftlab.datamodules.rows import EMBEDDING_WIDTH, DataError, Inputs, dense, spread

FEWEST_COUNTS = 100


@dataclass(frozen=True)
class Matrix(Step):
    """Counts stay sparse, wide rows are taken for embeddings, and narrow ones are standardised."""

    kind = "matrix"
    width: int
    counts: bool = False
    mean: list[float] | None = None
    scale: list[float] | None = None
    limits: list[list[float]] | None = None
    """A column's position and its two bounds, if it has outliers. Values beyond them count as its mean."""

    @classmethod
    def fit(cls, raws: Sequence[Raw], every: Sequence[Raw]) -> Self:
        """Statistics come from `raws`. `every` file has a say in the shape and the kind."""
        if wrong := [raw for raw in every if raw.matrix is None]:
            raise DataError(f"{wrong[0].path} is {wrong[0].form}, but {raws[0].path} is a feature file")
        matrices: list[Inputs] = [raw.matrix for raw in every]
        fixed = [matrix.shape[1] for raw, matrix in zip(every, matrices, strict=True) if not raw.ragged]
        width = fixed[0] if fixed else max(matrix.shape[1] for matrix in matrices)
        if width >= FEWEST_COUNTS and all(map(_looks_like_counts, matrices)):
            return cls(width, counts=True)
        if width >= EMBEDDING_WIDTH:
            return cls(width)
        parts = [cls(width).apply(raw) for raw in raws]
        bounds = {column: limits_of([part[:, column] for part in parts]) for column in range(width)}
        limits = [[column, *each] for column, each in bounds.items() if each]
        rows = _within(np.concatenate(parts), limits)
        mean, scale = (np.asarray(each(rows, 0, dtype=np.float64)) for each in (np.nanmean, np.nanstd))
        scale = np.where(scale > 1e-6 * np.abs(mean), scale, 1)
        return cls(width, False, mean.tolist(), scale.tolist(), limits or None)

    def apply(self, raw: Raw, embed: Embed | None = None) -> Inputs:
        matrix = raw.matrix
        if matrix is None:
            raise DataError(f"{raw.path} is {raw.form}, but a feature file is needed")
        if raw.ragged:
            # Columns that training never saw have no weights.
            matrix = matrix.copy()
            matrix.resize(len(raw), self.width)
        if matrix.shape[1] != self.width:
            raise DataError(f"{raw.path} has {matrix.shape[1]:,} features, but {self.width:,} are needed")
        if self.counts:
            if len(bad := np.flatnonzero((matrix < 0).sum(axis=1))):
                raise DataError(
                    f"{raw.place(bad[0])} has a negative value, but the model was trained on counts"
                )
            return sparse.csr_array(matrix)
        require_room(*matrix.shape)
        if self.mean is None:
            return dense(matrix)
        rows = _within(dense(matrix), self.limits) - np.array(self.mean, np.float32)
        return np.nan_to_num(rows / np.array(self.scale, np.float32), copy=False)

    def describe(self) -> str:
        plain = "standardised features" if self.mean else "features, at unit length"
        return f"{self.width:,} {'counts' if self.counts else plain}"


def _within(rows: np.ndarray, limits: list[list[float]] | None) -> np.ndarray:
    rows = rows.copy() if limits else rows
    for column, low, high in limits or ():
        values = rows[:, int(column)]
        values[(values < low) | (values > high)] = np.nan
    return rows


def _looks_like_counts(matrix: Inputs) -> bool:
    """Not negative, and mostly zero: whole numbers if dense, and any weights, such as tf-idf, if sparse."""
    if sparse.issparse(matrix):
        return matrix.data.min(initial=0) >= 0 and matrix.nnz < np.prod(matrix.shape) / 2
    sample = matrix[spread(len(matrix), 1000)]
    return bool(matrix.min() >= 0 and (sample == 0).mean() > 0.5 and (sample == sample.round()).all())
