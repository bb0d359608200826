"""The folder that the user named for a run: whether that is started, resumed, replaced or left alone."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import Timeout

from shiftlab.adapting.label_log import log_carried_labels
from shiftlab.conf.values import top_key
from shiftlab.data.errors import setting
from shiftlab.experiments.runs.cell import Cell, differing_settings
from shiftlab.experiments.runs.damage import damaged_files, read_config
from shiftlab.experiments.runs.folder import RunFolder
from shiftlab.experiments.runs.lifecycle import State, carry_out, claimed, is_begun_as, is_finished, state_of
from shiftlab.experiments.runs.ownership import RUN_FOLDERS, run_files, sheet_was_edited
from shiftlab.files import read_json

LABELS = "labels"
DIFFERENCES = {
    "data": "input files",
    "teachers": "models to adapt",
    "scenario": "column or feature options",
    "goal": "classes, shares or a rule for deciding",
}

log = logging.getLogger(__name__)


def run_in(
    folder: RunFolder,
    cell: Cell,
    inputs: Sequence[Path],
    asked: dict[str, Any],
    force: bool,
    train: Callable[[RunFolder], None],
) -> bool:
    """Whether it had to run. `asked` holds the options that are not in the hash."""
    with _alone_in(folder):
        recorded = _recorded(folder)
        _require_room(folder, recorded is not None, inputs)
        difference = recorded and _difference(recorded, cell)
        if difference and not force:
            _require_replaceable(folder, cell, difference)
        elif not force and _stands(folder, cell, asked):
            return False
        is_other = recorded is not None and not is_begun_as(folder, cell)
        carry_out(folder, cell, train, replaces=force or is_other or is_finished(folder))
        return True


def put_in_order(folder: RunFolder) -> None:
    """Before any input is read: a command that was killed may have been moving to_label.csv."""
    if folder.path.exists():
        with _alone_in(folder):
            log_carried_labels(folder)


@contextmanager
def _alone_in(folder: RunFolder) -> Iterator[None]:
    if folder.path.exists() and not folder.path.is_dir():
        raise ValueError(f"{folder.path} is a file; name a folder for the results")
    try:
        with claimed(folder):
            yield
    except Timeout as error:
        raise ValueError(
            f"Another shiftlab is working in {folder.path}; wait for it, or choose another folder"
        ) from error


def _stands(folder: RunFolder, cell: Cell, asked: dict[str, Any]) -> bool:
    state = state_of(folder, cell)
    if state is State.DAMAGED:
        log.warning(f"Note: {folder.path / damaged_files(folder)[0]} was damaged, so the run is made again.")
    if state is State.OTHER_CODE:
        log.info(f"The code has changed since the run in {folder.path} was made, so it is made again.")
    if state is not State.DONE or read_json(folder.result).get("asked") != asked:
        return False
    if sheet_was_edited(folder) and "sheet" not in cell.settings["data"]:
        log.warning(
            f"Note: {folder.to_label} has been edited; to use its labels, name it in {setting('labels')}."
        )
    return True


def _require_replaceable(folder: RunFolder, cell: Cell, difference: str) -> None:
    if difference == LABELS and "sheet" in cell.settings["data"]:
        log.info(f"This replaces the run in {folder.path}, which did not have these labels.")
    elif folder.result.exists() or folder.checkpoint.exists():
        what = f"labels ({setting('labels')})" if difference == LABELS else difference
        raise ValueError(
            f"{folder.path} holds a run with other {what}; "
            f"choose another folder, or replace it with {setting('force')}"
        )


def _require_room(folder: RunFolder, holds_a_run: bool, inputs: Sequence[Path]) -> None:
    present = run_files(folder.path)
    foreign = [folder.path / name for name in RUN_FOLDERS if (folder.path / name).is_file()]
    if not holds_a_run and present and not _has_our_config(folder):
        foreign += present
    if foreign:
        raise ValueError(
            f"{foreign[0]} is not from a shiftlab run, and would be overwritten; choose another folder"
        )
    # A folder of inputs may hold the run's folder, but the run or its model may not be an input.
    own = [*present, folder.path, folder.model] if folder.model.is_dir() else present
    if any(each.exists() and each.samefile(path) for each in inputs for path in own):
        raise ValueError(
            f"An input is one of the results in {folder.path}; copy it, or choose another folder"
        )


def _recorded(folder: RunFolder) -> dict[str, Any] | None:
    for read in (folder.read_cell, folder.read_result):
        with suppress(OSError, ValueError):
            return read()
    return None


def _has_our_config(folder: RunFolder) -> bool:
    """It vouches for an unfinished run whose cell.json is damaged."""
    with suppress(OSError, ValueError):
        read_config(folder)
        folder.checkpoint.unlink(missing_ok=True)  # nothing says any more whose it is
        return True
    return False


def _difference(recorded: dict[str, Any], cell: Cell) -> str | None:
    keys, same_seed = differing_settings(recorded, cell), recorded["seed"] == cell.spec.seed
    if not keys:
        return None if same_seed else "random numbers (another seed)"
    # Labels that were typed for an older version of the method still lead on in their folder.
    is_revised = "method.revision" in keys and "method.name" not in keys
    keys = [key for key in keys if not (is_revised and top_key(key) == "method")]
    if not keys:
        return "settings (an older version of the method)"
    if keys == ["data.sheet"] and same_seed:
        return LABELS
    return next((words for name, words in DIFFERENCES.items() if name in map(top_key, keys)), "settings")
