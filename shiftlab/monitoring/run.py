"""One check, from a model and a batch to its outcome."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from shiftlab.assessment.for_checks import FEWEST_ROWS
from shiftlab.data.raw import Origin
from shiftlab.experiments.runs.folder import RunFolder
from shiftlab.monitoring.batch import Batch
from shiftlab.monitoring.outcome import Check, require_room
from shiftlab.monitoring.verdict import judged
from shiftlab.saved_model import SavedModel


def run_check(
    model: SavedModel,
    origin: Origin,
    out: Path | None,
    current: Any,
    private: bool | None,
    reading: Mapping[str, Any],
) -> Check:
    if model.baseline is None:
        raise ValueError(
            "This model keeps no summary of the rows that it was adapted to. Adapt it to at least "
            f"{FEWEST_ROWS} rows on which it works, as in: shiftlab adapt RUN_DIR TARGET --out NEW_DIR"
        )
    if out is not None:
        require_room(out)
    if private is None:
        private = model.folder is not None and RunFolder(model.folder.parent).is_private
    found = Check(judged(Batch(model, origin, current, reading), model.baseline, private))
    if out is not None:
        found.save(out)
    return found
