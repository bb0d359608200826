"""Rows that are headings: a survey's questions or the units under the header, and the header again."""

from collections import Counter

import numpy as np
import pyarrow.compute as pc

from shiftlab.data.cells.numbers import numeric_share
from shiftlab.data.table import LONGEST_HEADING, Table, folded, is_missing

MOST_FURTHER_HEADERS, CHECKED_COLUMNS, COMPARED_ROWS = 3, 30, 500
FEWEST_ROWS = 20
"""With fewer, a category that occurs once is nothing strange."""


def without_headings(table: Table, is_first: bool) -> Table:
    """`is_first` says that the file begins with this piece of the table."""
    table = table.without(_repeats_of_header(table), "a repeat of the header")
    count = 0
    while is_first and count < min(MOST_FURTHER_HEADERS, len(table) - 2) and _is_heading(table, count):
        count += 1
    return table.without(np.arange(count), "a further row of headings")


def _repeats_of_header(table: Table) -> np.ndarray:
    rows = np.arange(len(table))
    named = [column for column, name in enumerate(table.header) if name]
    for column in named:
        # Files that were joined end to end keep their byte-order marks.
        cells = pc.utf8_lower(pc.utf8_trim(table.columns[column].take(rows), '\ufeff" '))
        rows = rows[np.asarray(pc.equal(cells, table.header[column].lower()), bool)]
        if not len(rows):
            break
    return rows if named else rows[:0]


def _is_heading(table: Table, row: int) -> bool:
    """In every column of numbers or of a few categories, it holds words that no row of data has."""
    start = min(MOST_FURTHER_HEADERS, len(table) - 2)
    below = table.take(np.arange(start, min(len(table), COMPARED_ROWS))).scratch()
    own, strange, is_bare = table.take(np.array([row])).scratch(), [], True
    for column in range(min(CHECKED_COLUMNS, len(table.header))):
        cell, others = own.cells(column), below.sample(column)
        if is_missing(cell)[0].as_py() or not len(others):
            continue
        text = cell[0].as_py()
        if len(text) > LONGEST_HEADING:
            return False
        if numeric_share(below, column) == 1:
            if numeric_share(own, column) or text.startswith("#") or text[0].isdigit():
                return False
            strange.append(1.0)
            continue
        is_bare, counts = False, Counter(map(folded, others.to_pylist()))
        if folded(text) in counts:
            return False
        if len(others) >= FEWEST_ROWS and min(counts.values()) > 1:
            strange.append(1.0 if text.endswith(("?", ":", "}")) else 0.5)
        elif text.endswith("?") and not any(each.endswith("?") for each in counts):
            strange.append(1.0)
    return sum(strange) >= (1 if is_bare else 1.5)
