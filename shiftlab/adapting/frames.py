"""Data frames as inputs. They pass through a temporary file, so that they are read as any table is."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from shiftlab.config.values import absolute
from shiftlab.datamodules.images import SUFFIXES
from shiftlab.datamodules.rows import DataError


@contextmanager
def as_file(data: Any, role: str, id_column: str | None = None, has_images: bool = True) -> Iterator[Path]:
    if isinstance(data, str | os.PathLike):
        yield absolute(os.fspath(data))
        return
    if not isinstance(data, pd.DataFrame):
        raise TypeError(f"The {role} must be a path or a pandas DataFrame, not {type(data).__name__}")
    frame = data.reset_index(drop=id_column is None or id_column in data or id_column not in data.index.names)
    frame = frame.rename(columns=str)
    if frame.columns.has_duplicates:
        raise DataError(
            f"The {role} has several columns named '{frame.columns[frame.columns.duplicated()][0]}'"
        )
    with TemporaryDirectory() as folder:
        path = Path(folder, f"{role}.parquet")
        pd.DataFrame({name: _storable(column, has_images) for name, column in frame.items()}).to_parquet(
            path, index=False
        )
        try:
            yield path
        except DataError as error:
            raise DataError(str(error).replace(str(path), f"the {role} frame")) from error


def _storable(column: pd.Series, has_images: bool) -> pd.Series:
    """Mixed objects become text, and paths of images start from the working folder."""
    if column.dtype.kind != "O":
        return column
    first = next(iter(column.dropna()), None)
    if isinstance(first, bytes | dict) or (
        isinstance(first, list | tuple | np.ndarray) and np.asarray(first).dtype.kind in "iuf"
    ):
        return column  # images and vectors
    cells = column.astype(object).map(str, na_action="ignore").astype("string")
    if has_images and cells.dropna().str.lower().str.endswith(SUFFIXES).mean() > 0.5:
        return cells.map(lambda cell: str(absolute(cell)), na_action="ignore")
    return cells
