"""New inputs through a saved model and into a file, a piece at a time."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import pandas as pd

from shiftlab.datamodules.raw import Raw
from shiftlab.datamodules.readers.own import raw_chunks
from shiftlab.files import replacing
from shiftlab.saved_model import SavedModel
from shiftlab.serving.prediction_table import prediction_table, write_csv

MOST_SHEET_ROWS = 1_048_575
log = logging.getLogger(__name__)


def predictions(model: SavedModel, inputs: Path, decimal: str = "auto") -> Iterator[pd.DataFrame]:
    step = model.step
    for raw in raw_chunks(inputs, step.needed_columns(), decimal):
        for note in raw.notes:
            log.warning(note)
        scores, names = model.score_raw(raw), step.row_names(raw)
        yield prediction_table(scores, model.outputs, model.class_names, names, _ids(raw, model.id_column))


def _ids(raw: Raw, name: str | None) -> pd.Series | None:
    if raw.table is None or name is None or (column := raw.table.column(name)) is None:
        return None
    return raw.table.text(column).rename(name)


def write_predictions(tables: Iterator[pd.DataFrame], out: Path) -> int:
    """The number of rows. An earlier file stands until the new one is whole."""
    write = {".csv": _write_csv, ".xlsx": _write_workbook}.get(out.suffix.lower())
    if write is None:
        raise ValueError(f"Unknown kind of file '{out.name}'; choose from .csv, .xlsx")
    with replacing(out) as file:
        return write(tables, file)


def _write_csv(tables: Iterator[Any], file: IO[bytes]) -> int:
    count, warning = write_csv(tables, file)
    if warning:
        log.warning(f"Warning: {warning}")
    return count


def _write_workbook(tables: Iterator[Any], file: IO[bytes]) -> int:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.utils.exceptions import IllegalCharacterError

    book = Workbook(write_only=True)
    sheet, count = book.create_sheet("predictions"), 0

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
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
