"""What a launcher's worker does with one cell."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import Timeout

from shiftlab.data.cache import digest
from shiftlab.experiments.config.composer import allow_imports_from
from shiftlab.experiments.runs.cell import Cell
from shiftlab.experiments.runs.folder import RunFolder
from shiftlab.experiments.runs.lifecycle import carry_out, claimed, drop_work_of_other_code, is_finished
from shiftlab.experiments.runs.ownership import keep_earlier
from shiftlab.experiments.specs.scenarios import Opened
from shiftlab.files import read_json
from shiftlab.models.libraries import broken_library

EXPECTED_ERRORS = (ValueError, OSError, FloatingPointError)


@dataclass(frozen=True)
class Job:
    cell: Cell
    replace: str | None
    """For a forced rerun, the state of the folder that it replaces."""
    workers: int
    alone: bool
    """The command is this one run."""

    @property
    def work(self) -> RunFolder:
        return self.cell.folder if self.replace is None else self.cell.folder.rerun

    def is_done(self) -> bool:
        """A forced job is done once any sweep has replaced the result, so two of them rerun it once."""
        return is_finished(self.cell.folder) and result_stamp(self.cell.folder) != self.replace


def result_stamp(folder: RunFolder) -> str:
    return str(folder.result.stat().st_mtime_ns) if folder.result.is_file() else "unfinished"


def run_job_file(
    sweep_dir: Path,
    around: Callable[[], AbstractContextManager[Any]],
    config: Any,
    opened: Opened | None = None,
) -> str | None:
    """The launcher's task. The job comes from a file, so editing a config cannot change a running sweep."""
    path = sweep_dir / f"{config.job}.json"
    fields = read_json(path)
    job = Job(**fields | {"cell": Cell(**fields["cell"])})
    allow_imports_from(job.cell.spec.config_dir)
    try:
        with claimed(job.cell.folder), around():
            path.with_suffix(".started").touch()
            failure = None if job.is_done() else _run(job, opened)
    except Timeout:
        path.with_suffix(".busy").touch()
        return None
    with suppress(OSError):  # a run that was refused leaves no folder to show in later reports
        job.cell.folder.path.rmdir()
    try:
        if failure:
            path.with_suffix(".failed").write_text(failure, encoding="utf-8")
    except OSError:  # the disk may be full
        return failure
    return None


def _run(job: Job, opened: Opened | None) -> str | None:
    cell, folder = job.cell, job.cell.folder

    def train(work: RunFolder) -> None:
        from shiftlab.experiments.training.experiment import run_cell

        run_cell(cell, work, opened, job.workers, cell.title if job.workers == 1 else None)

    try:
        if is_finished(folder) and read_json(folder.result).get("code") != digest(cell.code):
            keep_earlier(folder)
        if not is_finished(folder) and cell.repeats is None:
            drop_work_of_other_code(folder, cell)
        carry_out(folder, cell, train, replaces=job.replace is not None, keeps_refusal=not job.alone)
    except Exception as error:
        message = str(error) if isinstance(error, EXPECTED_ERRORS) else f"{type(error).__name__}: {error}"
        message = broken_library(error) or " ".join(message.split())
        return f"{message} (see {job.work.error})" if job.work.error.exists() else message
    if not job.alone:
        seconds, device = read_json(folder.result)["seconds"], read_json(folder.provenance)["device"]
        logging.getLogger("shiftlab.progress").info(f"{cell.title}: finished in {seconds:.0f} s on {device}")
    return None
