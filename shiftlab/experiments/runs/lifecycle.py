"""How a run's folder is started, resumed and replaced, by `adapt` and by a sweep alike."""

import logging
import shutil
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from enum import StrEnum
from typing import Any

from filelock import FileLock

from shiftlab.data.cache import digest
from shiftlab.experiments.runs.cell import Cell
from shiftlab.experiments.runs.damage import damaged_files, is_whole
from shiftlab.experiments.runs.folder import READY, RunFolder
from shiftlab.experiments.runs.ownership import move_into, remove_run, remove_wandb_files, set_edits_aside
from shiftlab.files import read_json, remove_partial_files, write_atomically, write_json


class State(StrEnum):
    TO_RUN = "to run"
    TO_RESUME = "to resume"
    FAILED = "failed"
    DAMAGED = "damaged"
    OTHER_CODE = "other code"
    DONE = "done"


def state_of(folder: RunFolder, cell: Cell) -> State:
    if is_finished(folder):
        if damaged_files(folder):
            return State.DAMAGED
        return State.DONE if read_json(folder.result).get("code") == digest(cell.code) else State.OTHER_CODE
    if folder.error.exists():
        return State.FAILED
    return State.TO_RESUME if folder.checkpoint.exists() else State.TO_RUN


def is_finished(folder: RunFolder) -> bool:
    try:
        return "format" in read_json(folder.result)
    except (OSError, ValueError, TypeError):
        return False


@contextmanager
def claimed(folder: RunFolder, wait: bool = False) -> Iterator[None]:
    """Keeps other processes out, or raises filelock's Timeout. The system frees a dead process's claim."""
    is_new = not folder.path.exists()
    folder.path.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.lock).acquire(blocking=wait):
        try:
            _adopt_rerun(folder)
            yield
        finally:
            folder.lock.unlink(missing_ok=True)
            if is_new:
                _remove_if_empty(folder)


def carry_out(
    folder: RunFolder,
    cell: Cell,
    train: Callable[[RunFolder], Any],
    replaces: bool,
    keeps_refusal: bool = False,
) -> None:
    """Starts or resumes in a claimed folder. If it `replaces` a run, that stands until the new one is whole.

    A failure leaves error.txt. Bad input or a bad setting leaves nothing, unless it `keeps_refusal`.
    """
    work = folder.rerun if replaces else folder
    if replaces and work.path.exists() and (work.error.exists() or not is_begun_as(work, cell)):
        shutil.rmtree(work.path)
    work.error.unlink(missing_ok=True)
    try:
        _clear_for_resume(work)
        write_json(work.cell, cell.describe())
        train(work)
    except Exception as error:
        has_work = work.checkpoint.exists() or work.result.exists()
        if isinstance(error, ValueError) and not keeps_refusal and not has_work:
            remove_run(work)
            _remove_if_empty(folder.rerun)
        else:
            with suppress(OSError):  # the disk may be full
                write_atomically(work.error, traceback.format_exc())
        raise
    _adopt_rerun(folder)


def is_begun_as(folder: RunFolder, cell: Cell) -> bool:
    """Whether what lies there is this very run, by this very code."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        record = folder.read_cell()
        begun = record["hash"], record["seed"], read_json(folder.provenance)["code"]
        return begun == (cell.hash, cell.spec.seed, cell.code)
    return False


def drop_work_of_other_code(folder: RunFolder, cell: Cell) -> None:
    """Of an unfinished run. Its result would be that of neither version."""
    may_resume = folder.checkpoint.is_file() and folder.provenance.is_file() and is_whole(folder.provenance)
    if may_resume and read_json(folder.provenance).get("code") != cell.code:
        logging.getLogger(__name__).info(f"{cell.title} was begun with other code, so it starts again.")
        folder.checkpoint.unlink()


def _clear_for_resume(folder: RunFolder) -> None:
    """Without a whole checkpoint, and the provenance that has its thread count, a run starts afresh."""
    for path in (folder.path, folder.model):
        remove_partial_files(path)
    if folder.result.is_file() and not is_whole(folder.result):
        logging.getLogger(__name__).warning(f"Note: {folder.result} was damaged, and is made again.")
    damaged = [
        path for path in (folder.checkpoint, folder.provenance) if path.is_file() and not is_whole(path)
    ]
    if damaged and folder.checkpoint.is_file():
        logging.getLogger(__name__).warning(f"Note: {damaged[0]} was damaged, so the run starts again.")
        folder.checkpoint.unlink()
    set_edits_aside(folder)
    if not folder.checkpoint.is_file():
        remove_wandb_files(folder)  # the run is about to get another id


def _adopt_rerun(folder: RunFolder) -> None:
    """A kill at any point is made good by the next call: the new name says that the old run is gone."""
    ready = folder.path / READY
    if folder.rerun.result.is_file():
        remove_run(folder)
        folder.rerun.path.rename(ready)
    if ready.exists():
        move_into(ready, folder.path)


def _remove_if_empty(folder: RunFolder) -> None:
    with suppress(OSError):
        folder.path.rmdir()
