"""A method that is a LightningModule, with its DataModule and callbacks."""

import json
import logging
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from lightning import Callback, LightningDataModule, LightningModule, Trainer
from lightning.pytorch.plugins.environments import LightningEnvironment
from lightning.pytorch.utilities.exceptions import SIGTERMException

from shiftlab.callbacks.losses import Losses
from shiftlab.callbacks.progress import Progress
from shiftlab.callbacks.record import AtomicCheckpointIO, Record
from shiftlab.callbacks.reseed import Reseed
from shiftlab.datamodules.contract import HasDetails
from shiftlab.datamodules.splitting.split import TrainingData
from shiftlab.models.description import describe
from shiftlab.models.devices import distrust_card_count
from shiftlab.models.predictor import NetworkPredictor
from shiftlab.specs.instantiate import instantiate
from shiftlab.specs.run import MethodSpec
from shiftlab.training.learner import Fitted, Task

distrust_card_count()


class LightningLearner:
    def __init__(self, method: MethodSpec) -> None:
        self.method = method

    def fit(self, data: TrainingData, task: Task) -> Fitted:
        node, journal, record = self.method.node, task.journal, None
        if self.method.follow_target:
            from shiftlab.training.follow_target import following

            data = following(data, task, "target_labels" in self.method.uses)
        torch.manual_seed(task.seed)
        system = instantiate(
            node["system"],
            input_shape=data.input_shape,
            class_count=task.class_count,
            teacher_count=len(task.teachers),
            teacher_networks=[network for _, network in task.teachers],
        )
        datamodule = instantiate(node["datamodule"], data=data, seed=task.seed)
        callbacks = [instantiate(each) for each in node.get("callbacks", {}).values() if each is not None]
        if journal is not None:
            json.dumps(describe(system.predictor()))  # a network that cannot be saved fails before training
            system.configure_optimizers()  # and so does an optimiser with a bad setting
            record = Record(journal.folder.curves, journal.folder.checkpoint, journal.on_curves)
            progress = [Progress(journal.progress_title)] if journal.progress_title else []
            callbacks += [*journal.diagnostics(), *progress, record]
        checkpoint = None if record is None else record.checkpoint
        fit(
            system,
            datamodule,
            callbacks,
            self.method.steps,
            task.seed,
            task.device,
            task.precision,
            checkpoint,
        )
        return Fitted(
            NetworkPredictor(system.predictor(), getattr(system, "outputs", "logits"), task.device),
            system.details([name for name, _ in task.teachers]) if isinstance(system, HasDetails) else {},
            curves=record.rows if record else [],
            earlier_seconds=record.earlier_seconds if record else 0.0,
            system=system,
        )


def fit(
    system: LightningModule,
    datamodule: LightningDataModule,
    callbacks: Sequence[Callback],
    steps: int,
    seed: int,
    device: str = "cpu",
    precision: Any = "32-true",
    checkpoint: Path | None = None,
) -> None:
    """Epoch 0 and `steps` more, from the checkpoint if there is one."""
    for name in ("lightning", "lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.ERROR)
    place = torch.device(device)
    with warnings.catch_warnings():
        # Advice on workers, loggers and optimisers, none of which applies to rows that are taken by index.
        warnings.filterwarnings("ignore", module=r"lightning\.")
        trainer = Trainer(
            accelerator=place.type,
            devices=1 if place.index is None else [place.index],
            precision=precision,
            max_epochs=steps + 1,
            callbacks=[Reseed(seed), Losses(), *callbacks],
            # LightningEnvironment turns off Lightning's SLURM requeue, which would race the launcher's.
            plugins=[LightningEnvironment(), AtomicCheckpointIO()],
            reload_dataloaders_every_n_epochs=1,
            enable_checkpointing=any(isinstance(callback, Record) for callback in callbacks),
            enable_progress_bar=False,
            enable_model_summary=False,
            logger=False,
        )
        resume = checkpoint if checkpoint is not None and checkpoint.is_file() else None
        try:
            trainer.fit(system, datamodule=datamodule, ckpt_path=resume, weights_only=True)
        except SIGTERMException:
            # Lightning would exit with status 0.
            raise SystemExit(143) from None
        except SystemExit as stop:
            if isinstance(stop.__context__, KeyboardInterrupt):
                raise KeyboardInterrupt from None
            raise
