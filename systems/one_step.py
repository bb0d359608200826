"""The base of the methods that are solved, and not trained by gradients."""

from typing import Any

from shiftlab.datamodules.contract import Layout
from shiftlab.systems.base import Method


class OneStep(Method):
    """Its one batch holds every row of the target, and one epoch is all that it takes."""

    updates_itself = True

    def batch_layout(self, rows: int, is_first_step: bool) -> Layout:
        return {"target": {"pools": ["target"], "rows": "all"}}

    def configure_optimizers(self) -> None:
        return None

    def on_train_batch_end(self, *_: Any) -> None:
        # ModelCheckpoint saves only after an update has been counted, and there is no optimiser to count one.
        self.trainer.fit_loop.epoch_loop.manual_optimization.optim_step_progress.increment_completed()
        self.trainer.should_stop = True
