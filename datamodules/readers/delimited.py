"""CSV and TSV files, and lists of images. This finds the delimiter, and stray quotation marks."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from shiftlab.datamodules.images import SUFFIXES
from shiftlab.datamodules.readers.records import (
    HEADER_SEARCH_LINES,
    Record,
    find_header,
    require_header,
    tabulate,
)
from shiftlab.datamodules.rows import DataError
from shiftlab.datamodules.tables.table import Table

DELIMITERS = ",;\t|"
LISTED_IMAGE = re.compile(
    rf"\s*([^,;\t\"]+?(?:{'|'.join(map(re.escape, SUFFIXES))}))(?:[\s,;]+([^,;\t]*?))?\s*", re.I
)
SURE_DELIMITERS = 6
"""A text over several lines may by chance have a row's commas in each, but not this many."""


def read_delimited(path: Path, wanted: set[str], encoding: str) -> Iterator[Table]:
    csv.field_size_limit(2**30)
    with path.open(encoding=encoding, newline="") as file:
        head = list(islice(file, 5 * HEADER_SEARCH_LINES))
        if any("\0" in line for line in head):
            raise UnicodeError
        if head and all(LISTED_IMAGE.fullmatch(line) for line in head if line.strip()):
            yield from tabulate(path, _image_list(path, chain(head, file)), delimiter=" ")
            return
        starts = {each: list(_records(head, each)) for each in DELIMITERS}
        fits = {each: find_header(records, wanted) for each, records in starts.items()}
        delimiter = max(fits, key=lambda each: fits[each][0])
        position, notes = fits[delimiter][1], list[str]()
        require_header(path, starts[delimiter], position, wanted)
        width = len(starts[delimiter][position][1]) if head else 0
        records = _checked_records(path, chain(head, file), delimiter, width, notes)
        for table in tabulate(path, islice(records, position, None), delimiter=delimiter):
            table.notes.extend(notes)
            notes.clear()
            yield table


def _image_list(path: Path, lines: Iterable[str]) -> Iterator[Record]:
    """Lines of `path label`, as most image benchmarks have them."""
    yield 0, ["image", "label"]
    for number, line in enumerate(lines, 1):
        found = LISTED_IMAGE.fullmatch(line)
        if found is None and line.strip():
            raise DataError(f"{path}, line {number} is not an image's path and its label, as the others are")
        yield number, [found[1], found[2] or ""] if found else []


def _records(lines: Iterable[str], delimiter: str, first: int = 1, quoted: bool = True) -> Iterator[Record]:
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    reader, start = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, quoting=quoting), first
    for cells in reader:
        yield start, cells
        start = first + reader.line_num


def _checked_records(
    path: Path, lines: Iterator[str], delimiter: str, width: int, notes: list[str]
) -> Iterator[Record]:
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
                raise DataError(f"{path}, line {start}: a quotation mark {fault}; remove or close it")
            if like_rows and len(taken) * (width - 1) >= SURE_DELIMITERS:
                notes.append(
                    f"{path}: lines {start} to {end} look like rows, but quotation marks make them one. "
                    "If that is a mistake, remove the marks."
                )
        taken.clear()
        yield start, cells


def _is_well_quoted(lines: list[str], delimiter: str) -> bool:
    try:
        return bool(list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)))
    except csv.Error:
        return False
