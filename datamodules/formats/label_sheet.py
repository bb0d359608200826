"""to_label.csv, as it comes back from a spreadsheet."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from shiftlab.datamodules.errors import InputError
from shiftlab.datamodules.formats.raw import Origin
from shiftlab.datamodules.formats.tables import read_table
from shiftlab.datamodules.rows import UNLABELED
from shiftlab.datamodules.tables.labels import class_key
from shiftlab.datamodules.tables.reading import Reading
from shiftlab.datamodules.tables.table import MISSING, Table, folded, listed

ROW, PURPOSE, VERSION = "row", "purpose", "target_version"
CHECK, TEACH = "check", "teach"


@dataclass(frozen=True)
class Sheet:
    """The rows that were given a label, in the target's order."""

    positions: np.ndarray
    labels: np.ndarray
    checks: np.ndarray
    """Whether each was drawn at random. Those are never trained on."""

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
    heading = label_heading(label_name)
    table = _read(path, heading)
    column = table.require("label" if table.column(heading) is None else heading)
    labels = np.array(
        [_class(cell, class_names, table.place(row, column)) for row, cell in enumerate(table.text(column))]
    )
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


def _are_places(names: np.ndarray, row_names: np.ndarray) -> bool:
    return all(name.isdigit() for name in names) and set(names).isdisjoint(row_names)


def _read(path: Origin, heading: str) -> Table:
    if isinstance(path, Path) and not path.is_file():
        raise InputError(f"The file of labels {path} does not exist")
    try:
        return read_table(path, [ROW, heading, PURPOSE], Reading())
    except InputError as error:
        if isinstance(error.__cause__, UnicodeError):
            raise InputError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8' or as .xlsx") from error
        raise


def _cells(table: Table, name: str) -> np.ndarray:
    column = table.column(name)
    return np.full(len(table), "") if column is None else table.text(column).str.lower().to_numpy(object)


def _class(cell: str, class_names: Sequence[str], place: str) -> int:
    """Typed by hand, so case does not count, and a spreadsheet may have made 7 of 007."""
    for key in (class_key, folded, lambda name: folded(name.removeprefix("'")).rstrip(".").zfill(20)):
        matches = [index for index, name in enumerate(class_names) if cell and key(name) == key(cell)]
        if len(matches) == 1:
            return matches[0]
    if folded(cell) in MISSING:
        return UNLABELED
    raise InputError(
        f"{place}: '{cell}' is not a class; choose from {listed(list(class_names))}, or leave the cell empty"
    )
