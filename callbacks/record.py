"""The curves and the checkpoint, written after every other callback has had its say."""

import csv
import io
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from lightning import LightningModule, Trainer
from lightning.pytorch.callbacks import Checkpoint
from lightning.pytorch.plugins.io import TorchCheckpointIO

from shiftlab.files import write_atomically


class Record(Checkpoint):
    """Adds a row of logged values to the curves, then saves the checkpoint that holds them."""

    def __init__(
        self, curves: Path, checkpoint: Path, on_row: Callable[[list[dict[str, float]]], None] | None
    ) -> None:
        self.curves = curves
        self.checkpoint = checkpoint
        self.on_row = on_row
        self.rows: list[dict[str, float]] = []
        self.started = time.perf_counter()
        self.earlier_seconds = 0.0
        self.has_stopped = False

    @property
    def seconds(self) -> float:
        """Summed over resumes."""
        return self.earlier_seconds + time.perf_counter() - self.started

    def on_train_epoch_start(self, trainer: Trainer, system: LightningModule) -> None:
        # Lightning keeps old values, which would show in steps that did not log them.
        trainer.callback_metrics.clear()

    def on_train_epoch_end(self, trainer: Trainer, system: LightningModule) -> None:
        values = trainer.callback_metrics.items()
        logged = {name: float(f"{value.item():.7g}") for name, value in values if value.isfinite()}
        self.rows.append({"step": trainer.current_epoch, "seconds": round(self.seconds, 3), **logged})
        self.has_stopped = trainer.should_stop
        if trainer.is_global_zero:
            self.write_curves()
        trainer.save_checkpoint(self.checkpoint, weights_only=False)
        if self.on_row is not None:
            self.on_row(self.rows)

    def on_fit_start(self, trainer: Trainer, system: LightningModule) -> None:
        trainer.should_stop = self.has_stopped
        if self.rows and trainer.is_global_zero:  # a kill may have left them a step ahead of the checkpoint
            self.write_curves()

    def write_curves(self) -> None:
        names = list(dict.fromkeys(name for row in self.rows for name in row))
        writer = csv.DictWriter(text := io.StringIO(), names)
        writer.writeheader()
        writer.writerows(self.rows)
        write_atomically(self.curves, text.getvalue())

    def state_dict(self) -> dict[str, Any]:
        return {"rows": self.rows, "seconds": self.seconds, "has_stopped": self.has_stopped}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.rows = state_dict["rows"]
        self.earlier_seconds = state_dict["seconds"]
        self.has_stopped = state_dict.get("has_stopped", False)

    def read_back(self) -> None:
        """The rows that other processes have recorded."""
        state = torch.load(self.checkpoint, "cpu", weights_only=True)["callbacks"][self.state_key]
        self.rows = state["rows"]
        self.earlier_seconds = max(0.0, state["seconds"] - self.seconds)


class AtomicCheckpointIO(TorchCheckpointIO):
    """Writes beside the checkpoint and renames. Lightning's copy from the temp folder can be cut short."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        # In memory first, since torch turns the error of a full disk into one that says nothing.
        torch.save(checkpoint, content := io.BytesIO())
        write_atomically(Path(path), content.getvalue())
