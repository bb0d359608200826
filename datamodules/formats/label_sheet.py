"""to_label.csv, as it comes back from a spreadsheet."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher, get_close_matches
from pathlib import Path
from statistics import mode

import numpy as np

from shiftlab.datamodules.errors import InputError
from shiftlab.datamodules.formats.raw import Origin
from shiftlab.datamodules.formats.tables import read_table
from shiftlab.datamodules.rows import UNLABELED
from shiftlab.datamodules.tables.labels import class_key, spelling_key
from shiftlab.datamodules.tables.reading import Reading
from shiftlab.datamodules.tables.table import MISSING, Table, folded, listed

ROW, PURPOSE, VERSION = "row", "purpose", "target_version"
CHECK, TEACH = "check", "teach"
ALIKE, SLIPPED_LETTERS, FEWEST_TO_TEACH = 0.8, 3, 5
HEDGES = ("maybe", "unsure", "not sure", "unclear", "don't know", "dont know", "skip", "both")


@dataclass(frozen=True)
class Sheet:
    """The rows that were given a label, in the target's order."""

    positions: np.ndarray
    labels: np.ndarray
    checks: np.ndarray
    """Whether each was drawn at random. Those are never trained on."""

    def validating(self, new: Sequence[int]) -> np.ndarray:
        """The checks, unless a `new` class needs some. All then teach, as the rest are no fair sample."""
        counts = (
            (self.labels[~self.checks] == each).sum()
            for each in np.intersect1d(new, self.labels[self.checks])
        )
        return self.checks & all(count >= FEWEST_TO_TEACH for count in counts)

    @classmethod
    def empty(cls) -> "Sheet":
        return cls(np.zeros(0, int), np.zeros(0, int), np.zeros(0, bool))


def label_heading(label_name: str | None) -> str:
    return "label" if label_name is None or folded(label_name) in (ROW, PURPOSE, VERSION) else label_name


def target_version(checksum: str) -> str:
    """It starts with a letter, or a spreadsheet might take it for a number."""
    return f"v{checksum[:6]}"


def read_sheet(
    path: Origin, label_name: str | None, class_names: Sequence[str], row_names: np.ndarray, version: str
) -> Sheet:
    """`row_names` are the target's. Without a `purpose`, a row teaches."""
    table, column = _read(path, label_name)
    classes = [_class(cell, class_names) for cell in table.text(column)]
    if None in classes:
        raise _not_a_class(table, column, classes.index(None), class_names, "")
    labels = np.array(classes)
    filled = np.flatnonzero(labels != UNLABELED)
    if not len(filled):
        raise InputError(f"{path} has no label yet; fill in some of its column '{table.header[column]}'")
    if set(_cells(table, VERSION)[filled]) - {"", version}:
        raise InputError(
            f"{path} was written for another target, or the target has changed since, so its rows may be "
            f"other ones. If no row has moved, delete the column '{VERSION}'"
        )
    names, purposes = table.text(table.require(ROW)).to_numpy(object), _cells(table, PURPOSE)
    if row_names.dtype.kind not in "iu" and (
        table.column(VERSION) is not None or _are_places(names[filled], row_names)
    ):
        row_names = np.arange(1, len(row_names) + 1)  # a private file numbers the images
    numbered = row_names.dtype.kind in "iu"
    places = {str(name): position for position, name in enumerate(row_names.tolist())}
    given: dict[int, tuple[int, bool]] = {}
    for row in filled.tolist():
        name = class_key(names[row].replace(",", "")) if numbered else names[row]
        position = places.get(name, places.get(name.removeprefix("'")))
        if position is None:
            raise InputError(f"{table.place(row)}: the target has no row '{names[row]}'")
        if purposes[row] not in ("", CHECK, TEACH):
            raise InputError(f"{table.place(row)}: the purpose '{purposes[row]}' is not {CHECK} or {TEACH}")
        entry = (int(labels[row]), purposes[row] == CHECK)
        if given.setdefault(position, entry) != entry:
            raise InputError(f"{table.place(row)}: row '{names[row]}' stands twice, with different entries")
    positions = sorted(given)
    return Sheet(np.array(positions), *map(np.array, zip(*map(given.__getitem__, positions), strict=True)))


def new_classes(path: Origin, label_name: str | None, known: Sequence[str]) -> list[str]:
    """The names that were typed beside the known ones, unless they look like slips or like other codes."""
    table, column = _read(path, label_name)
    cells, rows = table.text(column).tolist(), defaultdict[str, list[int]](list)
    classes = [_class(cell, known) for cell in cells]
    for row in (row for row, each in enumerate(classes) if each is None):
        rows[spelling_key(cells[row])].append(row)
    keys = list(map(spelling_key, known))
    # Names such as class_a and class_b are all alike.
    are_alike = any(get_close_matches(key, keys[:at], cutoff=ALIKE) for at, key in enumerate(keys[:100]))
    for key, own in rows.items():
        others = [*keys, *(each for each in rows if len(rows[each]) > len(own))]
        faults = {
            "": key in HEDGES or key.isdigit() > any(map(str.isdigit, keys)),
            ". A new class needs a name that is less like the others'": not (are_alike or key.isdigit())
            and any(_is_slip(key, each) for each in get_close_matches(key, others, cutoff=ALIKE)),
            ". If it is a new class, label at least two rows with it": len(own) < 2,
            ". To add several classes, label a known one too": len(rows) > 1
            and set(classes) <= {None, UNLABELED},
        }
        if advice := [each for each, applies in faults.items() if applies]:
            raise _not_a_class(table, column, own[0], known, advice[0])
    return [mode(cells[row] for row in own) for own in rows.values()]


def _is_slip(typed: str, meant: str) -> bool:
    """Long names are alike even if they differ in a whole word."""
    shared = sum(block.size for block in SequenceMatcher(None, typed, meant).get_matching_blocks())
    return max(len(typed), len(meant)) - shared <= SLIPPED_LETTERS


def _not_a_class(table: Table, column: int, row: int, class_names: Sequence[str], advice: str) -> InputError:
    return InputError(
        f"{table.place(row, column)}: '{table.text(column).iloc[row]}' is not a class; "
        f"choose from {listed(list(class_names))}, or leave the cell empty{advice}"
    )


def _are_places(names: np.ndarray, row_names: np.ndarray) -> bool:
    return all(name.isdigit() for name in names) and set(names).isdisjoint(row_names)


def _read(path: Origin, label_name: str | None) -> tuple[Table, int]:
    """With the column of the labels."""
    heading = label_heading(label_name)
    if isinstance(path, Path) and not path.is_file():
        raise InputError(f"The file of labels {path} does not exist")
    try:
        table = read_table(path, [ROW, heading, PURPOSE], Reading())
    except InputError as error:
        if isinstance(error.__cause__, UnicodeError):
            raise InputError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8' or as .xlsx") from error
        raise
    return table, table.require("label" if table.column(heading) is None else heading)


def _cells(table: Table, name: str) -> np.ndarray:
    column = table.column(name)
    return np.full(len(table), "") if column is None else table.text(column).str.lower().to_numpy(object)


def _class(cell: str, class_names: Sequence[str]) -> int | None:
    """Typed by hand, so case does not count, and a spreadsheet may have made 7 of 007."""
    for key in (
        class_key,
        folded,
        lambda name: folded(name.removeprefix("'")).rstrip(".").zfill(20),
        spelling_key,
    ):
        matches = [index for index, name in enumerate(class_names) if cell and key(name) == key(cell)]
        if len(matches) == 1:
            return matches[0]
    return UNLABELED if folded(cell) in MISSING else None
