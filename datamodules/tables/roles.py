"""What each column of a user's table is."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow.compute as pc

from shiftlab.datamodules.labels import class_key, go_together
from shiftlab.datamodules.rows import DataError
from shiftlab.datamodules.tables.categories import categories
from shiftlab.datamodules.tables.dates import holds_dates, holds_serial_dates
from shiftlab.datamodules.tables.numbers import numbers, numeric_share
from shiftlab.datamodules.tables.pictures import holds_images, names_images
from shiftlab.datamodules.tables.table import Table, folded, listed
from shiftlab.datamodules.tables.vectors import holds_vectors
from shiftlab.datamodules.words import word_count, words

LABEL_NAMES = ("label", "class", "target", "y")
ID_NAME = r"(?i:(.*[\W_])?(id|uuid)|index|row|unnamed: \d+|__index_level_\d+__|)|.*[a-z]I[Dd]"
SERIAL_NAME = r"(?i)(.*[\W_])?(no|nr|number|num|key|code|serial|ref)\.?|#"
TEXT_NAME = (
    r"(?i)(.*[\W_])?(text|message|review|comment|sentence|tweet|title|body|description|query|utterance)s?"
)
IMAGE_NAME = r"(?i).*(image|img|photo|picture|file|path).*"
TEXT_WORDS = 4
ENOUGH_ROWS, MOST_CODES = 20, 30
IDENTIFIER, EMPTY, CONSTANT, ASKED, COPY = (
    "an identifier",
    "empty",
    "always the same",
    "as asked",
    "a copy of the label",
)


@dataclass
class Roles:
    numeric: list[str] = field(default_factory=list)
    categorical: list[str] = field(default_factory=list)
    date: list[str] = field(default_factory=list)
    text: list[str] = field(default_factory=list)
    image: list[str] = field(default_factory=list)
    vector: list[str] = field(default_factory=list)
    ignored: dict[str, str] = field(default_factory=dict)
    """Each with the reason."""
    telling: list[str] = field(default_factory=list)
    """Columns that are kept, though their values go one to one with the labels."""

    @property
    def plain(self) -> list[str]:
        return self.numeric + self.categorical + self.date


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
    table: Table,
    label: int | None,
    text: Sequence[str],
    categorical: Sequence[str],
    ignore: Sequence[str],
    labels_are_open: bool,
) -> Roles:
    """Sorted by name, so that the order of the columns does not matter."""
    chosen = {"text": text, "categorical": categorical, ASKED: ignore}
    told = {table.require(name): role for role, names in chosen.items() for name in names}
    order = sorted(
        set(range(len(table.header))) - {label}, key=lambda column: (table.header[column].casefold(), column)
    )
    found = {column: told.get(column) or _guess(table, column) for column in order}
    roles, has_rich = Roles(), bool({"text", "image", "vector"} & set(found.values()))
    for column, role in found.items():
        name, is_plain = table.header[column], role in ("numeric", "categorical") and column not in told
        if is_plain and has_rich and len(pc.unique(table.columns[column])) == 1:
            role = CONSTANT
        elif (
            is_plain
            and labels_are_open
            and label is not None
            and len(found) > 1
            and _is_twin(table, column, label)
        ):
            role = COPY if _is_named_as_label(table, column, label) else role
            roles.telling += [name] * (role != COPY)
        if role in vars(roles):
            getattr(roles, role).append(name)
        else:
            roles.ignored[name] = role
    if len(roles.image) > 1:
        raise DataError(
            f"{table.path} has several columns of images ({listed(roles.image)}); set scenario.ignore"
        )
    if not (roles.plain or roles.text or roles.image or roles.vector):
        raise DataError(f"{table.path} has no column to learn from; {_why_none(table, roles)}")
    return roles


def _guess(table: Table, column: int) -> str:
    name, cells = table.header[column], table.sample(column)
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
    if re.fullmatch(ID_NAME, name):
        return IDENTIFIER
    if (share < 1 or len(cells[0].as_py()) == len("20240131")) and holds_dates(table, column):
        return "date"
    if holds_serial_dates(table, column):
        return "date"
    if share > 0.5:
        return _among_numbers(table, column, share, kinds)
    if _is_text(name, cells.to_pylist(), kinds):
        return "text"
    return IDENTIFIER if all_differ else "categorical"


def _among_numbers(table: Table, column: int, share: float, kinds: int) -> str:
    count = len(table.sample(column))
    few_codes = kinds <= min(MOST_CODES, count / 3)
    # One or two stray words among numbers are a fault, which reading the column then names.
    if share < 1:
        return "categorical" if few_codes and (1 - share) * count >= 2.5 else "numeric"
    try:
        values = numbers(table, column)
    except DataError as error:
        return "categorical" if few_codes and "another unit" in str(error) else "numeric"
    if kinds == count >= ENOUGH_ROWS and (values % 1 == 0).all():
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


def _is_twin(table: Table, column: int, label: int) -> bool:
    labels, names = categories(table, label)
    # The sample spares a long column of measurements from being coded.
    few = len(pc.unique(table.sample(column))) <= 2 * len(names)
    return few and go_together(categories(table, column)[0], labels)


def _is_named_as_label(table: Table, column: int, label: int) -> bool:
    """Its heading has a word for the label in it, or its values are the label's own names."""
    heading = set(re.split(r"[\W_]+", folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", table.header[column]))))
    own = set(re.split(r"[\W_]+", folded(table.header[label]))) - {"name", "code", "is", ""}
    values = [set(categories(table, each)[1]) for each in (column, label)]
    same_names = values[0] == values[1] and not all(class_key(each).isdigit() for each in values[0])
    return same_names or bool(heading & {*own, *LABEL_NAMES, "outcome", "truth", "category", "encoded"})


def _why_none(table: Table, roles: Roles) -> str:
    for name in roles.ignored:
        if re.fullmatch(IMAGE_NAME, name) and len(cells := table.sample(table.require(name))):
            return (
                f"the names in '{name}', such as '{cells[0]}', match no file. "
                f"Give each image's path from the folder {table.path.parent}"
            )
    reasons = [f"{name} ({roles.ignored.get(name, 'the label')})" for name in table.header]
    return f"its columns are {listed(reasons)}"
