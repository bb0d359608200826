"""Data frames as tables."""

import hashlib
import io
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from shiftlab.datamodules.errors import InputError
from shiftlab.datamodules.formats.raw import Origin, Raw
from shiftlab.datamodules.tables.labels import class_key
from shiftlab.datamodules.tables.table import typed_table


@dataclass(frozen=True, eq=False, kw_only=True)
class Frame(Raw):
    """A table that also knows what a file does not have: an index, and types for its labels."""

    data: pd.DataFrame
    stored: pa.Table

    @cached_property
    def checksum(self) -> str:
        from pyarrow.parquet import write_table

        write_table(self.stored, content := io.BytesIO())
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
    data = data.rename(columns=str)
    if data.columns.has_duplicates:
        raise InputError(f"{name} has several columns named '{data.columns[data.columns.duplicated()][0]}'")
    try:
        plain = pd.DataFrame({key: _storable(each.reset_index(drop=True)) for key, each in data.items()})
        stored = pa.Table.from_pandas(plain, preserve_index=False)
    except pa.ArrowException as error:
        raise InputError(f"{name} cannot be read as a table: {error}") from error
    rows = np.arange(1, len(data) + 1)
    categorical = (at for at, kind in enumerate(data.dtypes) if isinstance(kind, pd.CategoricalDtype))
    table = replace(
        typed_table(name, stored.column_names, stored.columns, rows), categorical=frozenset(categorical)
    )
    return Frame(name, table, data=data, stored=stored)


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
