"""The folder that the user named for a run. Only the run's own files are ever replaced or removed."""

import logging
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from shiftlab.datamodules.store import digest, file_checksum
from shiftlab.files import read_json
from shiftlab.runs.cell import Cell
from shiftlab.runs.damage import damaged_files, read_config
from shiftlab.runs.folder import RunFolder
from shiftlab.runs.ownership import RUN_FOLDERS, discard, remove_run, replace_run, run_files, wandb_files

LABELS = "labels (--labels)"
DIFFERENCES = {
    "data": "input files",
    "scenario": "column or feature options",
    "goal": "classes, shares or objective",
}


log = logging.getLogger(__name__)
Run = Callable[[RunFolder], Any]


def run_in(
    path: Path, cell: Cell, inputs: Sequence[Path], asked: dict[str, Any], force: bool, run: Run
) -> bool:
    """Runs, resumes or skips. Whether it had to run. `asked` holds the options that are not in the hash."""
    if path.exists() and not path.is_dir():
        raise ValueError(f"{path} is a file; name a folder for the results")
    locks = cell.spec.store.cache_dir / "locks"
    locks.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(locks / digest(str(path.resolve()))).acquire(blocking=False):
            return _run_in(RunFolder(path), cell, inputs, asked, force, run)
    except Timeout as error:
        raise ValueError(
            f"Another shiftlab is working in {path}; wait for it, or choose another folder"
        ) from error


def _run_in(
    folder: RunFolder, cell: Cell, inputs: Sequence[Path], asked: dict[str, Any], force: bool, run: Run
) -> bool:
    present = run_files(folder.path)
    recorded = _recorded(folder)
    foreign = [folder.path / name for name in RUN_FOLDERS if (folder.path / name).is_file()]
    if recorded is None and present and not _has_our_config(folder):
        foreign += present
    if foreign:
        raise ValueError(
            f"{foreign[0]} is not from a shiftlab run, and would be overwritten; choose another folder"
        )
    # A folder of inputs may hold the run's folder, but the run or its model may not be an input.
    own = [*present, *[folder.path, folder.model] * folder.model.is_dir()]
    if any(each.exists() and each.samefile(path) for each in inputs for path in own):
        raise ValueError(
            f"An input is one of the results in {folder.path}; copy it, or choose another folder"
        )
    difference = None if recorded is None else _difference(recorded, cell)
    if difference is None and not force:
        result = _result(folder)
        if damaged := result and damaged_files(folder):
            log.warning(f"Note: {folder.path / damaged[0]} was damaged, so the run is made again.")
        elif result is None:
            _keep_filled_sheet(folder)
            _run_or_leave_nothing(folder, cell, run)
            return True
        elif result.get("code") != digest(cell.code):
            log.info(f"The code has changed since the run in {folder.path} was made, so it is made again.")
        elif result.get("asked", asked) == asked:
            if _sheet_was_edited(folder) and "sheet" not in cell.settings["data"]:
                log.warning(
                    f"Note: {folder.to_label} has been edited; to use its labels, name it in --labels."
                )
            return False
    elif difference == LABELS and "sheet" in cell.settings["data"]:
        log.info(f"This replaces the run in {folder.path}, which did not have these labels.")
    elif not force and (folder.result.exists() or folder.checkpoint.exists()):
        raise ValueError(
            f"{folder.path} holds a run with other {difference}; "
            "choose another folder, or replace it with --force"
        )
    # The old run stands until the new one is whole.
    fresh = RunFolder(folder.path / ".new")
    if (begun := _recorded(fresh)) is None or _difference(begun, cell):
        shutil.rmtree(fresh.path, ignore_errors=True)
    _run_or_leave_nothing(fresh, cell, run)
    _keep_filled_sheet(folder)
    replace_run(folder, fresh)
    return True


def copy_run(source: Path, destination: Path) -> None:
    if taken := run_files(destination):
        raise ValueError(f"{taken[0]} exists already; choose another folder")
    for path in (*wandb_files(RunFolder(source)), *run_files(source)):
        (place := destination / path.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
        if not path.is_symlink():
            (shutil.copytree if path.is_dir() else shutil.copy2)(path, place)


def _recorded(folder: RunFolder) -> dict[str, Any] | None:
    for path in (folder.cell, folder.result):
        with suppress(OSError, ValueError, TypeError):
            if {"hash", "seed", "settings"} <= set(record := read_json(path)):
                return record
    return None


def _has_our_config(folder: RunFolder) -> bool:
    """It vouches for an unfinished run whose cell.json is damaged."""
    with suppress(OSError, ValueError):
        read_config(folder)
        folder.checkpoint.unlink(missing_ok=True)  # nothing says any more whose it is
        return True
    return False


def _difference(recorded: dict[str, Any], cell: Cell) -> str | None:
    if recorded["hash"] == cell.describe()["hash"]:
        return None if recorded["seed"] == cell.spec.seed else "random numbers (another seed)"
    if recorded["seed"] == cell.spec.seed and _without_sheet(recorded["settings"]) == _without_sheet(
        cell.settings
    ):
        return LABELS
    named = (
        words for key, words in DIFFERENCES.items() if recorded["settings"].get(key) != cell.settings.get(key)
    )
    return next(named, "settings")


def _without_sheet(settings: dict[str, Any]) -> str:
    return digest(settings | {"data": settings.get("data", {}) | {"sheet": None}})


def _result(folder: RunFolder) -> dict[str, Any] | None:
    with suppress(OSError, ValueError):
        return folder.read_result()
    return None


def _sheet_was_edited(folder: RunFolder) -> bool:
    return folder.to_label.is_file() and file_checksum(folder.to_label) != (_result(folder) or {}).get(
        "to_label"
    )


def _keep_filled_sheet(folder: RunFolder) -> None:
    """It holds the user's own work, and perhaps notes that the next one will not."""
    if _sheet_was_edited(folder):
        paths = (folder.path / f"to_label_filled_{number}.csv" for number in count(1))
        shutil.copy2(folder.to_label, kept := next(path for path in paths if not path.exists()))
        log.info(f"Your edited {folder.to_label.name} is kept as {kept}")


def _run_or_leave_nothing(folder: RunFolder, cell: Cell, run: Run) -> None:
    """Bad input should not leave a folder that looks like a run."""
    is_new, had_run = not folder.path.exists(), folder.cell.exists()
    with suppress(OSError, ValueError, KeyError):
        if read_json(folder.provenance)["code"] != cell.code:
            folder.checkpoint.unlink()  # it would be half of one method, and half of another
    try:
        run(folder)
    except ValueError:
        if not had_run and not folder.checkpoint.exists():
            (discard if is_new else remove_run)(folder)
        raise
