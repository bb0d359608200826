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
        self, curves: Path, checkpoint: Path, on_row: Callable[[list[dict[str, float]]], None]
    ) -> None:
        self.curves = curves
        self.checkpoint = checkpoint
        self.on_row = on_row
        self.rows: list[dict[str, float]] = []
        self.started = time.perf_counter()
        self.earlier_seconds = 0.0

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
        self.write_curves()
        trainer.save_checkpoint(self.checkpoint, weights_only=False)
        self.on_row(self.rows)

    def write_curves(self) -> None:
        names = list(dict.fromkeys(name for row in self.rows for name in row))
        writer = csv.DictWriter(text := io.StringIO(), names)
        writer.writeheader()
        writer.writerows(self.rows)
        write_atomically(self.curves, text.getvalue())

    def state_dict(self) -> dict[str, Any]:
        return {"rows": self.rows, "seconds": self.seconds}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.rows = state_dict["rows"]
        self.earlier_seconds = state_dict["seconds"]
        self.write_curves()


class AtomicCheckpointIO(TorchCheckpointIO):
    """Writes beside the checkpoint and renames. Lightning's copy from the temp folder can be cut short."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        # In memory first, since torch turns the error of a full disk into one that says nothing.
        torch.save(checkpoint, content := io.BytesIO())
        write_atomically(Path(path), content.getvalue())
