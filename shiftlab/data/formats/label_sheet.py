"""to_label.csv, as it comes back from a spreadsheet."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher, get_close_matches
from pathlib import Path
from statistics import mode
from typing import NamedTuple

import numpy as np

from shiftlab.data.cells.numbers import numbers
from shiftlab.data.errors import InputError
from shiftlab.data.formats.tables import read_table
from shiftlab.data.labels import class_key, spelling_key
from shiftlab.data.quantity import as_text
from shiftlab.data.raw import Origin
from shiftlab.data.reading import Reading
from shiftlab.data.rows import UNLABELED
from shiftlab.data.table import MISSING, Table, folded, listed
from shiftlab.data.target import Target

ROW, PURPOSE, VERSION, STANDS_FOR = "row", "purpose", "target_version", "stands_for"
CHECK, TEACH = "check", "teach"
ALIKE, SLIPPED_LETTERS, FEWEST_TO_TEACH = 0.8, 3, 5
HEDGES = ("maybe", "unsure", "not sure", "unclear", "don't know", "dont know", "skip", "both")


class Entry(NamedTuple):
    """One label, as it was typed."""

    label: str
    is_check: bool
    place: str
    weight: float = 1.0
    """Below 1 for a row that had more than its share of the chance to be drawn."""

    def agrees_with(self, other: "Entry", known: Sequence[str]) -> bool:
        classes = {_class(each.label, known) for each in (self, other)}
        if None in classes and spelling_key(self.label) != spelling_key(other.label):
            return False
        return len(classes) == 1 and self.is_check == other.is_check


@dataclass(frozen=True)
class Sheet:
    """The rows that were given a label, in the target's order."""

    positions: np.ndarray
    labels: np.ndarray
    checks: np.ndarray
    """Whether each was drawn at random. Those are never trained on."""
    weights: np.ndarray

    def identity(self, target: Target) -> list[np.ndarray]:
        own = [
            self.positions,
            self.labels if target.has_classes else np.take(target.values, self.labels),
            self.checks,
        ]
        return own if (self.weights == 1).all() else [*own, self.weights]

    def validating(self, new: Sequence[int]) -> np.ndarray:
        """The checks, unless a `new` class needs some. All then teach, as the rest are no fair sample."""
        counts = (
            (self.labels[~self.checks] == each).sum()
            for each in np.intersect1d(new, self.labels[self.checks])
        )
        return self.checks & all(count >= FEWEST_TO_TEACH for count in counts)

    @classmethod
    def of(cls, entries: Mapping[int, Entry], target: Target) -> "Sheet":
        positions, labels = sorted(entries), []
        for entry in map(entries.__getitem__, positions):
            label = (
                _class(entry.label, target.names)
                if target.has_classes
                else target.encode([float(entry.label)])[0]
            )
            if label is None:
                raise _not_a_class(entry, target.names, "")
            labels.append(label)
        checks = [entries[position].is_check for position in positions]
        weights = np.array([entries[position].weight for position in positions], float)
        return cls(np.array(positions, int), np.array(labels, int), np.array(checks, bool), weights)


def label_heading(label_name: str | None) -> str:
    return (
        "label"
        if label_name is None or folded(label_name) in (ROW, PURPOSE, VERSION, STANDS_FOR)
        else label_name
    )


def target_version(checksum: str) -> str:
    """It starts with a letter, or a spreadsheet might take it for a number."""
    return f"v{checksum[:6]}"


