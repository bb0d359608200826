"""Files of tables in every format, and folders of them, whole or in pieces."""

import csv
import lzma
import sqlite3
import struct
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from xml.etree.ElementTree import ParseError

from shiftlab.data.cells.fields import with_fields
from shiftlab.data.cells.rich import IMAGE_SUFFIXES
from shiftlab.data.errors import InputError, require_memory, setting
from shiftlab.data.formats import typed_files
from shiftlab.data.formats.delimited import read_delimited
from shiftlab.data.formats.folders import files_in
from shiftlab.data.formats.headings import without_headings
from shiftlab.data.formats.parquet import parquet_rows, read_parquet
from shiftlab.data.formats.parts import read_parts
from shiftlab.data.formats.sampling import WHOLE, Sampling
from shiftlab.data.formats.text_files import COMPRESSED, zipped_file
from shiftlab.data.formats.totals import without_totals
from shiftlab.data.formats.workbooks import read_workbook
from shiftlab.data.raw import Origin, Raw
from shiftlab.data.reading import Reading
from shiftlab.data.table import Table, folded
from shiftlab.progress import counted

PARQUET, DELIMITED = (".parquet", ".pq"), (".csv", ".tsv", ".txt", ".tab")
WORKBOOKS = (".xlsx", ".xlsm", ".xls")
SUFFIXES = (*DELIMITED, *WORKBOOKS, *PARQUET, *typed_files.SUFFIXES)
SIDE_FILES = (".txt", ".json", ".zip", ".xlsm", ".xls", *typed_files.SQLITE)
"""In a folder, these are more often documents or descriptions than a table's parts."""
UNREADABLE = (
    *(
        ValueError,
        LookupError,
        TypeError,
        OSError,
        EOFError,
        RuntimeError,
        csv.Error,
        ParseError,
        struct.error,
    ),
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError, sqlite3.Error),
)
BYTES_A_BYTE = 3
"""A file's text, its numbers and the rows made of them are in memory together."""


def table_suffix(path: Path) -> str | None:
    """`.csv` for rows.csv.gz too, and None for a file that is no table."""
    suffix = path.suffix.lower()
    if suffix not in COMPRESSED:
        return suffix if suffix in SUFFIXES else None
    inner = Path(zipped_file(path) if suffix == ".zip" else path.stem).suffix.lower()
    return inner if inner in (*DELIMITED, *typed_files.JSON) else None


def table_parts(folder: Path) -> list[Path]:
    """None in a folder of images. Spark's own files, such as _SUCCESS, start with an underscore."""
    parts = []
    for file in files_in(folder):
        if file.relative_to(folder).parts[0].startswith("_"):
            continue
        if file.suffix.lower() in IMAGE_SUFFIXES:
            return []  # the first one settles it, so a large folder is not walked twice
        is_side_file = any(each.lower() in SIDE_FILES for each in file.suffixes)
        if (file.name.startswith("part") or not is_side_file) and table_suffix(file):
            parts.append(file)
    return sorted(parts)


def read_table(path: Origin, expected: Sequence[str], reading: Reading, sampling: Sampling = WHOLE) -> Table:
    if isinstance(path, Raw):
        if not len(path):
            raise InputError(f"{path} has no rows")
        return with_fields(sampling([replace(path.require_table().scratch(), reading=reading)]), expected)
    if sampling.rows == 0:
        size = sum(file.stat().st_size for file in (table_parts(path) if path.is_dir() else [path]))
        require_memory(BYTES_A_BYTE * size, f"Holding all of {path}", "keep a sample of its rows")
    pieces = counted(_pieces(path, expected, reading), f"Reading {path.name}", row_count(path))
    return with_fields(sampling(pieces), expected)


def row_count(path: Origin) -> int | None:
    """If it can be told without reading the rows."""
    if isinstance(path, Raw):
        return len(path)
    files = table_parts(path) if path.is_dir() else [path]
    if files and all(file.suffix.lower() in PARQUET for file in files):
        with suppress(*UNREADABLE):  # reading the file will name its fault
            return sum(map(parquet_rows, files))
    return None


def table_chunks(path: Path, expected: Sequence[str], reading: Reading) -> Iterator[Table]:
    """The header is the early line that holds most of the expected names; a title may stand above it."""
    return (with_fields(piece, expected) for piece in _pieces(path, expected, reading))


def _pieces(path: Path, expected: Sequence[str], reading: Reading) -> Iterator[Table]:
    read, found = partial(_file_pieces, wanted={folded(name) for name in expected}, reading=reading), False
    for piece in read_parts(path, table_parts(path), read) if path.is_dir() else read(path):
        if len(piece):
            found = True
            yield piece
    if not found:
        raise InputError(f"{path} is empty, or has only a header")


def _file_pieces(path: Path, wanted: set[str], reading: Reading) -> Iterator[Table]:
    suffix = table_suffix(path)
    try:
        if suffix in PARQUET:
            yield from read_parquet(path, reading)
            return
        if suffix in typed_files.SUFFIXES:
            yield typed_files.read_typed(path, suffix, reading)
            return
        pieces = (
            read_workbook(path, wanted, reading.sheet)
            if suffix in WORKBOOKS
            else read_delimited(path, wanted, reading.encoding)
        )
        for index, (piece, following) in enumerate(pairwise(chain(pieces, [None]))):
            assert piece is not None
            piece = without_headings(replace(piece, reading=reading), index == 0)
            yield without_totals(piece, following is None) if len(piece) else piece
    except InputError:
        raise
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {reading.encoding.removesuffix('-sig').upper()} text; save it as 'CSV UTF-8', "
            f"or set {setting('encoding')} to its encoding, such as cp1252"
        ) from error
    except UNREADABLE as error:
        raise InputError(f"{path} cannot be read as a table: {error}") from error
