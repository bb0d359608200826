"""A step from the JSON of a saved model."""

from typing import Any

from shiftlab.datamodules.errors import InputError
from shiftlab.datamodules.preprocessing.columns import Columns
from shiftlab.datamodules.preprocessing.images import BackboneFeatures, EarlyFeatures, Photos, Pixels
from shiftlab.datamodules.preprocessing.matrix import Matrix
from shiftlab.datamodules.preprocessing.mixed import Mixed
from shiftlab.datamodules.preprocessing.step import Step
from shiftlab.datamodules.preprocessing.text import Sentences, TfIdf
from shiftlab.datamodules.preprocessing.vectors import Vectors

STEPS: tuple[type[Step], ...] = (
    Pixels,
    Photos,
    BackboneFeatures,
    EarlyFeatures,
    Sentences,
    TfIdf,
    Columns,
    Matrix,
    Vectors,
)


def read_step(values: dict[str, Any]) -> Step:
    try:
        if values["step"] == Mixed.kind:
            return Mixed(list(map(read_step, values["steps"])), values["widths"])
        return {each.kind: each for each in STEPS}[values["step"]].from_json(values)
    except (KeyError, TypeError) as error:
        raise InputError(
            f"The preprocessing step '{values.get('step')}' is unknown; upgrade shiftlab"
        ) from error
