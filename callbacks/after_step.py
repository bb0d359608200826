"""The base of the callbacks that act between two steps of a method."""

from typing import Any

from lightning import Callback, Trainer


class AfterStep(Callback):
    """A step is one epoch. `after_step` follows its last batch.

    `on_train_epoch_end` would be too late: Lightning validates before it, and a Trainer's own callbacks get
    it before a system's do. All would see a model without its averaged weights or the target's statistics.
    """

    needs_target = False
    """Whether it reads the target's rows from the DataModule."""
    _is_due = False

    def after_step(self, trainer: Trainer, system: Any) -> None:
        raise NotImplementedError

    def on_train_batch_end(self, trainer: Trainer, system: Any, outputs: Any, batch: Any, index: int) -> None:
        self._is_due = index + 1 < trainer.num_training_batches
        if not self._is_due:
            self.after_step(trainer, system)

    def on_train_epoch_end(self, trainer: Trainer, system: Any) -> None:
        if self._is_due:  # the step was cut short
            self._is_due = False
            self.after_step(trainer, system)


def log_step(system: Any, values: dict[str, Any]) -> None:
    """One value for the whole step."""
    system.log_dict(
        values, on_step=False, on_epoch=True, batch_size=1, sync_dist=system.trainer.world_size > 1
    )
