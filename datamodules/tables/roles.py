"""What each column of a user's table is."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow.compute as pc

from shiftlab.datamodules.errors import InputError, setting
from shiftlab.datamodules.tables.categories import categories, positions
from shiftlab.datamodules.tables.dates import SERIAL, holds_counted_dates, holds_dates
from shiftlab.datamodules.tables.durations import are_no_times_of_day, holds_durations
from shiftlab.datamodules.tables.numbers import LIMIT, numbers, numeric_share
from shiftlab.datamodules.tables.pictures import holds_images, names_images
from shiftlab.datamodules.tables.reading import Reading
from shiftlab.datamodules.tables.table import Table, listed, matches
from shiftlab.datamodules.tables.ticks import tick_separators
from shiftlab.datamodules.tables.vectors import holds_vectors
from shiftlab.datamodules.tables.words import word_count, words

LABEL_NAMES = ("label", "class", "target", "y")
ID_NAME = r"(?i:(.*[\W_])?(id|uuid)|index|row|unnamed: \d+|__index_level_\d+__|)|.*[a-z]I[Dd]"
GROUP_NAME = r"(?i).*id"
SERIAL_NAME = r"(?i)(.*[\W_])?(no|nr|number|num|key|code|serial|ref)\.?|#"
TEXT_NAME = (
    r"(?i)(.*[\W_])?(text|message|review|comment|sentence|tweet|title|body|description|query|utterance)s?"
)
IMAGE_NAME = r"(?i).*(image|img|photo|picture|file|path).*"
TEXT_WORDS = 4
ENOUGH_ROWS, MOST_CODES = 20, 30
ROWS_A_GROUP = 3
IDENTIFIER, EMPTY, CONSTANT, ASKED = "an identifier", "empty", "always the same", "as asked"
NESTED = "read as its fields"


@dataclass
class Roles:
    numeric: list[str] = field(default_factory=list)
    categorical: list[str] = field(default_factory=list)
    date: list[str] = field(default_factory=list)
    ticks: list[str] = field(default_factory=list)
    text: list[str] = field(default_factory=list)
    image: list[str] = field(default_factory=list)
    vector: list[str] = field(default_factory=list)
    ignored: dict[str, str] = field(default_factory=dict)
    """Each with the reason."""

    @property
    def plain(self) -> list[str]:
        return self.numeric + self.categorical + self.date + self.ticks

    @property
    def inputs(self) -> list[str]:
        return self.plain + self.text + self.image + self.vector

    def without(self, reasons: dict[str, str]) -> "Roles":
        lists: dict[str, Any] = {
            role: [name for name in names if name not in reasons] for role, names in vars(self).items()
        }
        lists["ignored"] = self.ignored | reasons
        return Roles(**lists)


def label_column(table: Table, label: str | None) -> int | None:
    if label is not None:
        return table.column(label)
    found = [column for name in LABEL_NAMES if (column := table.column(name)) is not None]
    if len(found) > 1:
        names = listed([table.header[column] for column in found])
        raise InputError(
            f"{table.path} has several columns that could be the label ({names}); set {setting('label')}"
        )
    return found[0] if found else None


def find_roles(table: Table, label: int | None, told: Reading, others: Sequence[Table] = ()) -> Roles:
    """Sorted by name, so that the order of the columns does not matter. `others` have the same columns."""
    chosen = {"text": told.text, "categorical": told.categorical, ASKED: told.ignore}
    given = dict.fromkeys(table.categorical, "categorical")
    given |= {table.require(name): role for role, names in chosen.items() for name in names}
    given |= {
        column: ASKED
        for column, name in enumerate(table.header)
        for parent in table.nested
        if given.get(parent) == ASKED and name.startswith(f"{table.header[parent]}.")
    }
    kept = set(map(table.require, told.keep))
    order = sorted(
        set(range(len(table.header))) - {label}, key=lambda column: (table.header[column].casefold(), column)
    )
    table.require_short_cells(column for column in range(len(table.header)) if given.get(column) != ASKED)
    found = {column: given.get(column) or _guess(table, column, column in kept, others) for column in order}
    roles, has_rich = Roles(), bool({"text", "image", "vector"} & set(found.values()))
    for column, role in found.items():
        is_plain = role in ("numeric", "categorical") and column not in given and column not in kept
        if is_plain and has_rich and len(pc.unique(table.cells(column))) == 1:
            role = CONSTANT
        if role in vars(roles):
            getattr(roles, role).append(table.header[column])
        else:
            roles.ignored[table.header[column]] = role
    if len(roles.image) > 1:
        raise InputError(
            f"{table.path} has several columns of images ({listed(roles.image)}); set {setting('ignore')}"
        )
    return require_inputs(roles, table)


def require_inputs(roles: Roles, table: Table) -> Roles:
    if not roles.inputs:
        raise InputError(f"{table.path} has no column to learn from; {_why_none(table, roles)}")
    return roles


def _guess(table: Table, column: int, is_kept: bool, others: Sequence[Table]) -> str:
    name, cells = table.header[column], table.sample(column)
    if column in table.nested:
        return NESTED
    if holds_images(table, column):
        return "image"
    if not len(cells):
        return EMPTY
    share = numeric_share(table, column)
    if share <= 0.5 and holds_vectors(table, column):
        return "vector"
    kinds = len(pc.unique(cells))
    all_differ = kinds > 0.95 * len(cells) and len(cells) >= ENOUGH_ROWS
    if re.fullmatch(IMAGE_NAME, name) and names_images(table, column):
        return "image"
    elsewhere = [(each, own) for each in others if name and (own := each.column(name)) is not None]
    if re.fullmatch(ID_NAME, name) and _names_groups(table, column, elsewhere):
        return "categorical"
    if re.fullmatch(ID_NAME, name) and not is_kept:
        return IDENTIFIER
    if share < 1 and _is_duration([(table, column), *elsewhere]):
        return "numeric"
    if (share < 1 or len(cells[0].as_py()) == len("20240131")) and holds_dates(table, column):
        return "date"
    if not re.fullmatch(SERIAL_NAME, name) and holds_counted_dates(table, column):
        return "date"
    if re.fullmatch(SERIAL, cells[0].as_py()) and any(
        len(each.sample(own)) and holds_dates(each, own) for each, own in elsewhere
    ):
        return "date"  # they lost their format in this file alone
    if share < 0.9 and not re.fullmatch(TEXT_NAME, name) and tick_separators(table, column):
        return "ticks"
    if share > 0.5:
        role = _among_numbers(table, column, share, kinds)
        return "numeric" if role == IDENTIFIER and is_kept else role
    if _is_text(name, cells.to_pylist(), kinds):
        return "text"
    return IDENTIFIER if all_differ and not is_kept else "categorical"


def _names_groups(table: Table, column: int, elsewhere: list[tuple[Table, int]]) -> bool:
    """A `store_id` comes again and again, in the other files too."""
    if not re.fullmatch(GROUP_NAME, table.header[column]):
        return False
    known = list(set(categories(table, column)[1]))
    if not 1 < len(known) <= len(table) / ROWS_A_GROUP:
        return False
    found = (categories(other, own) for other, own in elsewhere)
    return bool(elsewhere) and all((positions(keys, known) >= 0)[rows].mean() >= 0.25 for rows, keys in found)


def _is_duration(columns: list[tuple[Table, int]]) -> bool:
    """Any of the files may be the one to show that 12:30 is no time of day."""
    return holds_durations(*columns[0]) and any(
        holds_durations(*each) and are_no_times_of_day(*each) for each in columns
    )


def _among_numbers(table: Table, column: int, share: float, kinds: int) -> str:
    cells = table.sample(column)
    few_codes = kinds <= min(MOST_CODES, len(cells) / 3)
    # One or two stray words among numbers are a fault, which reading the column then names.
    if share < 1:
        return "categorical" if few_codes and (1 - share) * len(cells) >= 2.5 else "numeric"
    # `<=50K` and `>50K` are two bands, where `<0.1` beside measured values is a limit.
    if few_codes and kinds - 2 <= (limits := matches(pc.unique(cells), f"{LIMIT}.*").sum()) and limits:
        return "categorical"
    try:
        values = numbers(table, column)
    except InputError as error:
        return "categorical" if few_codes and "another unit" in str(error) else "numeric"
    if kinds == len(cells) >= ENOUGH_ROWS and (values % 1 == 0).all():
        counts_up = (np.diff(values) >= 1).all() and np.median(np.diff(values)) == 1
        if counts_up or re.fullmatch(SERIAL_NAME, table.header[column]):
            return IDENTIFIER
    return "numeric"


def _is_text(name: str, cells: list[str], kinds: int) -> bool:
    length, varied = np.mean([word_count(cell) for cell in cells]), kinds > 0.3 * len(cells) or kinds > 300
    if varied and length >= TEXT_WORDS:
        return True
    if kinds < ENOUGH_ROWS / 2 or length < 1.5:
        return False
    # Short texts are made of words that come again in other texts, and names or addresses much less so.
    uses = Counter(word for cell in set(cells) for word in set(words(cell.lower())))
    recurring = sum(count for count in uses.values() if count > 1) / max(1, uses.total())
    return bool(re.fullmatch(TEXT_NAME, name) or (varied and length >= 2.5 and recurring > 0.6))


def _why_none(table: Table, roles: Roles) -> str:
    for name in roles.ignored:
        if re.fullmatch(IMAGE_NAME, name) and len(cells := table.sample(table.require(name))):
            return (
                f"the names in '{name}', such as '{cells[0]}', match no file. "
                f"Give each image's path from the folder {table.path.parent}"
            )
    reasons = [f"{name} ({roles.ignored.get(name, 'the label')})" for name in table.header]
    return f"its columns are {listed(reasons)}. To learn from one all the same, name it in {setting('keep')}"
