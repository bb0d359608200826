"""Asymmetric tri-training (Saito, Ushiku and Harada, ICML 2017)."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from lightning import Callback
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.optim import Optimizer

from shiftlab.callbacks.pseudo_labeler import PseudoLabeler
from shiftlab.callbacks.target_statistics import TargetStatistics
from shiftlab.data.errors import require_count, require_number
from shiftlab.datamodules.contract import Batch, Layout, Part
from shiftlab.models import losses
from shiftlab.models.given import fresh_copy, given_encoder, given_head
from shiftlab.models.layers import UnitLength
from shiftlab.models.networks import EncoderFactory, HeadFactory
from shiftlab.models.selection import agreed_labels
from shiftlab.systems.base import Method


class ATDA(Method):
    """A shared encoder F, two labellers F1 and F2, and the target head Ft, which is the final classifier.

    One epoch is one outer step of Algorithm 1, and epoch 0 is the pre-training. Both take the same update;
    they differ in their batches. `labelers` holds source rows, and later pseudo-labelled ones too.
    `target_head` holds source rows, and later pseudo-labelled ones alone. Two optional parts join
    both: `labeled` target rows, and `unlabeled` ones. A callback labels the target after each epoch.

    Args:
        encoder: F, from inputs to features. It is a module, or a factory that takes `input_shape`.
        target_head: Ft, from features to class scores. It is a module, or a factory that takes `width` and
            `class_count`.
        labeler_head: F1 and F2 are copies of it with fresh weights. By default, they are copies of Ft.
        optimizer: Makes an optimiser of some parameters, as `partial(torch.optim.SGD, lr=0.01)` does.
        threshold: A pseudo-label needs both labellers to agree, and one to be surer than this.
        weight_constraint: λ of Eq. 1, which keeps the labellers' first layers apart.
        constraint_rows: Estimates that term from so many rows of its matrix, which is faster.
        stop_target_gradient, stop_labeler_gradient: Keep that head's gradient from the encoder.
        augmentation: Changes a batch of inputs, in training alone.
        label_smoothing: Of the cross-entropies.
        unlabeled_with_pseudo_labels: Whether an `unlabeled` part joins Ft's batches after epoch 0 too.
        one_head: Ft also stands for both labellers, which leaves plain self-training.
        unit_second_scores: F2's scores have length 1, so it is never sure and never stops learning.
        input_shape, class_count: Only factories need them.

    Example:
        >>> system = ATDA(nn.Sequential(nn.Linear(4, 16), nn.ReLU()), nn.Linear(16, 3))
        >>> system(torch.zeros(2, 4)).shape
        torch.Size([2, 3])
    """

    pretrains = updates_itself = True

    def __init__(
        self,
        encoder: nn.Module | EncoderFactory,
        target_head: nn.Module | HeadFactory,
        labeler_head: nn.Module | HeadFactory | None = None,
        optimizer: Callable[..., Optimizer] = torch.optim.Adam,
        threshold: float = 0.9,
        weight_constraint: float = 0.01,
        constraint_rows: int | None = None,
        stop_target_gradient: bool = False,
        stop_labeler_gradient: bool = False,
        augmentation: Callable[[Tensor], Tensor] | None = None,
        label_smoothing: float = 0.0,
        unlabeled_with_pseudo_labels: bool = True,
        one_head: bool = False,
        unit_second_scores: bool = False,
        input_shape: Sequence[int] | None = None,
        class_count: int | None = None,
    ) -> None:
        super().__init__()
        require_number("label_smoothing", label_smoothing, 0, 1)
        require_number("threshold", threshold, 0, 1)
        require_number("weight_constraint", weight_constraint)
        if constraint_rows is not None:
            require_count("constraint_rows", constraint_rows, 1)
        self.encoder, width = given_encoder(encoder, input_shape)
        pattern = target_head if labeler_head is None else labeler_head
        self.labelers = nn.ModuleList(given_head(fresh_copy(pattern), width, class_count) for _ in range(2))
        self.target_head = given_head(target_head, width, class_count)
        if unit_second_scores:
            self.labelers[1] = nn.Sequential(self.labelers[1], UnitLength())
        if one_head:
            self.labelers, weight_constraint = nn.ModuleList([self.target_head] * 2), 0
        self.make_optimizer = optimizer
        self.threshold = threshold
        self.weight_constraint = weight_constraint
        self.constraint_rows = constraint_rows
        self.stop_target_gradient = stop_target_gradient
        self.stop_labeler_gradient = stop_labeler_gradient
        self.augmentation = augmentation
        self.label_smoothing = label_smoothing
        self.unlabeled_with_pseudo_labels = unlabeled_with_pseudo_labels

    def usual_callbacks(self) -> list[Callback]:
        return [TargetStatistics(), PseudoLabeler()]

    def batch_layout(self, rows: int, is_first_step: bool) -> Layout:
        return {
            "labelers": {"pools": ["source", "pseudo"], "rows": rows},
            "target_head": {"pools": ["source" if is_first_step else "pseudo"], "rows": rows},
            "labeled": {"pools": ["labeled"], "rows": max(2, rows // 4)},
        }

    def configure_optimizers(self) -> list[Optimizer]:
        # As in the authors' code, both optimisers hold F, each with its own momentum.
        return [
            self.make_optimizer([*self.encoder.parameters(), *heads.parameters()])
            for heads in (self.labelers, self.target_head)
        ]

    def training_step(self, batch: Batch) -> dict[str, Tensor]:
        optimizers: Any = self.optimizers()
        labeled, unlabeled = batch.get("labeled"), batch.get("unlabeled")
        loss, constraint = self._labeler_losses(_joined(batch["labelers"], labeled), unlabeled)
        self.update(optimizers[0], loss + self.weight_constraint * constraint)
        found = {"loss": loss.detach() / 2, "weight_constraint": constraint.detach()}
        # Batch normalisation needs two rows; with fewer pseudo-labels Ft waits for the next step.
        if "target_head" in batch and len(batch["target_head"].labels) > 1:
            part = _joined(batch["target_head"], labeled)
            if self.current_epoch and not self.unlabeled_with_pseudo_labels:
                unlabeled = None
            features = self._features(part, unlabeled, self.stop_target_gradient)
            loss = self._loss(self.target_head(features), part.labels)
            self.update(optimizers[1], loss)
            found["target_head_loss"] = loss.detach()
        return found

    def _labeler_losses(self, part: Part, unlabeled: Part | None) -> tuple[Tensor, Tensor]:
        """The two terms of Eq. 1."""
        features = self._features(part, unlabeled, self.stop_labeler_gradient)
        first, second = (self._loss(labeler(features), part.labels) for labeler in self.labelers)
        if not self.weight_constraint:
            return first + second, first.new_zeros(())
        first_weight, second_weight = map(losses.first_weight, self.labelers)
        return first + second, losses.weight_constraint(first_weight, second_weight, self.constraint_rows)

    def _features(self, part: Part, unlabeled: Part | None, stop_gradient: bool) -> Tensor:
        # Unlabelled target rows ride along only to enter the batch statistics, as in the authors' code.
        inputs = part.inputs if unlabeled is None else torch.cat([part.inputs, unlabeled.inputs])
        with torch.set_grad_enabled(not stop_gradient):
            return self.encoder(self.augmentation(inputs) if self.augmentation else inputs)

    def _loss(self, scores: Tensor, labels: Tensor) -> Tensor:
        return cross_entropy(scores[: len(labels)], labels, label_smoothing=self.label_smoothing)

    def pseudo_label(self, inputs: Tensor) -> Tensor:
        features = self.encoder(inputs)
        first, second = (labeler(features).float().softmax(1) for labeler in self.labelers)
        return agreed_labels(first, second, self.threshold)

    def encode(self, inputs: Tensor) -> Tensor:
        return self.encoder(inputs)

    def heads(self, inputs: Tensor) -> dict[str, Tensor]:
        features = self.encoder(inputs)
        first, second = (labeler(features) for labeler in self.labelers)
        return {"f1": first, "f2": second, "ft": self.target_head(features)}

    def predictor(self) -> nn.Module:
        return nn.Sequential(self.encoder, self.target_head)


def _joined(part: Part, more: Part | None) -> Part:
    if more is None:
        return part
    return Part(torch.cat([part.inputs, more.inputs]), torch.cat([part.labels, more.labels]))
