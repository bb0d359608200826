"""What a program hands to a model, in the form of the data that the model was trained on."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from shiftlab.data.errors import InputError
from shiftlab.data.formats.features import checked_rows
from shiftlab.data.images.decoding import conform
from shiftlab.data.raw import Origin, Raw, as_origin, is_frame
from shiftlab.data.steps import Step
from shiftlab.data.steps.matrix import Matrix
from shiftlab.data.table import listed


def as_inputs(given: Any, step: Step, role: str = "input") -> Origin:
    """An array has no names, so it stands for a table only if that has one column."""
    if isinstance(given, Raw):
        return given
    if isinstance(given, str | os.PathLike) or is_frame(given):
        return as_origin(given, role)
    if isinstance(step, Matrix):
        raw = Raw(Path("The array"), matrix=given if sparse.issparse(given) else np.asarray(given))
        return raw if raw.matrix is not None and raw.matrix.shape[:1] == (0,) else checked_rows(raw)
    columns = step.needed_columns()
    if len(columns) == 1 and _is_column(given, columns[0]):
        cells = given if isinstance(given, pd.Series) else pd.Series(list(given))
        return as_origin(cells.to_frame(columns[0]), role)
    wanted = (
        f"a data frame with the columns {listed(columns)}, or the path of such a table"
        if columns
        else "the path of an image or of a folder of images"
    )
    raise InputError(f"This model takes {wanted}, not this {type(given).__name__}")


def as_pixels(images: np.ndarray, shape: list[int]) -> np.ndarray:
    """At the model's size, as image files would be."""
    if images.dtype != np.uint8 or images.ndim != 4 or images.shape[3] not in (1, 3):
        raise InputError(
            f"The model takes uint8 images (N, H, W, C), not {images.dtype} of shape {images.shape}"
        )
    return conform(images, shape) if len(images) else np.zeros((0, *shape), np.uint8)


def _is_column(given: Any, name: str) -> bool:
    if isinstance(given, pd.Series):
        return name not in given.index  # or it is one row of a frame
    if isinstance(given, list | tuple):
        return all(map(pd.api.types.is_scalar, given))
    return hasattr(given, "shape") and len(given.shape) == 1
