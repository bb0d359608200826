"""An exponential moving average of the weights."""

from typing import Any

from lightning import LightningModule, Trainer
from torch import Tensor
from torch.optim.swa_utils import get_ema_multi_avg_fn

from shiftlab.callbacks.after_step import AfterStep
from shiftlab.data.errors import require_number


class WeightAveraging(AfterStep):
    """Between steps the system holds the average, so that it labels, is scored and is saved.

    The training weights wait here meanwhile. Lightning's own callback swaps only around validation loops.
    A `decay` of 0 turns it off.
    """

    def __init__(self, decay: float) -> None:
        require_number("averaging", decay, 0, 0.9999)
        self.decay = decay
        self.aside: list[Tensor] = []
        self.updates = 0

    def setup(self, trainer: Trainer, system: LightningModule, stage: str) -> None:
        if stage == "fit" and not trainer.current_epoch:  # an earlier fit's average is not this one's
            self.aside, self.updates = [], 0

    def on_train_epoch_start(self, trainer: Trainer, system: LightningModule) -> None:
        self.held = [value for value in system.state_dict().values() if value.is_floating_point()]
        self.aside = [value.to(system.device) for value in self.aside] or [each.clone() for each in self.held]
        self._swap()

    def on_train_batch_end(self, trainer: Trainer, system: Any, outputs: Any, batch: Any, index: int) -> None:
        self.updates += 1
        # A short memory at first, so that the random start is forgotten.
        decay = min(self.decay, self.updates / (self.updates + 9))
        get_ema_multi_avg_fn(decay)(self.aside, self.held, None)
        super().on_train_batch_end(trainer, system, outputs, batch, index)

    def after_step(self, trainer: Trainer, system: LightningModule) -> None:
        self._swap()

    def _swap(self) -> None:
        before = [value.clone() for value in self.held]
        for value, other in zip(self.held, self.aside, strict=True):
            value.copy_(other)
        self.aside = before

    def state_dict(self) -> dict[str, Any]:
        return {"aside": self.aside, "updates": self.updates}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.aside, self.updates = state_dict["aside"], state_dict["updates"]
