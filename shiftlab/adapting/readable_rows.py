"""A user's rows as a person would read them: cells, and small pictures."""

import base64
import io
from collections.abc import Sequence

import numpy as np
from PIL import ImageOps

from shiftlab.data.formats.image_lists import pictures_of
from shiftlab.data.images.decoding import open_user_image
from shiftlab.data.raw import Raw
from shiftlab.data.rows import dense
from shiftlab.datamodules.own.scenario import OwnScenario

THUMBNAIL_SIDE = 112
MOST_FEATURES = 50


def cells(scenario: OwnScenario, positions: np.ndarray) -> dict[str, list[str]]:
    """Some target rows by column, without their labels. Long rows of bare features have none."""
    raw = scenario.target_raw
    if raw.images is not None:
        return {"image": [str(raw.images[each]) for each in positions]}
    if raw.matrix is not None:
        rows = dense(raw.matrix[positions]) if raw.matrix.shape[1] <= MOST_FEATURES else np.zeros((0, 0))
        return {f"feature {at + 1}": [f"{each:g}" for each in column] for at, column in enumerate(rows.T)}
    table, vectors = raw.require_table().take(positions), scenario.schema.of_kind("vector")
    names = [*filter(None, [scenario.data.reading.id]), *scenario.step.needed_columns()]
    columns = {table.require(name) for name in names if name not in vectors}
    return {table.header[each]: table.text(each).tolist() for each in sorted(columns)}


def thumbnails(
    scenario: OwnScenario, raw: Raw, positions: Sequence[int], side: int = THUMBNAIL_SIDE
) -> list[str]:
    """As data URLs."""
    found = []
    some = raw.take(np.array(positions, int))
    for picture in pictures_of(some, scenario.data.image_column) if len(positions) else ():
        image, file = open_user_image(picture, side), io.BytesIO()
        ImageOps.contain(image, (side, side)).save(file, "JPEG", quality=80)
        found.append(f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}")
    return found
