"""A user's data before any encoding: a table, a data frame, a matrix, or a list of images."""

import hashlib
import io
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from shiftlab.data.errors import InputError
from shiftlab.data.labels import class_key
from shiftlab.data.rows import Inputs
from shiftlab.data.table import Table, typed_table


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
        if self.matrix is not None:
            numbers = self.first_row + rows if self.row_numbers is None else self.row_numbers[rows]
            return replace(self, matrix=self.matrix[rows], labels=None, row_numbers=numbers)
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


@dataclass(frozen=True, eq=False, kw_only=True)
class Frame(Raw):
    """A table that also knows what a file does not have: an index, and types for its labels."""

    data: pd.DataFrame

    @cached_property
    def checksum(self) -> str:
        from pyarrow.parquet import write_table

        plain = pd.DataFrame({key: _storable(each.reset_index(drop=True)) for key, each in self.data.items()})
        write_table(pa.Table.from_pandas(plain, preserve_index=False), content := io.BytesIO())
        return hashlib.sha256(content.getbuffer()).hexdigest()

    def as_given(self, column: str, names: Sequence[str]) -> list[Any]:
        """The value behind each name, where it is a number or a truth value."""
        cells = self.data.iloc[:, self.require_table().require(column)]
        values = (each.item() if isinstance(each, np.generic) else each for each in cells.dropna().unique())
        found = {class_key(str(each)): each for each in values if isinstance(each, int | float)}
        if found and all(type(each) is int for each in found.values()):  # a new class is then a number too
            found |= {key: int(key) for key in map(class_key, names) if re.fullmatch(r"[1-9]\d*|0", key)}
        return [found.get(class_key(name), name) for name in names]


def as_origin(data: Any, role: str, id_column: str | None = None) -> Origin:
    """A path, or a frame of pandas, polars or anything else that speaks Arrow."""
    if isinstance(data, str | os.PathLike):
        return Path(data).expanduser().absolute()
    if not is_frame(data):
        raise InputError(f"The {role} must be a path or a data frame, not {type(data).__name__}")
    return read_frame(data, Path(f"the {role} frame"), id_column)


def is_frame(data: Any) -> bool:
    return hasattr(data, "columns") and (
        isinstance(data, pd.DataFrame) or hasattr(data, "__arrow_c_stream__")
    )


def as_pandas(data: Any) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data
    return (data.to_arrow() if hasattr(data, "to_arrow") else pa.table(data)).to_pandas(
        integer_object_nulls=True
    )


def read_frame(data: Any, name: Path, id_column: str | None = None) -> Frame:
    """The `id_column` may be a level of the index."""
    data = as_pandas(data)
    if id_column is not None and id_column in data.index.names and id_column not in data:
        data = data.reset_index().set_axis(data.index)
    if data.columns.inferred_type != "string":
        data = data.rename(columns=str)
    if data.columns.has_duplicates:
        raise InputError(f"{name} has several columns named '{data.columns[data.columns.duplicated()][0]}'")
    try:
        columns = [_in_arrow(each) for _, each in data.items()]
    except pa.ArrowException as error:
        raise InputError(f"{name} cannot be read as a table: {error}") from error
    rows = np.arange(1, len(data) + 1)
    categorical = (at for at, kind in enumerate(data.dtypes) if isinstance(kind, pd.CategoricalDtype))
    table = replace(typed_table(name, list(data.columns), columns, rows), categorical=frozenset(categorical))
    return Frame(name, table, data=data)


def _in_arrow(column: pd.Series) -> pa.ChunkedArray:
    values = (column if isinstance(column.dtype, pd.StringDtype) else _storable(column)).array
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        values = column.to_numpy()
    cells = pa.array(values, from_pandas=True)
    return cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])


def _storable(column: pd.Series) -> pd.Series:
    """Mixed objects become text."""
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if column.dtype.kind != "O":
        return column
    first = next(iter(column.dropna()), None)
    if isinstance(first, bytes | dict) or (
        isinstance(first, list | tuple | np.ndarray) and np.asarray(first).dtype.kind in "iuf"
    ):
        return column  # images, fields and vectors
    return column.astype(object).map(str, na_action="ignore").astype("string")
