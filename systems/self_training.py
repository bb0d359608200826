"""Self-training: the classifier learns from the target rows that it is sure of (Lee 2013)."""

from collections.abc import Callable, Sequence

import torch
from lightning import Callback
from torch import Tensor
from torch.optim import Optimizer

from shiftlab.callbacks.pseudo_labeler import PseudoLabeler
from shiftlab.data.errors import require_number
from shiftlab.datamodules.contract import Batch, Layout
from shiftlab.models.networks import EncoderFactory, HeadFactory, build_encoder, build_head
from shiftlab.models.selection import REJECTED
from shiftlab.systems.two_domains import TwoDomains


class SelfTraining(TwoDomains):
    """The batch's `target` part holds the pseudo-labelled rows, if the last step found any."""

    pretrains = True

    def __init__(
        self,
        input_shape: Sequence[int],
        class_count: int,
        encoder: EncoderFactory,
        head: HeadFactory,
        optimizer: Callable[..., Optimizer],
        threshold: float,
        mixed_batches: bool = False,
    ) -> None:
        require_number("threshold", threshold, 0, 1)
        network, width = build_encoder(encoder, input_shape)
        super().__init__(network, build_head(head, width, class_count), optimizer, mixed_batches)
        self.threshold = threshold

    def usual_callbacks(self) -> list[Callback]:
        return [*super().usual_callbacks(), PseudoLabeler(growth_steps=1)]

    def batch_layout(self, rows: int, is_first_step: bool) -> Layout:
        return {"source": {"pools": ["source"], "rows": rows}, "target": {"pools": ["pseudo"], "rows": rows}}

    def training_step(self, batch: Batch) -> Tensor:
        source = batch["source"]
        if "target" not in batch:
            return self.label_loss(self.head(self.encoder(self.augmented(source.inputs))), source.labels)
        scores = torch.cat(self.score_pair(*self.encode_both(batch)))
        return self.label_loss(scores, torch.cat([source.labels, batch["target"].labels]))

    def pseudo_label(self, inputs: Tensor) -> Tensor:
        confidence, labels = self.head(self.encoder(inputs)).float().softmax(1).max(1)
        return torch.where(confidence >= self.threshold, labels, REJECTED)
