"""Plain supervised training: `source_only`, `target_only` and GDSDA's teachers."""

from collections.abc import Callable, Sequence

import torch
from lightning import LightningModule
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.optim import Optimizer

from shiftlab.datamodules.contract import Batch
from shiftlab.models.networks import EncoderFactory, HeadFactory, build_encoder, build_head


class Supervised(LightningModule):
    """Trains on the batch's `labeled` part, whichever pool that comes from, and on `more` if there is one."""

    def __init__(
        self,
        input_shape: Sequence[int],
        class_count: int,
        encoder: EncoderFactory,
        head: HeadFactory,
        optimizer: Callable[..., Optimizer],
    ) -> None:
        super().__init__()
        self.encoder, width = build_encoder(encoder, input_shape)
        self.head = build_head(head, width, class_count)
        self.make_optimizer = optimizer

    def configure_optimizers(self) -> Optimizer:
        return self.make_optimizer(self.parameters())

    def training_step(self, batch: Batch) -> Tensor:
        if "labeled" not in batch:
            raise ValueError("There is no labelled row to train on; check scenario.validation_rows")
        parts = [batch[name] for name in ("labeled", "more") if name in batch]
        inputs = torch.cat([part.inputs for part in parts]) if len(parts) > 1 else parts[0].inputs
        return cross_entropy(self.head(self.encoder(inputs)), torch.cat([part.labels for part in parts]))

    def encode(self, inputs: Tensor) -> Tensor:
        return self.encoder(inputs)

    def predictor(self) -> nn.Module:
        return nn.Sequential(self.encoder, self.head)
