"""What each column of a user's table is."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from shiftlab.datamodules.readers.folders import SUFFIXES
from shiftlab.datamodules.rows import DataError
from shiftlab.datamodules.tables.table import Table, listed

LABEL_NAMES = ("label", "class", "target", "y")
ID_NAME = r"(?i:(.*[\W_])?(id|uuid)|index|row|unnamed: \d+|__index_level_\d+__|)|.*[a-z]I[Dd]"
TEXT_WORDS = 4
ENOUGH_ROWS = 20


@dataclass
class Roles:
    numeric: list[str] = field(default_factory=list)
    categorical: list[str] = field(default_factory=list)
    text: list[str] = field(default_factory=list)
    image: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)


def label_column(table: Table, label: str | None) -> int | None:
    if label is not None:
        return table.column(label)
    found = [column for name in LABEL_NAMES if (column := table.column(name)) is not None]
    if len(found) > 1:
        names = listed([table.header[column] for column in found])
        raise DataError(
            f"{table.path} has several columns that could be the label ({names}); set scenario.label"
        )
    return found[0] if found else None


def find_roles(
    table: Table, label: int | None, text: Sequence[str], categorical: Sequence[str], ignore: Sequence[str]
) -> Roles:
    """Sorted by name, so that the order of the columns does not matter."""
    chosen = {"text": text, "categorical": categorical, "ignored": ignore}
    told = {table.require(name): role for role, names in chosen.items() for name in names}
    roles = Roles()
    for column in sorted(range(len(table.header)), key=lambda column: table.header[column].casefold()):
        if column != label:
            role = told.get(column) or _guess(table, column)
            getattr(roles, "ignored" if role == "text" and text and column not in told else role).append(
                table.header[column]
            )
    if len(roles.image) > 1:
        raise DataError(
            f"{table.path} has several columns of images ({listed(roles.image)}); set scenario.ignore"
        )
    if not text and roles.text and (roles.numeric or roles.categorical) and not roles.image:
        raise DataError(
            f"{table.path} has both text ({listed(roles.text)}) and other columns "
            f"({listed(roles.numeric + roles.categorical)}); name the text in scenario.text to use it alone, "
            "or in scenario.ignore to use the others"
        )
    if roles.image and not text:
        return Roles(
            image=roles.image, ignored=roles.ignored + roles.numeric + roles.categorical + roles.text
        )
    if roles.text:
        return Roles(text=roles.text, ignored=roles.ignored + roles.numeric + roles.categorical + roles.image)
    if not (roles.numeric or roles.categorical):
        raise DataError(f"{table.path} has no column to learn from; its columns are {listed(table.header)}")
    return roles


def holds_images(table: Table, column: int) -> bool:
    cells = table.sample(column)
    return bool(len(cells)) and cells.str.lower().str.endswith(SUFFIXES).mean() > 0.5


def _guess(table: Table, column: int) -> str:
    cells = table.sample(column)
    if holds_images(table, column):
        return "image"
    if not len(cells) or re.fullmatch(ID_NAME, table.header[column]):
        return "ignored"
    distinct = cells.nunique() / len(cells)
    # A few stray words among numbers are a fault, which reading the column then names.
    if table.numeric_share(column) > 0.5:
        counts_up = len(table) >= ENOUGH_ROWS and distinct == 1 and table.numeric_share(column) == 1
        return "ignored" if counts_up and (np.diff(table.numbers(column)) == 1).all() else "numeric"
    if distinct > 0.3 and cells.str.count(r"\S+").mean() >= TEXT_WORDS:
        return "text"
    return "ignored" if distinct > 0.95 and len(cells) >= ENOUGH_ROWS else "categorical"
