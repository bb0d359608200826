"""CSV and TSV files, and lists of images. This finds the delimiter, and stray quotation marks."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import Any

from shiftlab.datamodules.errors import InputError
from shiftlab.datamodules.formats.records import (
    HEADER_SEARCH_LINES,
    Record,
    find_header,
    require_header,
    tabulate,
)
from shiftlab.datamodules.formats.text_files import text_lines
from shiftlab.datamodules.images.decoding import SUFFIXES
from shiftlab.datamodules.tables.table import Table, folded

DELIMITERS = ",;\t|"
LISTED_IMAGE = re.compile(
    rf"\s*([^,;\t\"]+?(?:{'|'.join(map(re.escape, SUFFIXES))}))(?:[\s,;]+([^,;\t]*?))?\s*", re.I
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
        fits = {each: find_header(records, wanted) for each, records in starts.items()}
        delimiter = max(fits, key=lambda each: fits[each][0])
        start, position = starts[delimiter], fits[delimiter][1]
        if _is_spaced(head, start[position][1], wanted):
            delimiter, start, position = " ", list(_records(head, " ")), 0
        require_header(path, start, position, wanted)
        header = start[position][1]
        if _lacks_first_heading(start[position:], head[start[position][0] - 1], delimiter):
            header = ["", *header]
        records = islice(
            _checked_records(path, chain(head, file), delimiter, len(header)), position + 1, None
        )
        yield from tabulate(path, chain([(0, header)], records), delimiter=delimiter)


def _is_spaced(head: list[str], header: list[str], wanted: set[str]) -> bool:
    """R's `write.table` separates by spaces. They count only where that shows names that are expected."""
    if wanted & set(map(folded, header)):
        return False
    first, *rows = (cells for _, cells in _records(head[:HEADER_SEARCH_LINES], " "))
    widths = {len(cells) for cells in rows if cells}
    return bool(wanted & set(map(folded, first))) and widths in ({len(first)}, {len(first) + 1})


def _lacks_first_heading(records: list[Record], header_line: str, delimiter: str) -> bool:
    """R writes a name before each row, and none above them."""
    header, *rows = (cells for _, cells in records[: 4 * HEADER_SEARCH_LINES] if cells)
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


def _checked_records(path: Path, lines: Iterator[str], delimiter: str, width: int) -> Iterator[Record]:
    """A quotation mark that opens a cell by accident would swallow the rows up to the next one."""
    taken: list[str] = []

    def noting() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line
        taken.append("")  # the reader looks past the last line only from inside a quotation

    for start, cells in _records(noting(), delimiter):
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
