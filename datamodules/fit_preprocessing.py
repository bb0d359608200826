"""Choosing and fitting the preprocessing for a user's data. No label is looked at."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from shiftlab.datamodules.images import image_format
from shiftlab.datamodules.preprocessing import (
    Step,
    categories,
    image_paths,
    read_matrix,
    table_of,
    texts,
    word_counter,
)
from shiftlab.datamodules.raw import Raw
from shiftlab.datamodules.roles import Roles
from shiftlab.datamodules.rows import DataError, Inputs, spread

DEFAULT_BACKBONE = "timm/resnet50.a1_in1k"
LARGEST_SMALL_IMAGE = 64
LARGEST_SCRATCH_SIDE = 32
VOCABULARY = 5000
MOST_CATEGORIES = 200
EMBEDDING_WIDTH = 256
FEWEST_COUNTS = 100


def fit_images(raws: Sequence[Raw], backbone: str, side: int | None) -> Step:
    """Small images train a network from scratch, and larger ones go through a pretrained one."""
    if backbone not in ("auto", "none"):
        return {"step": "backbone", "name": backbone}
    paths = [path for raw in raws for path in image_paths(raw)]
    sides, coloured = zip(*(image_format(paths[index]) for index in spread(len(paths), 200)), strict=True)
    usual = int(np.median(sides))
    if backbone == "auto" and side is None and usual > LARGEST_SMALL_IMAGE:
        return {"step": "backbone", "name": DEFAULT_BACKBONE}
    side = side or min(usual, LARGEST_SCRATCH_SIDE)
    return {"step": "images", "shape": [side, side, 3 if any(coloured) else 1]}


def fit_text(raws: Sequence[Raw], columns: list[str], model: str) -> Step:
    if model != "tfidf":
        return {"step": "sentences", "name": model, "columns": columns}
    documents = [text for raw in raws for text in texts(raw, columns)]
    counter = word_counter(binary=True, min_df=2)
    try:
        frequencies = np.asarray(counter.fit_transform(documents).sum(0), np.float64).ravel()
    except ValueError as error:
        raise DataError(f"No word occurs in two rows of '{columns[0]}' in {raws[0].path}") from error
    kept = np.sort(np.argsort(-frequencies, kind="stable")[:VOCABULARY])
    idf = np.log((1 + len(documents)) / (1 + frequencies[kept])) + 1
    vocabulary = counter.get_feature_names_out()[kept].tolist()
    return {
        "step": "tfidf",
        "columns": columns,
        "vocabulary": vocabulary,
        "idf": (idf / idf.mean()).round(6).tolist(),
    }


def fit_columns(raws: Sequence[Raw], roles: Roles) -> Step:
    tables = [table_of(raw) for raw in raws]
    numeric, categorical = [], []
    for name in roles.numeric:
        values = np.concatenate([table.numbers(table.require(name)) for table in tables])
        mean, scale = float(np.nanmean(values)), float(np.nanstd(values))
        scale = scale if scale > 1e-12 * abs(mean) else 1.0
        numeric.append(
            {"name": name, "mean": mean, "scale": scale, "flag_missing": bool(np.isnan(values).any())}
        )
    for name in roles.categorical:
        counts = pd.concat([categories(table, name) for table in tables]).value_counts().sort_index()
        categorical.append({"name": name, "values": sorted(counts.nlargest(MOST_CATEGORIES).index)})
    return {"step": "columns", "numeric": numeric, "categorical": categorical}


def fit_matrix(raws: Sequence[Raw], every: Sequence[Raw]) -> Step:
    """Counts stay sparse, wide rows are taken for embeddings, and narrow ones are standardised.

    Statistics come from `raws`. `every` file has a say in the shape and the kind.
    """
    if wrong := [raw for raw in every if raw.matrix is None]:
        raise DataError(f"{wrong[0].path} is {wrong[0].form}, but {raws[0].path} is a feature file")
    matrices: list[Inputs] = [raw.matrix for raw in every]
    fixed = [matrix.shape[1] for raw, matrix in zip(every, matrices, strict=True) if not raw.ragged]
    width = fixed[0] if fixed else max(matrix.shape[1] for matrix in matrices)
    step: Step = {"step": "matrix", "width": width}
    if width >= FEWEST_COUNTS and all(map(looks_like_counts, matrices)):
        return step | {"counts": True}
    if width >= EMBEDDING_WIDTH:
        return step
    rows = np.concatenate([read_matrix(step, raw) for raw in raws])
    mean, scale = rows.mean(0, dtype=np.float64), rows.std(0, dtype=np.float64)
    return step | {"mean": mean.tolist(), "scale": np.where(scale > 1e-6 * np.abs(mean), scale, 1).tolist()}


def looks_like_counts(matrix: Inputs) -> bool:
    """Not negative, and mostly zero: whole numbers if dense, and any weights, such as tf-idf, if sparse."""
    if sparse.issparse(matrix):
        return matrix.data.min(initial=0) >= 0 and matrix.nnz < np.prod(matrix.shape) / 2
    sample = matrix[spread(len(matrix), 1000)]
    return bool(matrix.min() >= 0 and (sample == 0).mean() > 0.5 and (sample == sample.round()).all())
