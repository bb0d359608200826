"""A user's data before any preprocessing: a table, a matrix, or a list of images."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeAlias

import numpy as np

from shiftlab.datamodules.errors import InputError
from shiftlab.datamodules.rows import Inputs
from shiftlab.datamodules.tables.table import Table


@dataclass(frozen=True, eq=False)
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
    row_numbers: np.ndarray | None = None
    """Of a matrix's rows, where they do not simply follow `first_row`."""
    notes: list[str] = field(default_factory=list)
    """What was left out or assumed, for the user. A table keeps its own."""
    doubt: str | None = None
    """A question, if the labels could be read in another way."""

    def __len__(self) -> int:
        return self.matrix.shape[0] if self.matrix is not None else len(self.table or self.images or ())

    def __str__(self) -> str:
        return str(self.path)

    @property
    def form(self) -> str:
        return (
            "a table" if self.table is not None else "a folder of images" if self.images else "a feature file"
        )

    def all_notes(self) -> list[str]:
        return self.notes + ([] if self.table is None else self.table.notes)

    def take(self, rows: np.ndarray) -> "Raw":
        """A feature file's rows must follow one another."""
        if self.matrix is not None:
            return replace(
                self, matrix=self.matrix[rows], labels=None, first_row=self.first_row + int(rows[0])
            )
        if self.table is not None:
            return replace(self, table=self.table.take(rows))
        labels = None if self.labels is None else self.labels[rows]
        return replace(self, images=[(self.images or [])[row] for row in rows], labels=labels)

    def require_table(self) -> Table:
        if self.table is None:
            raise InputError(f"{self.path} is {self.form}, but a table is needed")
        return self.table

    def place(self, row: int) -> str:
        if self.table is not None:
            return self.table.place(row)
        return str(self.images[row]) if self.images else f"{self.path}, row {self.number(row)}"

    def number(self, row: int) -> int:
        return self.first_row + row if self.row_numbers is None else int(self.row_numbers[row])


Origin: TypeAlias = Path | Raw
"""What a user names or hands over: a file, a folder, or data that is in memory already."""
