"""Rows that sum up other rows, as spreadsheets have them."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from shiftlab.datamodules.rows import DataError
from shiftlab.datamodules.tables.numbers import numbers, numeric_share
from shiftlab.datamodules.tables.table import Table, listed, matches

WORDS = r"(grand |sub-? ?)?total(s|e)?|sum|(gesamt|zwischen)?summe|gesamt|insgesamt|totaal"
WORDS += "|итого|合计|合計|总计|总和"
LAST_WORDS = rf"(?i)({WORDS}|average|avg|mean|count|mittelwert|durchschnitt|moyenne):?"
IN_A_NAME = rf"(?i)({WORDS})([ :(].{{0,30}})?|.{{1,30}} ({WORDS}):?"
NAMING_COLUMNS, LAST_ROWS, FEWEST_SUMMED, CHECKED_COLUMNS = 4, 3, 8, 12
SMALLEST_SUM = 10


def without_totals(table: Table, is_last: bool) -> Table:
    """`is_last` says that the file ends with this piece of the table."""
    named, closing = np.zeros(len(table), bool), np.zeros(len(table), bool)
    for column in range(min(NAMING_COLUMNS, len(table.header))):
        cells = table.cells(column)
        named |= matches(cells, IN_A_NAME)
        # Higher up in the column, `average` would be a category.
        if (
            is_last
            and not (found := matches(cells, LAST_WORDS))[:-LAST_ROWS].any()
            and len(table) > LAST_ROWS
        ):
            closing |= found
    rows = [row for row in np.flatnonzero(closing).tolist() if _words_in(table, row) == 1]
    if is_last and len(table) > FEWEST_SUMMED and not rows and not _words_in(table, -1):
        named[-1] = True
    if 0 < named.sum() <= len(table) / 3:
        rows += _sums(table, np.flatnonzero(named))
    if not rows:
        return table
    lines = listed([str(line) for line in table.lines[np.unique(rows)]], 5)
    table.notes.append(f"{table.path}: a row of totals is left out ({table.unit} {lines}).")
    return table.take(np.setdiff1d(np.arange(len(table)), rows))


def _words_in(table: Table, row: int) -> int:
    cells = (str(each[int(row)].as_py() or "") for each in table.columns)
    return sum(any(map(str.isalpha, cell)) and not any(map(str.isdigit, cell)) for cell in cells)


def _sums(table: Table, rows: np.ndarray) -> list[int]:
    """The rows in which a number is the sum of all the rows above, or of those since the last such row."""
    scratch, adds_up = (
        replace(table, columns=list(table.columns), notes=[], habits={}),
        np.zeros(len(rows), bool),
    )
    for column in range(min(CHECKED_COLUMNS, len(table.header))):
        with suppress(DataError):
            if numeric_share(scratch, column) > 0.5:
                values = np.nan_to_num(numbers(scratch, column))
                parts = np.where(np.isin(np.arange(len(table)), rows), 0, values)
                above = parts.cumsum()[rows]
                # A sum outgrows its parts, which a chance match does not.
                largest = np.maximum.reduceat(np.abs(parts[: rows[-1] + 1]), np.append(0, rows[:-1]))
                large = np.abs(values[rows]) > np.maximum(largest, SMALLEST_SUM)
                for total in (above, np.diff(above, prepend=0)):
                    adds_up |= large & np.isclose(values[rows], total, rtol=1e-3)
    return rows[adds_up].tolist()
