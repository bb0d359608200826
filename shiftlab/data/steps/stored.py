"""A step from the JSON of a saved model."""

from typing import Any

from shiftlab.data.errors import InputError
from shiftlab.data.steps import Step
from shiftlab.data.steps.columns import Columns
from shiftlab.data.steps.images import BackboneFeatures, EarlyFeatures, Photos, Pixels
from shiftlab.data.steps.matrix import Matrix, Vectors
from shiftlab.data.steps.mixed import Mixed
from shiftlab.data.steps.text import Sentences, TfIdf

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
