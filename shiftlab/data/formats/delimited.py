"""CSV and TSV files, and lists of images. This finds the delimiter, and stray quotation marks."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from shiftlab.data.cells.rich import IMAGE_SUFFIXES
from shiftlab.data.errors import InputError
from shiftlab.data.formats import records
from shiftlab.data.formats.records import (
    BLANK,
    HEADER_SEARCH_LINES,
    Record,
    find_header,
    require_header,
    tabulate,
)
from shiftlab.data.formats.text_files import text_lines
from shiftlab.data.rows import piece_rows
from shiftlab.data.table import Table, checked_header, folded

DELIMITERS = ",;\t|"
LISTED_IMAGE = re.compile(
    rf"\s*([^,;\t\"]+?(?:{'|'.join(map(re.escape, IMAGE_SUFFIXES))}))(?:[\s,;]+([^,;\t]*?))?\s*", re.I
)
SURE_DELIMITERS = 6
"""A text over several lines may by chance have a row's commas in each, but not this many."""


def read_delimited(path: Path, wanted: set[str], encoding: str) -> Iterator[Table]:
    csv.field_size_limit(2**30)
    with closing(text_lines(path, encoding)) as file:
        head = list(islice(file, 5 * HEADER_SEARCH_LINES))
        if any("\0" in line for line in head):
            raise UnicodeError
        if not any(map(str.strip, head)):
            return
        if all(LISTED_IMAGE.fullmatch(line) for line in head if line.strip()):
            yield from tabulate(path, _image_list(path, chain(head, file)), delimiter=" ")
            return
        starts = {each: list(_records(head, each)) for each in DELIMITERS}
        fits = {each: find_header(found, wanted) for each, found in starts.items()}
        delimiter = max(fits, key=lambda each: fits[each][0])
        start, position = starts[delimiter], fits[delimiter][1]
        if _is_spaced(head, start[position][1], wanted):
            delimiter, start, position = " ", list(_records(head, " ")), 0
        require_header(path, start, position, wanted)
        header = start[position][1]
        if _lacks_first_heading(start[position:], head[start[position][0] - 1], delimiter):
            header = ["", *header]
        first = start[position + 1][0] if position + 1 < len(start) else len(head) + 1
        yield from _body(path, header, chain(head[first - 1 :], file), first, delimiter)


def _body(path: Path, header: list[str], lines: Iterator[str], first: int, delimiter: str) -> Iterator[Table]:
    """Arrow reads as long as each line is one whole row. From there on, each record is accounted for."""
    names, done = checked_header(path, header), 0
    while piece := list(islice(lines, piece_rows(records.CHUNK_CELLS, len(header)))):
        if (columns := _plain_columns(piece, delimiter, len(header))) is None:
            rest = _checked_records(path, chain(piece, lines), delimiter, len(header), first + done)
            yield from tabulate(path, chain([(0, header)], rest), done=done, delimiter=delimiter)
            return
        rows = np.arange(done, done + len(piece))
        yield Table(path, names, columns, first + rows, 1 + rows, delimiter=delimiter)
        done += len(piece)


def _plain_columns(lines: list[str], delimiter: str, width: int) -> list[pa.ChunkedArray] | None:
    """None if a line is empty or ragged, or has a quotation that is padded or goes on in the next line."""
    text, blank = "".join(lines), f'{BLANK}"{delimiter}'
    is_odd = delimiter == " " or lines[-1].count('"') % 2 or re.search(f'(?m)(^|[{delimiter}]) +"', text)
    if is_odd or not all(line.strip(blank) for line in lines):
        return None
    names = list(map(str, range(width)))
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(text.encode()),
            read_options=pyarrow.csv.ReadOptions(column_names=names),
            parse_options=pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
            convert_options=pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    return table.combine_chunks().columns if len(table) == len(lines) else None


def _is_spaced(head: list[str], header: list[str], wanted: set[str]) -> bool:
    """R's `write.table` separates by spaces. They count only where that shows names that are expected."""
    if wanted & set(map(folded, header)):
        return False
    first, *rows = (cells for _, cells in _records(head[:HEADER_SEARCH_LINES], " "))
    widths = {len(cells) for cells in rows if cells}
    return bool(wanted & set(map(folded, first))) and widths in ({len(first)}, {len(first) + 1})


def _lacks_first_heading(start: list[Record], header_line: str, delimiter: str) -> bool:
    """R writes a name before each row, and none above them."""
    header, *rows = (cells for _, cells in start[: 4 * HEADER_SEARCH_LINES] if cells)
    # A decimal comma in each row of a CSV file would look the same, but for R's quotation marks.
    if not rows or (delimiter == "," and not header_line.startswith('"')):
        return False
    return (
        all(len(cells) == len(header) + 1 for cells in rows)
        and len({cells[0] for cells in rows}) == len(rows)
        and any(cells[-1].strip() for cells in rows)
    )


def _image_list(path: Path, lines: Iterable[str]) -> Iterator[Record]:
    """Lines of `path label`, as most image benchmarks have them."""
    yield 0, ["image", "label"]
    for number, line in enumerate(lines, 1):
        found = LISTED_IMAGE.fullmatch(line)
        if found is None and line.strip():
            raise InputError(f"{path}, line {number} is not an image's path and its label, as the others are")
        yield number, [found[1], found[2] or ""] if found else []


def _records(lines: Iterable[str], delimiter: str, first: int = 1, quoted: bool = True) -> Iterator[Record]:
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    reader, start = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, quoting=quoting), first
    for cells in reader:
        yield start, cells
        start = first + reader.line_num


def _checked_records(
    path: Path, lines: Iterator[str], delimiter: str, width: int, first: int
) -> Iterator[Record]:
    """A quotation mark that opens a cell by accident would swallow the rows up to the next one."""
    taken: list[str] = []

    def noting() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line
        taken.append("")  # the reader looks past the last line only from inside a quotation

    for start, cells in _records(noting(), delimiter, first):
        if len(taken) > 1:
            like_rows = width > 1 and all(
                line.count(delimiter) == width - 1 for line in taken if line.strip()
            )
            end = start + len(taken) - 1
            if like_rows and delimiter in "\t|":
                # Such files are often written with no quoting at all.
                yield from _records(chain(filter(None, taken), lines), delimiter, start, quoted=False)
                return
            if not taken[-1] or not _is_well_quoted(taken, delimiter):
                fault = f"swallows the lines up to {end}" if taken[-1] else "is never closed"
                raise InputError(f"{path}, line {start}: a quotation mark {fault}; remove or close it")
            if like_rows and len(taken) * (width - 1) >= SURE_DELIMITERS:
                raise InputError(
                    f"{path}: lines {start} to {end} look like rows, but quotation marks make them one. "
                    "Remove the marks, or, if they really are one row, save the table as .xlsx or .parquet"
                )
        taken.clear()
        yield start, cells


def _is_well_quoted(lines: list[str], delimiter: str) -> bool:
    try:
        return bool(list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)))
    except csv.Error:
        return False
