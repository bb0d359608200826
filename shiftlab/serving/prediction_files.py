"""New inputs through a saved model and into a file, a piece at a time."""

import logging
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from shiftlab.datamodules.checks.findings import against_model
from shiftlab.datamodules.checks.profile import Profile, Summary, implied_by
from shiftlab.datamodules.image_survey import surveyed
from shiftlab.datamodules.preprocessing.images import ImageStep
from shiftlab.datamodules.preprocessing.mixed import parts_of
from shiftlab.datamodules.raw import Raw
from shiftlab.datamodules.readers.own import raw_chunks
from shiftlab.datamodules.reading import Reading
from shiftlab.datamodules.rows import piece_rows
from shiftlab.files import replacing
from shiftlab.saved_model import SavedModel
from shiftlab.serving.prediction_table import prediction_table, write_csv

PIECE_CELLS = 1_000_000
MOST_SHEET_ROWS = 1_048_575
log = logging.getLogger(__name__)


def predictions(
    model: SavedModel, inputs: Path, warn: Callable[[list[str]], None], **options: Any
) -> Iterator[pd.DataFrame]:
    """`warn` gets what is amiss in the inputs, after the last piece. `options` are fields of `Reading`."""
    step, reading = model.step, Reading(**model.reading or {}).told(**options)
    profile, notes, last = Profile(step), list[str](), parts_of(step)[-1]
    has_images = isinstance(last, ImageStep)
    size = piece_rows(PIECE_CELLS, len(model.class_names) + math.prod(model.input_shape) * has_images // 20)
    for raw in raw_chunks(inputs, step.needed_columns(), reading):
        if isinstance(last, ImageStep):
            (raw,) = surveyed([raw], last.column, reading.skip_unreadable, None)
        for piece, scores in _scored(model, raw, size, has_images):
            ids = _ids(piece, model.id_column)
            yield prediction_table(scores, model.outputs, model.class_names, step.row_names(piece), ids)
        profile.add(raw)
        notes += raw.all_notes()
    seen = [{name: Summary(**each) for name, each in columns.items()} for columns in model.seen or ()]
    warn([*dict.fromkeys(notes), *against_model(seen or [implied_by(step)], profile)])


def _scored(model: SavedModel, raw: Raw, size: int, has_images: bool) -> Iterator[tuple[Raw, np.ndarray]]:
    """Images are decoded a piece at a time. A table's rows settle each other's decimal marks."""
    rows = None if has_images else model.step.apply(raw, model.embed)
    for start in range(0, len(raw), size):
        piece = raw if len(raw) <= size else raw.take(np.arange(start, min(start + size, len(raw))))
        yield piece, model.score_raw(piece) if rows is None else model.scores(rows[start : start + size])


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
        log.warning(f"Note: {warning}")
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
