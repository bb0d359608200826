"""What a launcher's worker does with one cell."""

import logging
import shutil
import traceback
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import Timeout

from shiftlab.config.composer import allow_imports_from
from shiftlab.files import read_json, write_atomically
from shiftlab.models.libraries import broken_library
from shiftlab.runs.cell import Cell
from shiftlab.runs.folder import RunFolder
from shiftlab.runs.ownership import adopt_rerun, discard

EXPECTED_ERRORS = (ValueError, OSError, FloatingPointError)


@dataclass(frozen=True)
class Job:
    cell: Cell
    replace: str | None
    """For a forced rerun, the state of the folder that it replaces."""
    workers: int
    alone: bool
    """The command is this one run."""

    def is_done(self) -> bool:
        """A forced job is done once any sweep has replaced the result, so two of them rerun it once."""
        return is_finished(self.cell.folder) and result_stamp(self.cell.folder) != self.replace


def is_finished(folder: RunFolder) -> bool:
    try:
        return "format" in read_json(folder.result)
    except (OSError, ValueError, TypeError):
        return False


def result_stamp(folder: RunFolder) -> str:
    return str(folder.result.stat().st_mtime_ns) if folder.result.is_file() else "unfinished"


def run_job_file(
    sweep_dir: Path, around: Callable[[], AbstractContextManager[Any]], config: Any
) -> str | None:
    """The launcher's task. The job comes from a file, so editing a config cannot change a running sweep."""
    path = sweep_dir / f"{config.job}.json"
    fields = read_json(path)
    job = Job(**fields | {"cell": Cell(**fields["cell"])})
    allow_imports_from(job.cell.spec.config_dir)
    lock = job.cell.folder.lock()
    try:
        lock.acquire(blocking=False)
    except Timeout:
        path.with_suffix(".busy").touch()
        return None
    try:
        path.with_suffix(".started").touch()
        with around():
            failure = _run(job)
        if failure:
            try:
                path.with_suffix(".failed").write_text(failure, encoding="utf-8")
            except OSError:  # the disk may be full
                return failure
    finally:
        lock.release()
    return None


def _run(job: Job) -> str | None:
    folder = job.cell.folder
    adopt_rerun(folder)
    if job.is_done():
        return None
    work = folder if job.replace is None else folder.rerun
    if job.replace is not None and work.error.is_file():
        shutil.rmtree(work.path)
    try:
        from shiftlab.training.experiment import run_cell

        work.error.unlink(missing_ok=True)
        result = run_cell(job.cell, work, job.workers, job.cell.title if job.workers == 1 else None)
    except Exception as error:
        return _record_failure(job, work, error)
    adopt_rerun(folder)
    if not job.alone:
        device = read_json(folder.provenance)["device"]
        logging.getLogger("shiftlab.progress").info(
            f"{job.cell.title}: finished in {result['seconds']:.0f} s on {device}"
        )
    return None


def _record_failure(job: Job, work: RunFolder, error: Exception) -> str:
    message = str(error) if isinstance(error, EXPECTED_ERRORS) else f"{type(error).__name__}: {error}"
    message = broken_library(error) or " ".join(message.split())
    if job.alone and isinstance(error, ValueError) and not work.curves.exists():
        # A mistyped setting should not stay in every later report.
        discard(work)
        return message
    with suppress(OSError):  # the disk may be full
        write_atomically(work.error, traceback.format_exc())
        return f"{message} (see {work.error})"
    return message
