"""New inputs through a saved model, a piece at a time."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shiftlab.datamodules.checks.findings import Findings, against_model
from shiftlab.datamodules.checks.profile import Profile, Summary, implied_by
from shiftlab.datamodules.image_survey import surveyed
from shiftlab.datamodules.preprocessing.images import ImageStep
from shiftlab.datamodules.preprocessing.mixed import parts_of
from shiftlab.datamodules.raw import Raw
from shiftlab.datamodules.readers.own import raw_chunks
from shiftlab.datamodules.reading import Reading
from shiftlab.datamodules.rows import piece_rows
from shiftlab.saved_model import SavedModel
from shiftlab.serving.prediction_table import prediction_table

PIECE_CELLS = 1_000_000


def predictions(
    model: SavedModel, inputs: Path, review: Callable[[Findings], None], **options: Any
) -> Iterator[pd.DataFrame]:
    """`review` gets what is amiss in the inputs, after the last piece. `options` are fields of `Reading`."""
    step, reading = model.step, Reading.from_json(model.reading or {}).told(**options)
    profile, notes, last = Profile(step), list[str](), parts_of(step)[-1]
    has_images = isinstance(last, ImageStep)
    size = piece_rows(PIECE_CELLS, len(model.class_names) + math.prod(model.input_shape) * has_images // 20)
    for raw in raw_chunks(inputs, step.needed_columns(), reading):
        if raw.table is not None:
            raw.table.require_short_cells(map(raw.table.column, step.needed_columns()))
        if isinstance(last, ImageStep):
            (raw,) = surveyed([raw], last.column, reading.skip_unreadable, None)
        for piece, scores in _scored(model, raw, size, has_images):
            ids = _ids(piece, model.id_column)
            yield prediction_table(scores, model.outputs, model.class_names, step.row_names(piece), ids)
        profile.add(raw)
        notes += raw.all_notes()
    seen = [{name: Summary(**each) for name, each in columns.items()} for columns in model.seen or ()]
    ruinous, others = against_model(seen or [implied_by(step)], profile)
    review(Findings(ruinous, [*dict.fromkeys(notes), *others]))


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
