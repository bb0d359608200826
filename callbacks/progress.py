"""One progress bar for the whole fit."""

from typing import Any

from lightning import Callback, LightningModule, Trainer
from tqdm import tqdm


class Progress(Callback):
    """Shows only on a terminal."""

    def __init__(self, title: str) -> None:
        self.title = title
        self.bar: tqdm | None = None

    def on_train_start(self, trainer: Trainer, system: LightningModule) -> None:
        layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
        self.bar = tqdm(
            None,
            self.title,
            trainer.max_epochs,
            False,
            initial=trainer.current_epoch,
            disable=None,
            bar_format=layout,
        )

    def on_train_batch_end(
        self, trainer: Trainer, system: LightningModule, outputs: Any, batch: Any, index: int
    ) -> None:
        if self.bar is not None and not self.bar.disable:
            self.bar.update(trainer.current_epoch + (index + 1) / trainer.num_training_batches - self.bar.n)

    def on_train_epoch_end(self, trainer: Trainer, system: LightningModule) -> None:
        accuracy = trainer.callback_metrics.get("target_validation_accuracy")
        if self.bar is not None and accuracy is not None:
            self.bar.set_postfix_str(f"validation {accuracy:.1%}", refresh=False)

    def on_train_end(self, trainer: Trainer, system: LightningModule) -> None:
        self._close()

    def on_exception(self, trainer: Trainer, system: LightningModule, exception: BaseException) -> None:
        self._close()

    def _close(self) -> None:
        if self.bar is not None:
            self.bar.close()
