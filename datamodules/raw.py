"""A user's file or folder before any preprocessing: a table, a matrix, or a list of images."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from shiftlab.datamodules.rows import DataError, Inputs
from shiftlab.datamodules.tables.table import Table


@dataclass(frozen=True)
class Raw:
    path: Path
    table: Table | None = None
    matrix: Inputs | None = None
    images: list[Path] | None = None
    labels: np.ndarray | None = None
    """Text, and empty where there is none. A table's labels are one of its columns."""
    ragged: bool = False
    """The matrix is only as wide as its last used column, as in svmlight files."""
    first_row: int = 1
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return self.matrix.shape[0] if self.matrix is not None else len(self.table or self.images or ())

    @property
    def form(self) -> str:
        return (
            "a table" if self.table is not None else "a folder of images" if self.images else "a feature file"
        )

    def require_table(self) -> Table:
        if self.table is None:
            raise DataError(f"{self.path} is {self.form}, but a table is needed")
        return self.table

    def place(self, row: int) -> str:
        if self.table is not None:
            return self.table.place(row)
        return str(self.images[row]) if self.images else f"{self.path}, row {self.first_row + row}"
