"""What a method asks of its Trainer."""

from typing import Any

from lightning import Callback, Trainer
from lightning.pytorch.strategies import DDPStrategy, SingleDeviceStrategy

from shiftlab.callbacks.after_step import AfterStep
from shiftlab.callbacks.pseudo_labeler import PseudoLabeler
from shiftlab.datamodules.contract import TargetPool


class Requirements(Callback):
    """Refuses the settings under which a method would train something else than it says."""

    def setup(self, trainer: Trainer, system: Any, stage: str) -> None:
        self.has_begun_step = False
        if stage == "fit" and (fault := _fault(trainer, system)):
            raise ValueError(f"{type(system).__name__} {fault}")

    def on_train_epoch_start(self, trainer: Trainer, system: Any) -> None:
        self.has_begun_step = True

    def on_train_batch_start(self, trainer: Trainer, system: Any, batch: Any, index: int) -> None:
        if not self.has_begun_step:
            raise ValueError(f"{type(system).__name__} resumes only from a checkpoint at the end of an epoch")


def _fault(trainer: Trainer, system: Any) -> str | None:
    holder: Any = trainer
    needs_target = any(isinstance(each, AfterStep) and each.needs_target for each in holder.callbacks)
    if needs_target and not isinstance(holder.datamodule, TargetPool):
        return (
            "reads the target's rows between epochs. Give `fit` the datamodule of shiftlab.build, "
            "or a shiftlab.DomainsDataModule"
        )
    labels_rows = any(isinstance(each, PseudoLabeler) for each in holder.callbacks)
    if system.pretrains and hasattr(system, "pseudo_label") and not labels_rows:
        return "needs a PseudoLabeler among its `method_callbacks`, or it never sees the target"
    if not isinstance(trainer.strategy, SingleDeviceStrategy | DDPStrategy):
        return "trains on one device, or with the strategy ddp"
    if trainer.world_size > 1 and system.configure_optimizers() is None:
        return "is solved in one step, on one device; set devices=1"
    if system.updates_itself and trainer.accumulate_grad_batches > 1:
        return "makes its own updates, and accumulates no gradients; use larger batches"
    if holder.fast_dev_run:
        return None
    if trainer.max_steps != -1 or not trainer.max_epochs or trainer.max_epochs < 0:
        return "plans its schedule by the epochs; set max_epochs, and leave max_steps alone"
    if holder.overfit_batches or not trainer.limit_train_batches:
        return "draws new batches in each epoch; leave overfit_batches and limit_train_batches=0 out"
    if trainer.val_check_interval != 1.0 or not isinstance(trainer.val_check_interval, float):
        return "is whole only at the end of an epoch; leave val_check_interval alone"
    if system.pretrains and trainer.max_epochs == 1:
        return "learns from the source alone in its first epoch, so with max_epochs=1 it would adapt nothing"
    return None
