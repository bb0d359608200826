"""Typed access to what a Trainer holds."""

from collections.abc import Callable
from typing import Any

from lightning import Trainer
from torch import Tensor

from shiftlab.datamodules.contract import TargetPool
from shiftlab.models.inference import chunk_rows, in_chunks


def target_pool(trainer: Trainer) -> TargetPool:
    holder: Any = trainer
    return holder.datamodule


def over_target(trainer: Trainer, function: Callable[[Tensor], Tensor], rows: Tensor) -> Tensor:
    """The function's outputs for these target rows, on the CPU."""
    pool = target_pool(trainer)
    size = chunk_rows(pool.target_inputs(rows[:1]).shape[1:])
    batches = pool.target_batches(rows.split(size))
    return in_chunks(lambda _: function(next(batches)), len(rows), size)


def is_last_step(trainer: Trainer) -> bool:
    return trainer.current_epoch + 1 == trainer.max_epochs
