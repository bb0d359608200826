"""Accuracy while training. This sees the truth, and changes nothing."""

from typing import Any

import numpy as np
import torch
from lightning import Callback, Trainer

from shiftlab.callbacks.access import target_pool
from shiftlab.data.rows import Rows
from shiftlab.datamodules.contract import HasHeads
from shiftlab.datamodules.splitting.split import Split
from shiftlab.models.inference import apply, evaluating


class Evaluation(Callback):
    """The curves of the paper's Figure 4a-f. They use validation rows; the test rows wait until the end."""

    def __init__(self, split: Split) -> None:
        self.target_labels = torch.from_numpy(split.labels_outside_the_test())
        self.validation = split.validation_sets()

    def on_train_epoch_end(self, trainer: Trainer, system: Any) -> None:
        predictor, found = system.predictor(), {}
        with evaluating(system):
            for name, rows in self.validation.items():
                found[f"{name}_accuracy"] = accuracy(
                    apply(predictor, rows.inputs, system.device), rows.labels
                )
            if isinstance(system, HasHeads) and "target_validation" in self.validation:
                found |= _head_accuracies(system, self.validation["target_validation"], system.device)  # type: ignore[attr-defined]
        pool = target_pool(trainer)
        truth = self.target_labels[pool.pseudo_rows]
        if (truth >= 0).any():
            found["pseudo_label_accuracy"] = (pool.pseudo_labels == truth)[truth >= 0].double().mean().item()
        system.log_dict(found, sync_dist=trainer.world_size > 1)


def _head_accuracies(system: HasHeads, rows: Rows, device: torch.device) -> dict[str, float]:
    names: list[str] = []

    def stacked(inputs: torch.Tensor) -> torch.Tensor:
        heads = system.heads(inputs)
        names[:] = heads
        return torch.stack(list(heads.values()), 1)

    scores = apply(stacked, rows.inputs, device)
    return {f"{name}_accuracy": accuracy(scores[:, index], rows.labels) for index, name in enumerate(names)}


def accuracy(scores: Any, labels: np.ndarray) -> float:
    """`scores` (N, K) is an array, or a tensor on the CPU."""
    return float(np.mean(np.asarray(scores.argmax(1)) == labels))
