"""One Lightning fit: for a run, a teacher, an estimator or reverse validation."""

import logging
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from lightning import Callback, LightningDataModule, LightningModule, Trainer
from lightning.pytorch.plugins.environments import LightningEnvironment
from lightning.pytorch.utilities.exceptions import SIGTERMException

from shiftlab import wiring
from shiftlab.callbacks.losses import Losses
from shiftlab.callbacks.record import AtomicCheckpointIO, Record
from shiftlab.callbacks.reseed import Reseed
from shiftlab.datamodules.split import TrainingData


def assemble(
    node: wiring.Config, data: TrainingData, class_count: int, seed: int, **offered: Any
) -> tuple[Any, LightningDataModule, list[Callback]]:
    """The system, DataModule and callbacks that a method's or a teacher's config names."""
    torch.manual_seed(seed)
    input_shape = list(data.target.inputs.shape[1:])
    return (
        wiring.instantiate(node["system"], input_shape=input_shape, class_count=class_count, **offered),
        wiring.instantiate(node["datamodule"], data=data, seed=seed),
        [wiring.instantiate(each) for each in node.get("callbacks", {}).values()],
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
