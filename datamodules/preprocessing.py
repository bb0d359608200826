"""Applying a saved model's preprocessing. A step is plain values; docs/formats.md lists them."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from shiftlab.datamodules.images import open_user_image, to_array
from shiftlab.datamodules.labels import class_key
from shiftlab.datamodules.raw import Raw
from shiftlab.datamodules.roles import holds_images
from shiftlab.datamodules.rows import DataError, Inputs, dense
from shiftlab.datamodules.table import MISSING, Table

Step = dict[str, Any]
Embed = Callable[[Step, Iterable[Any], int], np.ndarray]
"""A pretrained network: the step, its images or sentences, and their number."""


def preprocess(step: Step, raw: Raw, embed: Embed) -> Inputs:
    match step["step"]:
        case "images":
            side = max(step["shape"][:2])
            return np.stack(
                [to_array(open_user_image(path, side), step["shape"]) for path in image_paths(raw)]
            )
        case "backbone":
            return embed(step, map(open_user_image, image_paths(raw)), len(raw))
        case "sentences":
            return embed(step, texts(raw, step["columns"]), len(raw))
        case "tfidf":
            return _tfidf(step, texts(raw, step["columns"]))
        case "columns":
            return _columns(step, table_of(raw))
        case "matrix":
            return read_matrix(step, raw)
    raise DataError(f"The preprocessing step '{step['step']}' is unknown; upgrade shiftlab")


def needed_columns(step: Step) -> list[str]:
    return [
        *step.get("columns", []),
        *(each["name"] for each in (*step.get("numeric", []), *step.get("categorical", []))),
    ]


def row_names(step: Step, raw: Raw) -> np.ndarray:
    """An image's path as the user gave it; otherwise the row's number, from 1."""
    if raw.images is not None:
        return np.array([image.relative_to(raw.path).as_posix() for image in raw.images], dtype=object)
    if raw.table is not None and step["step"] in ("images", "backbone"):
        return raw.table.text(_image_column(raw.table)).to_numpy(object)
    return np.arange(raw.first_row, raw.first_row + len(raw))


def table_of(raw: Raw) -> Table:
    if raw.table is None:
        raise DataError(f"{raw.path} is {raw.form}, but a table is needed")
    return raw.table


def image_paths(raw: Raw) -> list[Path]:
    """A table's paths start from its own folder."""
    if raw.images is not None:
        return raw.images
    if raw.table is None:
        raise DataError(f"{raw.path} is {raw.form}, but images are needed: a folder, or a table of paths")
    column = _image_column(raw.table)
    paths = [raw.path.parent / name.replace("\\", "/") for name in raw.table.text(column)]
    for row, path in enumerate(paths):
        if not path.is_file():
            raise DataError(f"{raw.table.place(row, column)}: there is no image {path}")
    return paths


def texts(raw: Raw, columns: Sequence[str]) -> list[str]:
    table = table_of(raw)
    parts = (table.text(table.require(name)).str.normalize("NFC") for name in columns)
    return [" ".join(" ".join(cells).split()) for cells in zip(*parts, strict=True)]


def categories(table: Table, name: str) -> pd.Series:
    """Whatever their case; every way of writing "missing" is one category."""
    cells = table.text(table.require(name))
    keys = {cell: class_key(unicodedata.normalize("NFKC", cell)).casefold() for cell in cells.unique()}
    return cells.map(
        {cell: "" if key in MISSING and key not in ("na", "none") else key for cell, key in keys.items()}
    )


def word_counter(**options: Any) -> Any:
    from sklearn.feature_extraction.text import CountVectorizer

    return CountVectorizer(ngram_range=(1, 2), token_pattern=r"(?u)\b\w+\b", dtype=np.float32, **options)


def _image_column(table: Table) -> int:
    columns = [column for column in range(len(table.header)) if holds_images(table, column)]
    if len(columns) != 1:
        raise DataError(f"{table.path} has {len(columns)} columns of image paths; it needs one")
    return columns[0]


def _tfidf(step: Step, documents: list[str]) -> Inputs:
    """Counts times idf. The network takes the logarithm."""
    counts = sparse.csr_array(word_counter(vocabulary=step["vocabulary"]).transform(documents))
    counts.data *= np.array(step["idf"], np.float32)[counts.indices]
    return counts


def _columns(step: Step, table: Table) -> np.ndarray:
    """Standardised numbers with the mean for a gap, then a flag for each gap, then one-hot categories."""
    flagged = sum(column["flag_missing"] for column in step["numeric"])
    width = len(step["numeric"]) + flagged + sum(len(column["values"]) for column in step["categorical"])
    rows, position = np.zeros((len(table), width), np.float32), len(step["numeric"])
    for index, column in enumerate(step["numeric"]):
        values = table.numbers(table.require(column["name"]))
        rows[:, index] = np.nan_to_num((values - column["mean"]) / column["scale"])
        if column["flag_missing"]:
            rows[:, position] = np.isnan(values)
            position += 1
    for column in step["categorical"]:
        codes = pd.Index(column["values"]).get_indexer(categories(table, column["name"]))
        rows[codes >= 0, position + codes[codes >= 0]] = 1
        position += len(column["values"])
    return rows


def read_matrix(step: Step, raw: Raw) -> Inputs:
    matrix = raw.matrix
    if matrix is None:
        raise DataError(f"{raw.path} is {raw.form}, but a feature file is needed")
    if raw.ragged:
        # Columns that training never saw have no weights.
        matrix = matrix.copy()
        matrix.resize(len(raw), step["width"])
    if matrix.shape[1] != step["width"]:
        raise DataError(f"{raw.path} has {matrix.shape[1]:,} features, but {step['width']:,} are needed")
    if step.get("counts"):
        if len(bad := np.flatnonzero((matrix < 0).sum(axis=1))):
            raise DataError(f"{raw.place(bad[0])} has a negative value, but the model was trained on counts")
        return sparse.csr_array(matrix)
    if "mean" in step:
        return (dense(matrix) - np.array(step["mean"], np.float32)) / np.array(step["scale"], np.float32)
    return dense(matrix)
