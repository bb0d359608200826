"""CSV, TSV, xlsx and Parquet files, whole or in pieces."""

import csv
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise
from pathlib import Path
from xml.etree.ElementTree import ParseError

import numpy as np
import pyarrow as pa

from shiftlab.datamodules.memory import require_memory
from shiftlab.datamodules.readers import records
from shiftlab.datamodules.readers.delimited import read_delimited
from shiftlab.datamodules.readers.workbooks import read_workbook
from shiftlab.datamodules.reading import Reading
from shiftlab.datamodules.rows import DataError, piece_rows
from shiftlab.datamodules.tables.table import Table, folded
from shiftlab.datamodules.tables.totals import without_totals

PARQUET = (".parquet", ".pq")
SUFFIXES = (".csv", ".tsv", ".txt", ".tab", ".xlsx", *PARQUET)
BYTES_A_BYTE = 3
"""A file's text, its numbers and the rows made of them are in memory together."""
PIECE_BYTES = 100_000_000


def read_table(path: Path, expected: Sequence[str], reading: Reading) -> Table:
    require_memory(BYTES_A_BYTE * path.stat().st_size, f"Training on {path}", "keep a sample of its rows")
    pieces = list(table_chunks(path, expected, reading))
    columns = zip(*(piece.columns for piece in pieces), strict=True)
    return replace(
        pieces[-1],
        columns=[pa.chunked_array([chunk for part in parts for chunk in part.chunks]) for parts in columns],
        lines=np.concatenate([piece.lines for piece in pieces]),
        row_numbers=np.concatenate([piece.row_numbers for piece in pieces]),
        notes=[note for piece in pieces for note in piece.notes],
    )


def table_chunks(path: Path, expected: Sequence[str], reading: Reading) -> Iterator[Table]:
    """The header is the early line that holds most of the expected names; a title may stand above it."""
    suffix, wanted, found = path.suffix.lower(), {folded(name) for name in expected}, False
    if suffix in PARQUET:
        pieces = _parquet(path)
    else:
        pieces = (
            read_workbook(path, wanted)
            if suffix == ".xlsx"
            else read_delimited(path, wanted, reading.encoding)
        )
    try:
        for piece, following in pairwise(chain(pieces, [None])):
            assert piece is not None
            found, piece = True, replace(piece, reading=reading)
            yield piece if suffix in PARQUET else without_totals(piece, following is None)
    except DataError:
        raise
    except UnicodeError as error:
        raise DataError(
            f"{path} is not {reading.encoding.removesuffix('-sig').upper()} text; save it as 'CSV UTF-8', "
            "or set scenario.encoding to its encoding, such as cp1252 or utf-16"
        ) from error
    except (csv.Error, ValueError, KeyError, zipfile.BadZipFile, ParseError) as error:
        raise DataError(f"{path} cannot be read as a table: {error}") from error
    if not found:
        raise DataError(f"{path} is empty, or has only a header")


def _parquet(path: Path) -> Iterator[Table]:
    from pyarrow.parquet import ParquetFile

    with ParquetFile(path) as file:
        header, start = records.checked_header(path, file.schema_arrow.names), 1
        row_bytes = max(1, path.stat().st_size // max(1, file.metadata.num_rows))
        size = min(piece_rows(records.CHUNK_CELLS, len(header)), piece_rows(PIECE_BYTES, row_bytes))
        for batch in file.iter_batches(size):
            rows = np.arange(start, start + len(batch))
            start += len(batch)
            columns = [pa.chunked_array([each]) for each in batch.columns]
            typed = frozenset(index for index, each in enumerate(columns) if "string" not in str(each.type))
            yield Table(path, header, columns, rows, rows, "row", typed=typed)
