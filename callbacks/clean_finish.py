"""The last steps without augmentation."""

from typing import Any

from lightning import Callback, Trainer

from shiftlab.data.errors import require_number
from shiftlab.datamodules.contract import progress


class CleanFinish(Callback):
    """For the last `share` of the run, a small network spends its capacity on inputs as they really are."""

    def __init__(self, share: float) -> None:
        require_number("clean_share", share, 0, 1)
        self.share = share

    def on_train_batch_start(self, trainer: Trainer, system: Any, batch: Any, index: int) -> None:
        if progress(trainer, index) >= 1 - self.share:
            system.augmentation = None
