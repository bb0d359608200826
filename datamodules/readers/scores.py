"""A teacher as a table of class scores: a column for each class, a row for each row of the target's file."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from shiftlab.datamodules.rows import DataError, Rows
from shiftlab.datamodules.tables import Table, read_table

PREFIXES = ("", "probability_", "score_")
"""The last two are those of predictions.csv, which is therefore a score file."""
NOT_CLASSES = ("row", "prediction", "id", "index", "")
SMALLEST_PROBABILITY = 1e-12


def read_scores(path: Path, class_names: Sequence[str], target: Rows) -> np.ndarray:
    """Logits (rows, classes). If no score is negative and each row sums to 1, they are probabilities."""
    table = read_table(path, [prefix + name for prefix in PREFIXES for name in class_names])
    columns = _class_columns(table, class_names)
    if len(table.rows) != len(target):
        raise DataError(
            f"{path} has {len(table.rows):,} rows of scores, but the target's file has {len(target):,}"
        )
    scores = table.numbers(columns)[_row_order(table, target)]
    # The tolerance allows for probabilities that were rounded to two decimals.
    if (scores >= 0).all() and np.abs(scores.sum(1) - 1).max() <= max(0.02, 0.005 * len(columns)):
        # A 0 is known only to lie below the file's other values, so one-hot rows stay finite.
        floor = max(min(scores[scores > 0].min(initial=1) / 2, 1e-4), SMALLEST_PROBABILITY)
        scores = np.log(scores.clip(floor))
    if np.abs(scores).max() > np.finfo(np.float32).max:
        raise DataError(f"{path} has scores beyond the range of float32; scale them down")
    return scores.astype(np.float32)


def _class_columns(table: Table, class_names: Sequence[str]) -> list[int]:
    found = [[table.column(prefix + name) for name in class_names] for prefix in PREFIXES]
    best = max(found, key=lambda columns: sum(column is not None for column in columns))
    missing = [name for name, column in zip(class_names, best, strict=True) if column is None]
    extra = [
        name
        for index, name in enumerate(table.header)
        if index not in best and name.casefold() not in NOT_CLASSES
    ]
    if missing or extra:
        faults = [f"lacks the classes {', '.join(missing)}"] * bool(missing)
        faults += [f"has columns that are no class of the target: {', '.join(extra)}"] * bool(extra)
        raise DataError(f"{table.path} {' and '.join(faults)}")
    return [column for column in best if column is not None]


def _row_order(table: Table, target: Rows) -> np.ndarray:
    """By the `row` column if there is one, so that a sorted file still lines up."""
    column = table.column("row")
    if column is None:
        return np.arange(len(target))
    positions = {cells[column].strip(): index for index, cells in enumerate(table.rows)}
    names = [str(name) for name in (range(1, len(target) + 1) if target.names is None else target.names)]
    if absent := [name for name in names if name not in positions]:
        raise DataError(
            f"The column 'row' of {table.path} lacks {len(absent)} of the target's rows, first {absent[0]}"
        )
    return np.array([positions[name] for name in names])
