"""A method that is a LightningModule: `assemble`, a Trainer, and the run's folder."""

import json
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from lightning import Callback, LightningDataModule, LightningModule, Trainer
from lightning.pytorch.callbacks import Checkpoint
from lightning.pytorch.plugins.environments import LightningEnvironment
from lightning.pytorch.utilities.exceptions import MisconfigurationException, SIGTERMException
from torch.multiprocessing import ProcessRaisedException

from shiftlab.callbacks.progress import Progress
from shiftlab.callbacks.ranks import log_only_errors
from shiftlab.callbacks.record import AtomicCheckpointIO, Record
from shiftlab.conf.instantiate import instantiate
from shiftlab.datamodules.contract import HasDetails
from shiftlab.datamodules.splitting.split import TrainingData
from shiftlab.experiments.specs.run import MethodSpec
from shiftlab.experiments.training import trainer_parts
from shiftlab.experiments.training.assembly import Run, assemble
from shiftlab.experiments.training.learner import Fitted, Journal, Task
from shiftlab.models.description import describe
from shiftlab.models.devices import distrust_card_count
from shiftlab.models.predictor import NetworkPredictor

distrust_card_count()


class LightningLearner:
    def __init__(self, method: MethodSpec) -> None:
        self.method = method

    def fit(self, data: TrainingData, task: Task) -> Fitted:
        run = assemble(self.method, data, task, task.journal.held_out if task.journal else None)
        if task.journal is None:
            options = instantiate(task.trainer.for_inner_fits().options)
            fit(run.system, run.datamodule, run.epochs, task.device, precision=run.precision, **options)
            recorded = {}
        else:
            recorded = _fit_in_folder(run, task, task.journal)
        system, names = run.system, [name for name, _ in task.teachers]
        return Fitted(
            NetworkPredictor(system.predictor(), system.outputs, task.device),
            system.details(names) if isinstance(system, HasDetails) else {},
            system=system,
            **recorded,
        )


def _fit_in_folder(run: Run, task: Task, journal: Journal) -> dict[str, Any]:
    """Starts or resumes. Returns the fields of `Fitted` that the folder has kept track of."""
    json.dumps(describe(run.system.predictor()))  # a network that cannot be saved fails before training
    run.system.configure_optimizers()  # and so does an optimiser with a bad setting
    folder, options = journal.folder, trainer_parts.options(task.trainer, journal)
    is_spawned = "strategy" in options
    record = Record(folder.curves, folder.checkpoint, None if is_spawned else journal.on_curves)
    progress = [Progress(journal.progress_title)] if journal.progress_title else []
    callbacks = [*journal.diagnostics(), *progress, *options.pop("callbacks"), record]
    resume = folder.checkpoint if folder.checkpoint.is_file() else None
    fit(
        run.system,
        run.datamodule,
        run.epochs,
        task.device,
        callbacks,
        resume,
        precision=run.precision,
        **options,
    )
    if is_spawned:
        record.read_back()
    return {
        "curves": record.rows,
        "earlier_seconds": record.earlier_seconds,
        "selection": trainer_parts.selection(
            [*callbacks, *run.system.method_callbacks], len(record.rows), run.epochs
        ),
    }


def fit(
    system: LightningModule,
    datamodule: LightningDataModule,
    epochs: int,
    device: str = "cpu",
    callbacks: Sequence[Callback] = (),
    resume: Path | None = None,
    **options: Any,
) -> None:
    """A stock Trainer's fit, but quiet, and with no validation, logger or checkpoint unless asked."""
    log_only_errors()
    place = torch.device(device)
    usual: dict[str, Any] = {
        "accelerator": place.type,
        "devices": 1 if place.index is None else [place.index],
        "max_epochs": epochs,
        "callbacks": list(callbacks),
        # LightningEnvironment turns off Lightning's SLURM requeue, which would race the launcher's.
        "plugins": [LightningEnvironment(), AtomicCheckpointIO()],
        "enable_checkpointing": any(isinstance(callback, Checkpoint) for callback in callbacks),
        "enable_progress_bar": False,
        "enable_model_summary": False,
        "logger": False,
        "limit_val_batches": 0,
        "num_sanity_val_steps": 0,
    }
    with warnings.catch_warnings():
        # Advice on workers, loggers and optimisers, none of which applies to rows that are taken by index.
        warnings.filterwarnings("ignore", module=r"lightning\.")
        try:
            Trainer(**usual | options).fit(system, datamodule=datamodule, ckpt_path=resume, weights_only=True)
        except MisconfigurationException as error:
            raise ValueError(f"Lightning refuses this: {error}") from error
        except ProcessRaisedException as error:
            kind, _, cause = str(error).strip().splitlines()[-1].partition(": ")
            raise (ValueError(cause) if kind == "ValueError" else RuntimeError(f"{kind}: {cause}")) from error
        except SIGTERMException:
            # Lightning would exit with status 0.
            raise SystemExit(143) from None
        except SystemExit as stop:
            if isinstance(stop.__context__, KeyboardInterrupt):
                raise KeyboardInterrupt from None
            raise
