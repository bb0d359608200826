"""Mean losses for each step."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import torch
from lightning import LightningModule, Trainer
from torch import Tensor

from shiftlab.callbacks.after_step import AfterStep, log_step


class Losses(AfterStep):
    """Logs what `training_step` returns once a step, since `log` costs more than a small batch does."""

    def on_train_epoch_start(self, trainer: Trainer, system: LightningModule) -> None:
        self.values: dict[str, list[Tensor]] = defaultdict(list)

    def on_train_batch_end(self, trainer: Trainer, system: Any, outputs: Any, batch: Any, index: int) -> None:
        if isinstance(outputs, Mapping):
            for name, value in outputs.items():
                self.values[name].append(value.detach())
        super().on_train_batch_end(trainer, system, outputs, batch, index)

    def after_step(self, trainer: Trainer, system: LightningModule) -> None:
        means = {name: torch.stack(values).float().mean() for name, values in self.values.items()}
        # The last update comes after the last loss, so the weights are checked too.
        for name, value in {**means, **dict(system.named_parameters())}.items():
            if not value.isfinite().all():
                raise FloatingPointError(
                    f"'{name}' is not finite at step {trainer.current_epoch}; "
                    "lower the learning rate or scale the inputs"
                )
        log_step(system, means)
