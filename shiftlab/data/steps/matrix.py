"""Rows that are numbers already: a feature file, or a table's column of vectors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from shiftlab.data.cells.rich import vectors
from shiftlab.data.errors import InputError, require_room
from shiftlab.data.giveaways import Values, giveaways
from shiftlab.data.raw import Raw
from shiftlab.data.rows import Block, Inputs, Span, dense, looks_embedded, spread
from shiftlab.data.steps import Step
from shiftlab.data.steps.outliers import fit_extremes, tamed
from shiftlab.data.table import listed

FEWEST_COUNTS = 100


@dataclass(frozen=True)
class Matrix(Step):
    """Counts stay sparse, embeddings stay as they are, and any other numbers are standardised."""

    kind = "matrix"
    width: int
    counts: bool = False
    mean: list[float] | None = None
    scale: list[float] | None = None
    extremes: list[dict[str, Any]] | None = None
    """For each column, as outliers.py fits them."""
    left_out: dict[str, str] | None = None
    """The positions of columns that give the label away, each with the reason. They count as their mean."""

    @classmethod
    def fit(cls, raws: Sequence[Raw], every: Sequence[Raw]) -> Self:
        """Statistics come from `raws`. `every` file has a say in the shape and the kind."""
        if wrong := [raw for raw in every if raw.matrix is None]:
            raise InputError(f"{wrong[0].path} is {wrong[0].form}, but {raws[0].path} is a feature file")
        matrices: list[Inputs] = [raw.matrix for raw in every]
        fixed = [matrix.shape[1] for raw, matrix in zip(every, matrices, strict=True) if not raw.ragged]
        width = fixed[0] if fixed else max(matrix.shape[1] for matrix in matrices)
        if width >= FEWEST_COUNTS and all(map(_looks_like_counts, matrices)):
            return cls(width, counts=True)
        parts = [cls(width).apply(raw) for raw in raws]
        if looks_embedded(max(parts, key=len)):
            return cls(width)
        extremes = [fit_extremes([part[:, column] for part in parts]) for column in range(width)]
        rows = cls(width, extremes=extremes)._tamed(np.concatenate(parts))
        mean, scale = (np.asarray(each(rows, 0, dtype=np.float64)) for each in (np.nanmean, np.nanstd))
        scale = np.where(scale > 1e-6 * np.abs(mean), scale, 1)
        return cls(width, False, mean.tolist(), scale.tolist(), extremes=extremes)

    def apply(self, raw: Raw) -> Inputs:
        matrix = raw.matrix
        if matrix is None:
            raise InputError(f"{raw.path} is {raw.form}, but a feature file is needed")
        if raw.ragged:
            # Columns that training never saw have no weights.
            matrix = matrix.copy()
            matrix.resize(len(raw), self.width)
        if matrix.shape[1] != self.width:
            raise InputError(f"{raw.path} has {matrix.shape[1]:,} features, but {self.width:,} are needed")
        if self.counts:
            if len(bad := np.flatnonzero((matrix < 0).sum(axis=1))):
                raise InputError(
                    f"{raw.place(bad[0])} has a negative value, but the model was trained on counts"
                )
            return sparse.csr_array(matrix)
        require_room(*matrix.shape)
        if self.mean is None:
            return dense(matrix)
        rows = self._tamed(dense(matrix)) - np.array(self.mean, np.float32)
        return np.nan_to_num(rows / np.array(self.scale, np.float32), copy=False)

    def blocks(self, width: int) -> tuple[Block, ...]:
        if self.counts:
            return (Block("counts", width),)
        return (Block("embedding" if self.mean is None else "numbers", width),)

    def spans(self, width: int, prefix: str | None = None) -> list[Span]:
        if self.mean is None or self.scale is None:
            return [Span(prefix or "the features", "whole", 0, width)]
        units = zip(self.names(prefix), zip(self.mean, self.scale, strict=True), strict=True)
        return [Span(name, "number", at, unit=unit) for at, (name, unit) in enumerate(units)]

    def names(self, prefix: str | None = None) -> list[str]:
        return [f"{prefix or 'feature'} {number}" for number in range(1, self.width + 1)]

    def judged(
        self,
        source: np.ndarray,
        labels: np.ndarray,
        target: np.ndarray,
        names: Sequence[str],
        kept: Sequence[str],
    ) -> Self:
        """Without the columns that give the labels away, but for the `kept` ones."""
        if unknown := [name for name in kept if name not in names]:
            raise InputError(f"There is no column '{unknown[0]}' to keep; choose from {listed(list(names))}")
        columns = [
            Values(name, "numbers", own.astype(float), (other if len(other) else own).astype(float))
            for name, own, other in zip(names, source.T, target.T, strict=True)
            if name not in kept
        ]
        found = giveaways(columns, labels, is_alone=self.width == 1)
        left_out = {str(names.index(name)): reason for name, reason in found.items()}
        if len(left_out) == self.width:
            reasons = listed([f"{name} ({reason})" for name, reason in found.items()])
            raise InputError(
                f"No column is left to learn from: {reasons}. To use one all the same, keep it by name"
            )
        return replace(self, left_out=left_out or None)

    def reasons(self, names: Sequence[str]) -> dict[str, str]:
        return {names[int(column)]: reason for column, reason in (self.left_out or {}).items()}

    def describe(self) -> str:
        plain = "standardised features" if self.mean else "features, at unit length"
        return f"{self.width:,} {'counts' if self.counts else plain}"

    def _tamed(self, rows: np.ndarray) -> np.ndarray:
        rows = rows.copy()
        for column, fitted in enumerate(self.extremes or ()):
            rows[:, column] = tamed(rows[:, column], fitted)
        rows[:, list(map(int, self.left_out or ()))] = np.nan
        return rows


def _looks_like_counts(matrix: Inputs) -> bool:
    """Not negative, and mostly zero: whole numbers if dense, and any weights, such as tf-idf, if sparse."""
    if sparse.issparse(matrix):
        return matrix.data.min(initial=0) >= 0 and matrix.nnz < np.prod(matrix.shape) / 2
    sample = matrix[spread(len(matrix), 1000)]
    return bool(matrix.min() >= 0 and (sample == 0).mean() > 0.5 and (sample == sample.round()).all())


@dataclass(frozen=True)
class Vectors(Step):
    kind = "vectors"
    column: str
    matrix: dict[str, Any]

    @classmethod
    def fit(cls, raws: Sequence[Raw], column: str) -> Self:
        matrices = [as_matrix(raw, column) for raw in raws]
        return cls(column, Matrix.fit(matrices, matrices).to_json())

    def apply(self, raw: Raw) -> Inputs:
        return Matrix.from_json(self.matrix).apply(as_matrix(raw, self.column))

    def needed_columns(self) -> list[str]:
        return [self.column]

    def blocks(self, width: int) -> tuple[Block, ...]:
        return Matrix.from_json(self.matrix).blocks(width)

    def spans(self, width: int) -> list[Span]:
        return Matrix.from_json(self.matrix).spans(width, self.column)

    def describe(self) -> str:
        return f"the {self.matrix['width']:,} numbers of {self.column}"


def as_matrix(raw: Raw, column: str) -> Raw:
    table = raw.require_table()
    return Raw(raw.path, matrix=vectors(table, table.require(column)), row_numbers=table.row_numbers)
