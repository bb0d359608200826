"""The learning rate's schedules."""

from typing import Any

from lightning import Callback, LightningModule, Trainer

from shiftlab.data.errors import require_count, require_number, require_positive
from shiftlab.datamodules.contract import progress


class Schedule(Callback):
    """Scales each parameter group's own rate."""

    def on_fit_start(self, trainer: Trainer, system: LightningModule) -> None:
        # A checkpoint's scaled rates are loaded only after this.
        self.rates = [[group["lr"] for group in each.param_groups] for each in trainer.optimizers]

    def scale(self, trainer: Trainer, factor: float) -> None:
        for optimizer, rates in zip(trainer.optimizers, self.rates, strict=True):
            for group, rate in zip(optimizer.param_groups, rates, strict=False):
                group["lr"] = rate * factor


class LearningRateDrop(Schedule):
    """Multiplies the rate by `factor` for the last `final_steps` steps. It has no state to resume."""

    def __init__(self, final_steps: int, factor: float = 0.1) -> None:
        require_count("final_steps", final_steps)
        require_positive("factor", factor)
        self.final_steps = final_steps
        self.factor = factor

    def on_train_epoch_start(self, trainer: Trainer, system: LightningModule) -> None:
        assert trainer.max_epochs is not None
        if trainer.current_epoch >= max(1, trainer.max_epochs - self.final_steps):
            self.scale(trainer, self.factor)


class InverseDecay(Schedule):
    """Ganin and Lempitsky's rate / (1 + pace * p)^power, at progress p. A power of 0 changes nothing."""

    def __init__(self, power: float = 0.75, pace: float = 10) -> None:
        require_number("power", power)
        require_number("pace", pace)
        self.power = power
        self.pace = pace

    def on_train_batch_start(self, trainer: Trainer, system: LightningModule, batch: Any, index: int) -> None:
        if self.power:
            self.scale(trainer, (1 + self.pace * progress(trainer, index)) ** -self.power)


class LinearDecay(Schedule):
    """The full rate at first, then a straight line to nothing over the last `share` of the run."""

    def __init__(self, share: float) -> None:
        require_number("decay_share", share, 0, 1)
        self.share = share

    def on_train_batch_start(self, trainer: Trainer, system: LightningModule, batch: Any, index: int) -> None:
        left = 1 - progress(trainer, index)
        self.scale(trainer, left / max(left, self.share))
