"""Rows that sum up other rows, as spreadsheets have them. A name alone makes no row a total."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pyarrow as pa

from shiftlab.data.cells.numbers import numbers, numeric_share
from shiftlab.data.errors import InputError
from shiftlab.data.table import Table, is_missing, matches

SUM = r"(grand |sub-? ?)?total(s|e)?|sum|(gesamt|zwischen)?summe|gesamt|insgesamt|totaal"
SUM += "|итого|合计|合計|总计|总和"
SUM_NAME = rf"(?i)({SUM})([ :(].{{0,30}})?|.{{1,30}} ({SUM}):?"
MEAN_NAME, COUNT_NAME = r"(?i)(average|avg|mean|mittelwert|durchschnitt|moyenne):?", r"(?i)count:?"
NAMING_COLUMNS, LAST_ROWS, FEWEST_SUMMED, CHECKED_COLUMNS = 4, 3, 8, 12
SMALLEST_SUM = 10


def without_totals(table: Table, is_last: bool) -> Table:
    """`is_last` says that the file ends with this piece of the table."""
    naming = [table.cells(column) for column in range(min(NAMING_COLUMNS, len(table.header)))]
    sums, means, counts = (
        np.any([matches(cells, name) for cells in naming], 0) for name in (SUM_NAME, MEAN_NAME, COUNT_NAME)
    )
    closing = is_last & (np.arange(len(table)) >= len(table) - LAST_ROWS)
    # Higher up in the column, `average` is a category.
    means, counts = (each & ~(each & ~closing).any() for each in (means, counts))
    named = sums | means | counts
    suspects = named.copy()
    suspects[-1] |= is_last and len(table) > FEWEST_SUMMED and not _words_in(table, -1)
    if not 0 < suspects.sum() <= len(table) / 2:
        return table
    rows, fitting, filled = np.flatnonzero(suspects), [], []
    for values in _numeric_columns(table, suspects):
        own, parts = values[rows], np.where(suspects, np.nan, values)
        is_sum, outgrows = _sums(own, np.nan_to_num(parts), rows)
        is_mean, is_count = _is_rounded(own, float(np.nanmean(parts))), own == (~np.isnan(parts)).sum()
        # The last total may be out of date, or reach back beyond this piece. It may average some columns.
        like_a_total = is_sum | (named & closing)[rows] & (outgrows | is_mean)
        fitting.append(np.where(means[rows], is_mean, np.where(counts[rows], is_count, like_a_total)))
        filled.append(~np.isnan(own))
    fits, cells = (np.sum(each, 0) if each else np.zeros(len(rows)) for each in (fitting, filled))
    is_bare = np.array([_words_in(table, row) for row in rows.tolist()]) <= named[rows]
    # A row that also has a class or a category must add up throughout.
    throughout = (fits == cells) & (fits >= np.where(is_bare, 1, 2))
    mostly = is_bare & (fits >= np.maximum(2, cells / 2))
    tallies = (named & closing)[rows] & [
        _only_counts(table, row, len(table) - len(rows)) for row in rows.tolist()
    ]
    return table.without(rows[throughout | mostly | tallies], "a row of totals")


def _only_counts(table: Table, row: int, count: int) -> bool:
    """Beside its name stands only the number of rows, as under a table of texts."""
    cells = [text for each in table.columns if (text := str(each[row].as_py() or "").strip())]
    return set(cells[1:]) == {str(count)}


def _words_in(table: Table, row: int) -> int:
    cells = pa.array([str(each[int(row)].as_py() or "").strip() for each in table.columns])
    return int((matches(cells, r"\D*\pL\D*") & ~np.asarray(is_missing(cells), bool)).sum())


def _numeric_columns(table: Table, suspects: np.ndarray) -> Iterator[np.ndarray]:
    scratch = table.scratch()
    for column in range(min(CHECKED_COLUMNS, len(table.header))):
        with suppress(InputError):
            if len(scratch.sample(column)) and numeric_share(scratch, column) > 0.5:
                values = numbers(scratch, column)
                if not np.isnan(values[~suspects]).all():
                    yield values


def _sums(own: np.ndarray, parts: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whether each is the sum of all the rows above, or of those since the last; and whether it is more."""
    above = parts.cumsum()[rows]
    # A sum outgrows its parts, which a chance match does not.
    largest = np.maximum.reduceat(np.abs(parts[: rows[-1] + 1]), np.append(0, rows[:-1]))
    large = np.abs(own) > np.maximum(largest, SMALLEST_SUM)
    is_close = [np.isclose(own, total, rtol=1e-3) for total in (above, np.diff(above, prepend=0))]
    is_exact = np.isclose(own, above, rtol=1e-9) & (own != 0) & (rows > 2)
    return is_exact | large & np.any(is_close, 0), large & (np.abs(own) > np.abs(parts).cumsum()[rows])


def _is_rounded(shown: np.ndarray, value: float) -> np.ndarray:
    return np.any([np.isclose(shown, round(value, digits), rtol=1e-6) for digits in range(7)], 0)
