"""CSV, TSV, xlsx and Parquet as people save them. This finds the delimiter and the header."""

import csv
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import pandas as pd

from shiftlab.datamodules.rows import DataError, piece_rows
from shiftlab.datamodules.tables.table import Table, folded, trimmed

SUFFIXES = (".csv", ".tsv", ".txt", ".tab", ".xlsx", ".parquet", ".pq")
DELIMITERS = ",;\t|"
HEADER_SEARCH_LINES = 20
CHUNK_CELLS = 500_000
MOST_COLUMNS = 20_000
MARKS = {"auto": None, "point": ".", "comma": ","}
Record = tuple[int, list[str]]


def read_table(path: Path, expected: Sequence[str], decimal: str = "auto") -> Table:
    chunks = list(table_chunks(path, expected, decimal))
    return replace(chunks[0], frame=pd.concat([chunk.frame for chunk in chunks]))


def table_chunks(path: Path, expected: Sequence[str], decimal: str = "auto") -> Iterator[Table]:
    """The header is the early line that holds most of the expected names; a title may stand above it."""
    suffix, found = path.suffix.lower(), False
    read = _parquet if suffix in (".parquet", ".pq") else _workbook if suffix == ".xlsx" else _delimited
    try:
        for chunk in read(path, {folded(name) for name in expected}):
            found = True
            yield replace(chunk, usual_mark=MARKS[decimal] or chunk.usual_mark)
    except DataError:
        raise
    except UnicodeDecodeError as error:
        raise DataError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8'") from error
    except (csv.Error, ValueError, KeyError, zipfile.BadZipFile) as error:
        raise DataError(f"{path} cannot be read as a table: {error}") from error
    if not found:
        raise DataError(f"{path} is empty, or has only a header")


def _delimited(path: Path, wanted: set[str]) -> Iterator[Table]:
    csv.field_size_limit(2**30)
    with path.open(encoding="utf-8-sig", newline="") as file:
        head = list(islice(file, 5 * HEADER_SEARCH_LINES))
        if any("\0" in line for line in head):
            raise DataError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8'")
        fits = {each: _find_header(list(_records(head, each)), wanted) for each in DELIMITERS}
        delimiter = max(fits, key=lambda each: fits[each][0])
        records = islice(_records(chain(head, file), delimiter, path), fits[delimiter][1], None)
        yield from _tabulate(path, records, "line", "," if delimiter == ";" and _lacks_points(head) else None)


def _lacks_points(lines: list[str]) -> bool:
    return not any(re.search(r"\d\.\d", line) for line in lines)


def _records(lines: Iterable[str], delimiter: str, checked: Path | None = None) -> Iterator[Record]:
    """Without `checked` this is a guess on a cut-off head, where a broken quotation proves nothing."""
    ended = []

    def until_the_end() -> Iterator[str]:
        yield from lines
        ended.append(True)

    reader, start = csv.reader(until_the_end(), delimiter=delimiter, skipinitialspace=True), 1
    for cells in reader:
        # The reader looks past the last line only when a quotation has swallowed the rest of the file.
        if ended and checked:
            raise DataError(f"{checked}, line {start}: a quotation mark is never closed")
        if any(map(str.strip, cells)):
            yield start, cells
        start = reader.line_num + 1


def _workbook(path: Path, wanted: set[str]) -> Iterator[Table]:
    from openpyxl import load_workbook

    book = load_workbook(path, read_only=True, data_only=True)

    def records(index: int) -> Iterator[Record]:
        book.worksheets[index].reset_dimensions()  # some programs record them wrongly
        for number, row in enumerate(book.worksheets[index].iter_rows(values_only=True), 1):
            cells = ["" if value is None else str(value) for value in row]
            if any(map(str.strip, cells)):
                yield number, cells

    try:
        fits = [
            _find_header(list(islice(records(index), HEADER_SEARCH_LINES)), wanted)
            for index in range(len(book.worksheets))
        ]
        best = max(range(len(fits)), key=lambda index: fits[index][0])
        if (
            len(
                rivals := [
                    book.worksheets[index].title for index, fit in enumerate(fits) if fit[0] == fits[best][0]
                ]
            )
            > 1
        ):
            raise DataError(
                f"{path} has several sheets that could be the table ({', '.join(rivals)}); keep one"
            )
        yield from _tabulate(path, islice(records(best), fits[best][1], None), "row", ".", pad=True)
    finally:
        book.close()


def _parquet(path: Path, wanted: set[str]) -> Iterator[Table]:
    from pyarrow.parquet import ParquetFile

    with ParquetFile(path) as file:
        header, start = _checked_header(path, file.schema_arrow.names), 1
        for batch in file.iter_batches(piece_rows(CHUNK_CELLS, len(header))):
            frame = batch.to_pandas(ignore_metadata=True, integer_object_nulls=True)
            frame.columns, frame.index = pd.RangeIndex(len(header)), pd.RangeIndex(start, start + len(frame))
            start += len(frame)
            yield Table(path, header, frame, "row", ".")


def _find_header(records: list[Record], wanted: set[str]) -> tuple[tuple[int, ...], int]:
    """How good the best candidate is, and its position."""
    candidates = []
    for index, (_, cells) in enumerate(records[:HEADER_SEARCH_LINES]):
        names = [folded(cell) for cell in cells if cell.strip()]
        wordy = not any(re.fullmatch(r"[\d.,+-]+", name) for name in names)
        candidates.append(
            (
                (len(wanted & set(names)), len(names) > 1, wordy, len(names) > len(cells) / 2),
                len(names),
                -index,
            )
        )
    if not candidates:
        return (-1,), 0
    # Among equals the first wins, unless it is much narrower, as a title with a comma in it is.
    quality, widest, _ = max(candidates)
    width, position = next(
        (width, -index) for fit, width, index in candidates if fit == quality and width >= widest - 1
    )
    return (*quality, width), position


def _tabulate(
    path: Path, records: Iterator[Record], unit: str, mark: str | None, pad: bool = False
) -> Iterator[Table]:
    first = next(records, None)
    if first is None:
        return
    header = _checked_header(path, first[1])
    width = len(header)
    while chunk := list(islice(records, piece_rows(CHUNK_CELLS, width))):
        for number, cells in chunk:
            if len(cells) != width:
                if any(map(str.strip, cells[width:])) or (not pad and any(header[len(cells) :])):
                    raise DataError(
                        f"{path}, {unit} {number}: {len(cells)} values stand under {width} headings"
                    )
                cells[:] = (cells + [""] * width)[:width]
        numbers, rows = zip(*chunk, strict=True)
        yield Table(path, header, pd.DataFrame(list(rows), index=list(numbers), dtype="str"), unit, mark)


def _checked_header(path: Path, names: list[str]) -> list[str]:
    if len(names) > MOST_COLUMNS:
        raise DataError(f"{path} has {len(names):,} columns; the limit is {MOST_COLUMNS:,}. Use a .npz file")
    return [trimmed(name) for name in names]
