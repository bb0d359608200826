"""Writing predictions as CSV, a workbook or Parquet, over nothing but earlier predictions."""

import csv
import logging
import shutil
from collections.abc import Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa

from shiftlab.data.cache import file_checksum
from shiftlab.files import replacing, require_replaceable, unused_name, write_atomically
from shiftlab.saved_model.prediction_table import are_prediction_columns, write_csv

MOST_SHEET_ROWS = 1_048_575
SHEET = "predictions"


def write_predictions(tables: Iterator[pd.DataFrame], out: Path) -> int:
    """The number of rows. An earlier file stands until the new one is whole."""
    kinds = {
        ".csv": (write_csv, _csv_header),
        ".xlsx": (_write_workbook, _workbook_header),
        ".parquet": (_write_parquet, _parquet_header),
    }
    if out.suffix.lower() not in kinds:
        raise ValueError(f"Unknown kind of file '{out.name}'; choose from {', '.join(kinds)}")
    write, header = kinds[out.suffix.lower()]
    if out.name in ("predictions.csv", "test_predictions.csv") and out.with_name("cell.json").exists():
        raise ValueError(f"{out} belongs to the run in that folder; choose another file")
    require_replaceable(out, lambda path: are_prediction_columns(header(path)), "a file of predictions")
    receipt = out.with_name(f".{out.name}.checksum")
    with replacing(out) as file:
        count = write(tables, file)
        _keep_edits(out, receipt)
    write_atomically(receipt, file_checksum(out))
    return count


def _keep_edits(out: Path, receipt: Path) -> None:
    """A file that does not match the checksum with which it was written may hold somebody's corrections."""
    if not out.is_file() or not out.stat().st_size:
        return
    if not receipt.is_file() or receipt.read_bytes() != file_checksum(out).encode():
        shutil.copy2(out, kept := unused_name(out, "kept"))
        logging.getLogger(__name__).warning(f"Note: {out} may have been edited, so it is kept as {kept.name}")


def _csv_header(path: Path) -> list[Any]:
    with path.open(encoding="utf-8", newline="") as file:
        return next(csv.reader(file))


def _workbook_header(path: Path) -> list[Any]:
    """Nothing if it has gained another sheet."""
    from openpyxl import load_workbook

    with closing(load_workbook(path, read_only=True)) as book:
        return list(next(book[SHEET].values)) if book.sheetnames == [SHEET] else []


def _parquet_header(path: Path) -> list[Any]:
    from pyarrow.parquet import read_schema

    return read_schema(path).names


def _write_parquet(tables: Iterator[Any], file: IO[bytes]) -> int:
    from pyarrow.parquet import ParquetWriter

    pieces = (pa.Table.from_pandas(table, preserve_index=False) for table in tables)
    first, count = next(pieces), 0
    with ParquetWriter(file, first.schema) as writer:
        for piece in chain([first], pieces):
            writer.write_table(piece)
            count += len(piece)
    return count


def _write_workbook(tables: Iterator[Any], file: IO[bytes]) -> int:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.utils.exceptions import IllegalCharacterError

    book = Workbook(write_only=True)
    sheet, count = book.create_sheet(SHEET), 0

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return None if pd.isna(value) else value
        try:
            text = WriteOnlyCell(sheet, value)
        except IllegalCharacterError as error:
            raise ValueError(f"A sheet cannot hold the name {value!r}; write a .csv file") from error
        text.data_type = "s"  # or a leading = would make it a formula
        return text

    try:
        for table in tables:
            if count + len(table) > MOST_SHEET_ROWS:
                raise ValueError(f"A sheet holds {MOST_SHEET_ROWS:,} rows at most; write a .csv file")
            for row in [*([] if count else [table.columns]), *table.itertuples(index=False)]:
                sheet.append([cell(value) for value in row])
            count += len(table)
    finally:
        book.save(file)  # also on an error, since this is what closes openpyxl's temporary file
    return count
