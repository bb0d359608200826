"""Progress over the whole fit."""

from typing import Any

from lightning import Callback, LightningModule, Trainer

from shiftlab.progress import ProgressBar


class Progress(Callback):
    def __init__(self, title: str) -> None:
        self.title = title
        self.shown: ProgressBar | None = None

    def on_train_start(self, trainer: Trainer, system: LightningModule) -> None:
        if trainer.is_global_zero:
            self.shown = ProgressBar(
                self.title,
                _batches(trainer, trainer.max_epochs or 1),
                _batches(trainer, trainer.current_epoch),
            )

    def on_train_batch_end(
        self, trainer: Trainer, system: LightningModule, outputs: Any, batch: Any, index: int
    ) -> None:
        if self.shown is not None:
            self.shown.reach(_batches(trainer, trainer.current_epoch) + index + 1)

    def on_train_epoch_end(self, trainer: Trainer, system: LightningModule) -> None:
        accuracy = trainer.callback_metrics.get("target_validation_accuracy")
        if self.shown is not None and accuracy is not None:
            self.shown.bar.set_postfix_str(f"validation {accuracy:.1%}", refresh=False)

    def on_train_end(self, trainer: Trainer, system: LightningModule) -> None:
        self._close()

    def on_exception(self, trainer: Trainer, system: LightningModule, exception: BaseException) -> None:
        self._close()

    def _close(self) -> None:
        if self.shown is not None:
            self.shown.bar.close()


def _batches(trainer: Any, steps: int) -> int:
    """Those of the first so many steps. Step 0 is often several times as long as the others."""
    data = trainer.datamodule
    return data.first.iterations + (steps - 1) * data.later.iterations if steps else 0
