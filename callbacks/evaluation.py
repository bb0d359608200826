"""Accuracy while training, and the final scores. These see the truth, and change nothing."""

from typing import Any

import numpy as np
import torch
from lightning import Callback, Trainer
from torchmetrics.functional.classification import multiclass_accuracy, multiclass_confusion_matrix

from shiftlab.callbacks.access import target_pool
from shiftlab.datamodules.contract import HasHeads
from shiftlab.datamodules.rows import Rows
from shiftlab.datamodules.split import Split
from shiftlab.models.inference import apply, evaluating


class Evaluation(Callback):
    """The curves of the paper's Figure 4a-f. They use validation rows; the test rows wait until the end."""

    def __init__(self, split: Split) -> None:
        self.target_labels = torch.from_numpy(split.truth.target_labels)
        self.validation = validation_sets(split)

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
        system.log_dict(found)


def validation_sets(split: Split) -> dict[str, Rows]:
    target = Rows(split.training.target.inputs, split.truth.target_labels).take(split.truth.validation)
    sets = {
        "target_validation": split.truth.held_out or target,
        "source_validation": split.truth.source_validation,
    }
    return {name: rows for name, rows in sets.items() if rows is not None and len(rows)}


def accuracy(scores: torch.Tensor, labels: np.ndarray) -> float:
    return float(np.mean(scores.argmax(1).numpy() == labels))


def classification_report(scores: torch.Tensor, labels: np.ndarray) -> tuple[float, float, list[list[int]]]:
    """Accuracy, mean recall over the classes that occur, and the confusion matrix (true classes in rows)."""
    arguments = (scores.argmax(1), torch.from_numpy(labels), scores.shape[1])
    confusion = multiclass_confusion_matrix(*arguments)
    # torchmetrics' own macro average counts a class that is predicted but absent as a recall of 0.
    recalls = multiclass_accuracy(*arguments, average="none")[confusion.sum(1) > 0]
    return accuracy(scores, labels), recalls.double().mean().item(), confusion.tolist()


def _head_accuracies(system: HasHeads, rows: Rows, device: torch.device) -> dict[str, float]:
    names: list[str] = []

    def stacked(inputs: torch.Tensor) -> torch.Tensor:
        heads = system.heads(inputs)
        names[:] = heads
        return torch.stack(list(heads.values()), 1)

    scores = apply(stacked, rows.inputs, device)
    return {f"{name}_accuracy": accuracy(scores[:, index], rows.labels) for index, name in enumerate(names)}
