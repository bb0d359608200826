"""Typed access to what a Trainer holds."""

from typing import Any

from lightning import Trainer

from shiftlab.datamodules.contract import TargetPool


def target_pool(trainer: Trainer) -> TargetPool:
    holder: Any = trainer
    return holder.datamodule


def is_last_step(trainer: Trainer) -> bool:
    return trainer.current_epoch + 1 == trainer.max_epochs
