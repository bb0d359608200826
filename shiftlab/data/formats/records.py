"""From a file's lines or rows to a table. This finds the header, and accounts for every row."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from shiftlab.data.errors import InputError
from shiftlab.data.rows import piece_rows
from shiftlab.data.table import LONGEST_HEADING, Table, checked_header, folded, listed

HEADER_SEARCH_LINES = 20
CHUNK_CELLS = 500_000
BLANK = " \t\r\n\xa0-"
"""A rule of dashes under the header is empty too."""
Record = tuple[int, list[str]]
"""The line on which it starts, and its cells."""


def find_header(records: Sequence[Record], wanted: set[str]) -> tuple[tuple[int, ...], int]:
    """How good the best candidate is, and its position. It holds most of the wanted names."""
    candidates = []
    filled = ((index, cells) for index, (_, cells) in enumerate(records) if not is_empty(cells))
    for index, cells in islice(filled, HEADER_SEARCH_LINES):
        names = [folded(cell[:LONGEST_HEADING]) for cell in cells if cell.strip()]
        wordy = not any(map(_is_number, names))
        quality = (len(wanted & set(names)), len(names) > 1, wordy, len(names) > len(cells) / 2)
        candidates.append((quality, len(names), -index))
    if not candidates:
        return (-1,), 0
    # Among equals the first wins, unless it is much narrower, as a title with a comma in it is.
    quality, widest, _ = max(candidates)
    width, position = next(
        (width, -index) for fit, width, index in candidates if fit == quality and width >= widest - 1
    )
    return (*quality, width), position


def require_header(path: Path, records: Sequence[Record], position: int, wanted: set[str]) -> None:
    """A line that looks like the rows around it is no header, nor is one with rows above it."""
    if position >= len(records):
        return
    number, cells = records[position]
    rows = [each for _, each in records if len(each) == len(cells) and each is not cells]
    names = {folded(cell) for cell in cells} - {""}
    repeats = any(cell.strip() and cell == row[index] for row in rows for index, cell in enumerate(cells))
    measured = any(_is_number(name) and not re.fullmatch(r"(19|20)\d\d|\d", name) for name in names)
    above = [each for _, each in records[:position] if len(each) == len(cells) > 1 and all(each)]
    if (not wanted & names and (repeats or measured)) or sum(
        any(map(_is_number, each)) for each in above
    ) > 2:
        raise InputError(
            f"{path} seems to have no header: line {number} holds values ({listed(cells, 4)}). "
            "Add a first line with the columns' names"
        )


def tabulate(
    path: Path, records: Iterator[Record], pad: bool = False, done: int = 0, **traits: Any
) -> Iterator[Table]:
    """The first record is the header. With `pad`, short rows end in empty cells. `done` rows came before."""
    first = next(records, None)
    if first is None:
        return
    header, empty = checked_header(path, first[1]), list[int]()
    unit, width = traits.get("unit", "line"), len(header)

    def filled() -> Iterator[tuple[int, int, list[str]]]:
        waiting = []  # empty rows at the end of a file are not worth a word
        for position, (number, cells) in enumerate(records, done + 1):
            if is_empty(cells):
                waiting.append(number)
                continue
            if waiting:
                empty.extend(waiting)
                waiting = []
            if len(cells) != width:
                if any(map(str.strip, cells[width:])) or (not pad and any(header[len(cells) :])):
                    raise InputError(
                        f"{path}, {unit} {number}: {len(cells)} values stand under {width} headings"
                    )
                cells = (cells + [""] * width)[:width]
            yield position, number, cells

    rows = filled()
    while chunk := list(islice(rows, piece_rows(CHUNK_CELLS, width))):
        positions, lines, cells = zip(*chunk, strict=True)
        columns = [pa.chunked_array([each], pa.string()) for each in zip(*cells, strict=True)]
        table = Table(path, header, columns, np.array(lines), np.array(positions), **traits)
        if empty:
            table.notes.append(
                f"{path}: an empty row is left out ({unit} {listed(list(map(str, empty)), 5)})."
            )
            empty.clear()
        yield table


def is_empty(cells: list[str]) -> bool:
    return not any(cell.strip(BLANK) for cell in cells)


def _is_number(cell: str) -> bool:
    return re.fullmatch(r"[\d.,+-]+", cell.strip()) is not None
