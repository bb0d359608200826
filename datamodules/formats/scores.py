"""A model as a table of class scores: a column for each class, a row for each row of the target's file."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from shiftlab.datamodules.errors import InputError
from shiftlab.datamodules.formats.raw import Origin
from shiftlab.datamodules.formats.tables import read_table, table_chunks
from shiftlab.datamodules.rows import Rows
from shiftlab.datamodules.tables.labels import class_key
from shiftlab.datamodules.tables.numbers import numbers
from shiftlab.datamodules.tables.reading import Reading
from shiftlab.datamodules.tables.spreadsheet_text import as_written
from shiftlab.datamodules.tables.table import Table, folded, listed

PREFIXES = ("probability_", "score_", "")
"""The first two are those of predictions.csv, which is therefore a score file."""
NOT_CLASSES = ("row", "prediction", "id", "index", "")
UNFAMILIAR = "unfamiliar"
SMALLEST_PROBABILITY = 1e-12


def read_scores(
    path: Origin, class_names: Sequence[str], target: Rows, row_by_row: bool = False
) -> np.ndarray:
    """Logits (rows, classes). Scores that are not negative, and sum to 1 or 100, are probabilities.

    With `row_by_row`, what a 0 stands for does not depend on the other rows.
    """
    table = read_table(path, [prefix + name for prefix in PREFIXES for name in class_names], Reading())
    columns = _class_columns(table, class_names)
    if len(table) != len(target):
        raise InputError(f"{path} has {len(table):,} rows of scores, but the target has {len(target):,}")
    scores = np.stack([numbers(table, column, allow_missing=False) for column in columns], 1)
    scores = scores[_row_order(table, target)]
    # The tolerance allows for probabilities that were rounded to two decimals.
    total = 100 if scores[0].sum() > 10 else 1
    if (scores >= 0).all() and np.abs(scores.sum(1) / total - 1).max() <= max(0.02, 0.005 * len(columns)):
        scores = scores / total
        # A 0 is known only to lie below the file's other values, so one-hot rows stay finite.
        floor = max(min(scores[scores > 0].min(initial=1) / 2, 1e-4), SMALLEST_PROBABILITY)
        scores = np.log(scores.clip(SMALLEST_PROBABILITY if row_by_row else floor))
    return scores.astype(np.float32)


def read_choices(path: Origin, class_names: Sequence[str], target: Rows) -> np.ndarray:
    """Each row's class: the one that a column `prediction` names, or else the one with the highest score."""
    best = read_scores(path, class_names, target).argmax(1)
    table = read_table(path, [prefix + name for prefix in PREFIXES for name in class_names], Reading())
    if (column := table.column("prediction")) is None:
        return best
    positions = {class_key(name): index for index, name in enumerate(class_names)}
    named = np.array([positions.get(class_key(as_written(name)), -1) for name in table.text(column)])
    return named[_row_order(table, target)] if (named >= 0).all() else best


def scored_classes(path: Origin) -> list[str]:
    """The classes that a score file names, where no source says what they are."""
    if isinstance(path, Path) and not path.exists():
        raise InputError(f"{path} does not exist")
    # Classes are often numbered, and a header of numbers is found only if it is expected.
    expected = [*NOT_CLASSES[:2], *map(str, range(-1, 100))]
    table = next(table_chunks(path, expected, Reading())) if isinstance(path, Path) else path.require_table()
    if len(classes := list(_headings(table.header).values())) < 2:
        raise InputError(f"{path} needs a column of scores for each class, headed by that class's name")
    return classes


def _headings(header: list[str]) -> dict[int, str]:
    names = {index: name for index, name in enumerate(header) if folded(name) not in NOT_CLASSES}
    if header[-1] == UNFAMILIAR and "prediction" in header:
        del names[len(header) - 1]
    if "prediction" in header and header[0] == "row":  # an id column may stand between the two
        names = {index: name for index, name in names.items() if index > header.index("prediction")} or names
    prefix = next(
        prefix for prefix in PREFIXES if all(name.lower().startswith(prefix) for name in names.values())
    )
    return {index: name[len(prefix) :] for index, name in names.items()}


def _class_columns(table: Table, class_names: Sequence[str]) -> list[int]:
    headings = _headings(table.header)
    found = []
    for name in class_names:
        matches = [index for index, heading in headings.items() if class_key(heading) == class_key(name)]
        matches = matches or [
            index
            for index, heading in enumerate(table.header)
            if folded(headings.get(index, heading)) == folded(name)
        ]
        if len(matches) > 1:
            raise InputError(f"{table.path} has {len(matches)} columns named '{name}'")
        found.append(matches[0] if matches and matches[0] not in found else None)
    missing = [name for name, column in zip(class_names, found, strict=True) if column is None]
    extra = [name for index, name in headings.items() if index not in found]
    if missing or extra:
        faults = [f"lacks the classes {listed(missing)}"] * bool(missing)
        faults += [f"has columns that are no class of the target: {listed(extra)}"] * bool(extra)
        raise InputError(f"{table.path} {' and '.join(faults)}")
    return [column for column in found if column is not None]


def _row_order(table: Table, target: Rows) -> np.ndarray:
    """By the `row` column if there is one, so that a sorted file still lines up."""
    column = table.column("row")
    if column is None:
        return np.arange(len(target))
    positions = {class_key(as_written(name)): index for index, name in enumerate(table.text(column))}
    names = [
        class_key(str(name)) for name in (range(1, len(target) + 1) if target.names is None else target.names)
    ]
    counted = [str(number) for number in range(1, len(target) + 1)]
    if positions.keys() == set(counted) and all(map(str.isdigit, names)) and names == sorted(names, key=int):
        names = counted  # a program that skips empty rows does not count them
    if absent := [name for name in names if name not in positions]:
        raise InputError(
            f"The column 'row' of {table.path} lacks {len(absent)} of the target's rows, first {absent[0]}"
        )
    return np.array([positions[name] for name in names])
