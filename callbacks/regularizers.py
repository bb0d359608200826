"""Lending a recipe's augmentation and label smoothing to a method that names none of its own."""

from collections.abc import Callable
from typing import Any

from lightning import Callback, Trainer
from torch import Tensor

from shiftlab.data.errors import require_number


class Regularizers(Callback):
    def __init__(self, augmentation: Callable[[Tensor], Tensor] | None, label_smoothing: float) -> None:
        require_number("label_smoothing", label_smoothing, 0, 1)
        self.augmentation = augmentation
        self.label_smoothing = label_smoothing

    def on_fit_start(self, trainer: Trainer, system: Any) -> None:
        if not hasattr(system, "augmentation"):
            raise ValueError(f"{type(system).__name__} takes no augmentation; derive it from TwoDomains")
        system.augmentation, system.label_smoothing = self.augmentation, self.label_smoothing
