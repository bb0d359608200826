"""Running cells through a Hydra launcher until each has finished or failed."""

import logging
import shutil
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from dataclasses import asdict
from functools import partial
from itertools import count
from pathlib import Path
from types import SimpleNamespace, TracebackType
from typing import Any, Self

from filelock import FileLock, Timeout
from hydra._internal.callbacks import Callbacks
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig, read_write

from shiftlab.conf.values import absolute
from shiftlab.experiments.config.composer import Composer, literal, uninterpolated
from shiftlab.experiments.runs.cell import Cell
from shiftlab.experiments.runs.hardware import device_line, usable_gpus
from shiftlab.experiments.runs.lifecycle import claimed
from shiftlab.experiments.sweep.job import Job, result_stamp, run_job_file
from shiftlab.files import write_atomically, write_json


class Launcher:
    """Each job runs inside `around`, in whatever process, so that a command can show its messages."""

    def __init__(
        self,
        composer: Composer,
        config: DictConfig,
        alone: bool,
        around: Callable[[], AbstractContextManager[Any]] = nullcontext,
    ) -> None:
        self.around = around
        self.config = config
        self.alone = alone
        self.opened = composer.opened
        self.context = HydraContext(composer.loader, Callbacks(config))
        self.numbers = count()
        self.failures: dict[str, str] = {}
        self.sweep_dir: Path | None = None
        self.said: set[str] = set()
        self.held = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        # A cluster's queued jobs still need their files, and its logs are worth keeping.
        if self.sweep_dir is not None and not (self.sweep_dir / ".submitit").exists():
            shutil.rmtree(self.sweep_dir, ignore_errors=True)
        self.held.close()

    @property
    def runs_here(self) -> bool:
        """Whether the jobs get this machine's hardware, and not a cluster's."""
        return self.config.hydra.launcher._target_.endswith(
            (".BasicLauncher", ".JoblibLauncher", ".LocalLauncher")
        )

    def run(self, cells: Sequence[Cell], forced: Sequence[Cell] = ()) -> None:
        if not (every := [*cells, *forced]):
            return
        if self.runs_here:
            for device in dict.fromkeys(cell.spec.device for cell in every):
                self._say(device_line(device, (cell.spec.method for cell in every)))
        workers = self._workers(every)
        jobs = [Job(cell, None, workers, self.alone) for cell in cells]
        jobs += [Job(cell, result_stamp(cell.folder), workers, self.alone) for cell in forced]
        for cell in cells:
            # From now on a report shows the run as missing.
            if not cell.folder.cell.exists():
                write_json(cell.folder.cell, cell.describe())
        while jobs:
            jobs = self._launch(jobs)

    def _launch(self, jobs: list[Job]) -> list[Job]:
        """Returns the jobs that need another try."""
        sweep_dir = self._prepare_sweep_dir()
        files = [sweep_dir / f"{next(self.numbers)}.json" for _ in jobs]
        for job, file in zip(jobs, files, strict=True):
            write_json(file, asdict(job))
        crash: Exception | None = None
        raised: dict[int, object] = {}
        try:
            raised = self._hand_over(sweep_dir, [file.stem for file in files])
        except BrokenProcessPool as error:
            crash = error
        except Exception as error:
            cause = " ".join(str(error).split())[:300]
            raise ValueError(
                f"The launcher stopped: {cause} "
                "Jobs that are queued go on; repeat the command to finish the rest"
            ) from error
        again: list[Job] = []
        suspects: list[Job] = []
        for index, (job, file) in enumerate(zip(jobs, files, strict=True)):
            if file.with_suffix(".busy").exists() and not job.is_done():
                logging.getLogger(__name__).warning(
                    f"{job.cell.title}: waiting for another sweep that is running it"
                )
                with claimed(job.cell.folder, wait=True):
                    again.append(job)
            elif job.is_done():
                continue
            elif file.with_suffix(".failed").exists() or crash is None:
                failed = file.with_suffix(".failed")
                message = failed.read_text(encoding="utf-8") if failed.exists() else ""
                self.failures[job.cell.title] = message or str(raised.get(index))
            else:
                (suspects if file.with_suffix(".started").exists() else again).append(job)
        if crash is not None and not suspects and len(again) == len(jobs):
            raise ValueError(f"The launcher's workers died before any job began: {crash}")
        return self._retry_alone(suspects, len(jobs) == 1) + [job for job in again if not job.is_done()]

    def _hand_over(self, sweep_dir: Path, names: list[str]) -> dict[int, object]:
        """What each job returned or raised, by its position."""
        task, hydra = partial(run_job_file, sweep_dir, self.around), self.config.hydra
        if hydra.launcher._target_.endswith(".BasicLauncher") and not (hydra.callbacks or hydra.job.env_set):
            # That launcher would only compose a config for each job, which takes longer than a small run.
            return {index: task(SimpleNamespace(job=name), self.opened) for index, name in enumerate(names)}
        launcher = Plugins.instance().instantiate_launcher(self.context, task, self.config)
        returns = launcher.launch([[f"+job={name}"] for name in names], initial_job_idx=int(names[0]))
        return {index: each._return_value for index, each in enumerate(returns)}

    def _retry_alone(self, suspects: list[Job], was_alone: bool) -> list[Job]:
        """One dead worker takes joblib's whole pool with it. Alone, only the job at fault dies again."""
        if not was_alone:
            return [again for job in suspects for again in self._launch([job])]
        for job in suspects:
            message = "Its process was killed or crashed; it may have run out of memory"
            write_atomically(job.work.error, message + "\n")
            self.failures[job.cell.title] = message
        return []

    def _workers(self, cells: Sequence[Cell]) -> int:
        """How many jobs share this machine's cores."""
        launcher = self.config.hydra.launcher
        if launcher._target_.endswith("submitit_launcher.LocalLauncher"):
            return len(cells)
        if "n_jobs" not in launcher:
            return 1
        from joblib import effective_n_jobs

        workers = min(len(cells), effective_n_jobs(launcher.n_jobs))
        gpus = [usable_gpus(device) for device in {cell.spec.device for cell in cells}]
        slots = len(set().union(*gpus)) * max(cell.spec.jobs_per_gpu for cell in cells)
        if all(gpus) and slots < workers:
            # More workers would only wait, each with its share of the cores and of the GPU's memory.
            self._say(f"Jobs run {slots} at a time, as the GPUs allow; jobs_per_gpu puts more on each.")
            with read_write(self.config.hydra):
                launcher.n_jobs = workers = slots
        return workers

    def _say(self, line: str) -> None:
        if line not in self.said:
            self.said.add(line)
            logging.getLogger(__name__).info(line)

    def _prepare_sweep_dir(self) -> Path:
        if self.sweep_dir is None:
            parent = absolute(self.config.output_dir) / ".sweeps"
            parent.mkdir(parents=True, exist_ok=True)
            with FileLock(parent / "lock"):
                _remove_abandoned(parent)
                self.sweep_dir = Path(tempfile.mkdtemp(dir=parent, prefix="sweep"))
                self.held.enter_context(FileLock(self.sweep_dir / "lock"))
            with read_write(self.config.hydra):
                self.config.hydra.sweep.dir = uninterpolated(str(self.sweep_dir))
                self.config.hydra.overrides.hydra.append(f"hydra.sweep.dir={literal(self.sweep_dir)}")
        return self.sweep_dir


def _remove_abandoned(parent: Path) -> None:
    """The job files of commands that were killed. A cluster's jobs may outlive theirs."""
    for folder in parent.glob("sweep*"):
        if not (folder / ".submitit").exists():
            with suppress(Timeout, OSError), FileLock(folder / "lock").acquire(blocking=False):
                shutil.rmtree(folder, ignore_errors=True)
