"""One check, from a model and some batches to its outcome."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from shiftlab.assessment.for_checks import FEWEST_ROWS
from shiftlab.data.errors import setting
from shiftlab.data.formats.classifiers import as_list
from shiftlab.data.raw import Origin
from shiftlab.data.reading import SETTINGS
from shiftlab.experiments.runs.folder import RunFolder
from shiftlab.monitoring.batch import BatchReader
from shiftlab.monitoring.history import earlier_entries
from shiftlab.monitoring.outcome import Check
from shiftlab.monitoring.verdict import judged
from shiftlab.saved_model import SavedModel


def run_check(
    model: SavedModel, origins: Sequence[Origin], out: Path | None, options: Mapping[str, Any]
) -> Check:
    """`options` are those of `shiftlab.check`."""
    if model.baseline is None:
        raise ValueError(
            "This model keeps no summary of the rows that it was adapted to. Adapt it to at least "
            f"{FEWEST_ROWS} rows on which it works, as in: shiftlab adapt RUN_DIR TARGET --out NEW_DIR"
        )
    if not origins or (options["period"] is not None and len(origins) > 1):
        raise ValueError(f"Name one or more batches, or one file and its column in {setting('period')}")
    earlier = [] if out is None else earlier_entries(out)
    if (private := options["private"]) is None:
        is_private_run = model.folder is not None and RunFolder(model.folder.parent).is_private
        private = is_private_run or any(each["private"] for each in earlier[-1:])
    reading = {name: options.get(name) for name in SETTINGS}
    verdicts = []
    for origin, current in zip(
        origins, _scores_for_each(model, options["current"], len(origins)), strict=True
    ):
        batches = BatchReader(model, origin, reading).batches(current, options["period"], options["every"])
        verdicts += [judged(batch, model.baseline, private) for batch in batches]
    found = Check(verdicts)
    if out is not None:
        found.save(out)
    return found


def _scores_for_each(model: SavedModel, current: Any, batches: int) -> list[list[Any]]:
    """A fitted model scores every batch. Files of scores come batch by batch."""
    given, count = as_list(current), len(model.teachers)
    if count and len(given) == count * batches:
        return [given[at * count : (at + 1) * count] for at in range(batches)]
    if batches > 1 and not all(hasattr(each, "predict") for each in given):
        raise ValueError(f"Give {setting('current')} the scores for each batch, in the batches' order")
    return [given] * batches