@dataclass(frozen=True)
class SheetReader:
    """For one target, whose rows have the `row_names`. The source or the model has the `known` classes.

    A quantity has none, and its numbers have the `decimal` mark.
    """

    label_name: str | None
    known: Sequence[str]
    row_names: np.ndarray
    version: str
    decimal: str = "auto"

    def entries(self, path: Origin) -> dict[int, Entry]:
        """By the rows' positions in the target. Without a `purpose`, a row teaches."""
        table = read_cells(path, self.label_name)
        heading = label_heading(self.label_name)
        column = table.require("label" if table.column(heading) is None else heading)
        if not len(filled := self._filled(table, column)):
            raise InputError(f"{path} has no label yet; fill in some of its column '{table.header[column]}'")
        if set(_cells(table, VERSION)[filled]) - {"", self.version}:
            raise InputError(
                f"{path} was written for another target, or the target has changed since, so its rows may be "
                f"other ones. If no row has moved, delete the column '{VERSION}'"
            )
        found: dict[int, Entry] = {}
        for position, entry in self._entries(table.take(filled), column):
            if not found.setdefault(position, entry).agrees_with(entry, self.known):
                raise InputError(
                    f"{entry.place}: row '{self.row_names[position]}' stands twice, with different entries"
                )
        return found

    def logged_entries(self, path: Origin) -> dict[int, Entry]:
        """Of a log of earlier rounds, which may be for other targets too. A row's last line counts."""
        table = read_cells(path, self.label_name)
        if (column := table.column(label_heading(self.label_name))) is None:
            return {}
        filled = replace(self, decimal="point")._filled(table, column)
        own = filled[np.isin(_cells(table, VERSION)[filled], ["", self.version])]
        return dict(replace(self, decimal="point")._entries(table.take(own), column))

    def _filled(self, table: Table, column: int) -> np.ndarray:
        if not self.known:
            return np.flatnonzero(~np.isnan(self._numbers(table, column)))
        return np.flatnonzero([_class(cell, self.known) != UNLABELED for cell in table.text(column)])

    def _numbers(self, table: Table, column: int) -> np.ndarray:
        return numbers(replace(table, reading=Reading(decimal=self.decimal)), column)

    def _entries(self, table: Table, column: int) -> Iterator[tuple[int, Entry]]:
        positions = {str(name): position for position, name in enumerate(self.row_names.tolist())}
        if self.row_names.dtype.kind not in "iu":  # a private file numbers the images
            positions = {str(position + 1): position for position in range(len(self.row_names))} | positions
        labels = table.text(column) if self.known else map(as_text, self._numbers(table, column))
        cells = zip(table.text(table.require(ROW)), labels, _cells(table, PURPOSE), strict=True)
        weights = _weights(table)
        for row, (name, label, purpose) in enumerate(cells):
            spellings = (name, name.removeprefix("'"), class_key(name.replace(",", "")))
            position = next((positions[each] for each in spellings if each in positions), None)
            if position is None:
                raise InputError(f"{table.place(row)}: the target has no row '{name}'")
            if purpose not in ("", CHECK, TEACH):
                raise InputError(f"{table.place(row)}: the purpose '{purpose}' is not {CHECK} or {TEACH}")
            yield position, Entry(label, purpose == CHECK, table.place(row, column), weights[row])


def new_classes(entries: Sequence[Entry], known: Sequence[str]) -> list[str]:
    """The names that were typed beside the known ones, unless they look like slips or like other codes."""
    cells, rows = [entry.label for entry in entries], defaultdict[str, list[int]](list)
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
            ". To add several classes, label a known one too": len(rows) > 1 and set(classes) == {None},
        }
        if advice := [each for each, applies in faults.items() if applies]:
            raise _not_a_class(entries[own[0]], known, advice[0])
    return [mode(cells[row] for row in own) for own in rows.values()]


def _is_slip(typed: str, meant: str) -> bool:
    """Long names are alike even if they differ in a whole word."""
    shared = sum(block.size for block in SequenceMatcher(None, typed, meant).get_matching_blocks())
    return max(len(typed), len(meant)) - shared <= SLIPPED_LETTERS


def _not_a_class(entry: Entry, class_names: Sequence[str], advice: str) -> InputError:
    return InputError(
        f"{entry.place}: '{entry.label}' is not a class; "
        f"choose from {listed(list(class_names))}, or leave the cell empty{advice}"
    )


def read_cells(path: Origin, label_name: str | None) -> Table:
    if isinstance(path, Path) and not path.is_file():
        raise InputError(f"The file of labels {path} does not exist")
    try:
        return read_table(path, [ROW, label_heading(label_name), PURPOSE], Reading())
    except InputError as error:
        if isinstance(error.__cause__, UnicodeError):
            raise InputError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8' or as .xlsx") from error
        raise


def named_rows(path: Origin, label_name: str | None) -> list[int]:
    """The numbers in its column `row`."""
    cells = _cells(read_cells(path, label_name), ROW)
    names = (class_key(cell.removeprefix("'").replace(",", "")) for cell in cells)
    return [int(name) for name in names if name.isdecimal()]


def _cells(table: Table, name: str) -> np.ndarray:
    column = table.column(name)
    return np.full(len(table), "") if column is None else table.text(column).str.lower().to_numpy(object)


def _weights(table: Table) -> list[float]:
    if (column := table.column(STANDS_FOR)) is None:
        return [1.0] * len(table)
    weights = np.nan_to_num(numbers(table, column), nan=1)
    if len(bad := np.flatnonzero(weights <= 0)):
        raise InputError(f"{table.place(bad[0], column)} must be above 0; leave that column as it was")
    return weights.tolist()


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
