"""A table's column of vectors, prepared as a feature file would be."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from shiftlab.datamodules.formats.raw import Raw
from shiftlab.datamodules.preprocessing.matrix import Matrix
from shiftlab.datamodules.preprocessing.step import Step
from shiftlab.datamodules.rows import Block, Inputs
from shiftlab.datamodules.tables.vectors import vectors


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

    def describe(self) -> str:
        return f"the {self.matrix['width']:,} numbers of {self.column}"


def as_matrix(raw: Raw, column: str) -> Raw:
    table = raw.require_table()
    return Raw(raw.path, matrix=vectors(table, table.require(column)), row_numbers=table.row_numbers)
