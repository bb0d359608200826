"""Delimited text as people save it: this finds the delimiter, the header and the decimal mark."""

import csv
import io
import math
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from shiftlab.datamodules.rows import DataError

DELIMITERS = ",;\t|"
HEADER_SEARCH_LINES = 20


@dataclass(frozen=True)
class Table:
    path: Path
    header: list[str]
    rows: list[list[str]]
    lines: list[int]
    """Each row's line in the file."""

    def column(self, name: str) -> int | None:
        """An exact match if there is one; else whatever the case."""
        for same in (_trimmed, _folded):
            matches = [index for index, heading in enumerate(self.header) if same(heading) == same(name)]
            if len(matches) > 1:
                raise DataError(f"{self.path} has {len(matches)} columns named '{name}'")
            if matches:
                return matches[0]
        return None

    def numbers(self, columns: Sequence[int]) -> np.ndarray:
        """Finite values, written with decimal points or with decimal commas throughout."""
        cells = [[row[column] for column in columns] for row in self.rows]
        commas = not any("." in cell for row in cells for cell in row)
        values = np.empty((len(cells), len(columns)))
        for index, row in enumerate(cells):
            values[index] = [_number(cell.replace(",", ".") if commas else cell) for cell in row]
        if len(bad := np.argwhere(~np.isfinite(values))):
            row_index, position = bad[0]
            raise DataError(
                f"{self.path}, line {self.lines[row_index]}, column '{self.header[columns[position]]}': "
                f"'{cells[row_index][position]}' is not a finite number"
            )
        return values


def read_table(path: Path, expected: Sequence[str]) -> Table:
    """The header is the early line that holds most of the expected names; a title may stand above it."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        wanted = {_folded(name) for name in expected}
        candidates = [
            ((len(wanted & {_folded(cell) for cell in cells}), len(cells), -index), delimiter, index)
            for delimiter in DELIMITERS
            for index, (_, cells) in enumerate(islice(_records(text, delimiter), HEADER_SEARCH_LINES))
        ]
        if not candidates:
            raise DataError(f"{path} is empty")
        _, delimiter, start = max(candidates)
        (_, header), *records = islice(_records(text, delimiter), start, None)
    except UnicodeDecodeError as error:
        raise DataError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8'") from error
    except csv.Error as error:
        raise DataError(f"{path} is not a table of text: {error}") from error
    for line, cells in records:
        if any(cell.strip() for cell in cells[len(header) :]) or any(map(str.strip, header[len(cells) :])):
            raise DataError(f"{path}, line {line}: {len(cells)} values stand under {len(header)} headings")
    rows = [cells + [""] * (len(header) - len(cells)) for _, cells in records]
    return Table(path, [_trimmed(name) for name in header], rows, [line for line, _ in records])


def _records(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    return ((reader.line_num, cells) for cells in reader if any(cell.strip() for cell in cells))


def _number(text: str) -> float:
    try:
        return float(text.replace("−", "-"))
    except ValueError:
        return math.nan


def _trimmed(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip())


def _folded(name: str) -> str:
    return _trimmed(name).casefold()
