"""to_label.html: the rows to label, one at a time, for photos and texts. It needs no server."""

from pathlib import Path

import numpy as np
import pandas as pd

from shiftlab.adapting.page.html import render
from shiftlab.adapting.readable_rows import cells, thumbnails
from shiftlab.data.cache import digest
from shiftlab.data.formats.label_sheet import PURPOSE, ROW, STANDS_FOR, VERSION
from shiftlab.data.formats.spreadsheet_text import as_text
from shiftlab.datamodules.own.scenario import OwnScenario

IMAGE_SIDE, LONGEST_TEXT = 420, 10_000


def needs_a_page(scenario: OwnScenario) -> bool:
    return scenario.data.has_images or bool(scenario.schema.of_kind("text"))


def label_page(scenario: OwnScenario, sheet: pd.DataFrame, positions: np.ndarray) -> str:
    """The sheet begins with the fresh rows, which are at these `positions` in the target."""
    raw, has_images = scenario.target_raw, scenario.data.has_images
    images = (
        thumbnails(scenario, raw, positions.tolist(), IMAGE_SIDE) if has_images else [None] * len(positions)
    )
    columns = {} if raw.table is None else cells(scenario, positions)
    columns.pop(scenario.data.image_column or "", None)
    items = [
        {"image": image, "cells": [[name, values[at][:LONGEST_TEXT]] for name, values in columns.items()]}
        for at, image in enumerate(images)
    ]
    kept = sheet[[ROW, sheet.columns[1], *(name for name in (PURPOSE, STANDS_FOR, VERSION) if name in sheet)]]
    lines = [list(map(as_text, line)) for line in (kept.columns, *kept.to_numpy())]
    return render(
        Path(__file__).with_name("to_label.html"),
        data={
            "items": items,
            "lines": lines,
            "classes": scenario.label.names,
            "key": digest([scenario.version, lines]),
        },
    )
