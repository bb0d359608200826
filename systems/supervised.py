"""Plain supervised training: `source_only`, `target_only` and GDSDA's teachers."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.optim import Optimizer

from shiftlab.data.errors import require_number
from shiftlab.datamodules.contract import Batch, Layout
from shiftlab.models.given import given_encoder, given_head
from shiftlab.models.networks import EncoderFactory, HeadFactory
from shiftlab.systems.base import Method


class Supervised(Method):
    """Trains on the batch's `labeled` part, whichever pool that comes from, and on `more` if there is one.

    With a `DomainsDataModule`, that is the source alone: the baseline that adapting must beat.

    Args:
        encoder, head, optimizer, augmentation, label_smoothing, input_shape, class_count: As for `ATDA`.

    Example:
        >>> Supervised(nn.Linear(4, 16), nn.Linear(16, 3))(torch.zeros(2, 4)).shape
        torch.Size([2, 3])
    """

    def __init__(
        self,
        encoder: nn.Module | EncoderFactory,
        head: nn.Module | HeadFactory,
        optimizer: Callable[..., Optimizer] = torch.optim.Adam,
        augmentation: Callable[[Tensor], Tensor] | None = None,
        label_smoothing: float = 0.0,
        input_shape: Sequence[int] | None = None,
        class_count: int | None = None,
    ) -> None:
        super().__init__()
        require_number("label_smoothing", label_smoothing, 0, 1)
        self.encoder, width = given_encoder(encoder, input_shape)
        self.head = given_head(head, width, class_count)
        self.make_optimizer = optimizer
        self.augmentation = augmentation
        self.label_smoothing = label_smoothing

    def batch_layout(self, rows: int, is_first_step: bool) -> Layout:
        return {"labeled": {"pools": ["source"], "rows": rows}}

    def configure_optimizers(self) -> Optimizer:
        return self.make_optimizer(self.parameters())

    def training_step(self, batch: Batch) -> Tensor:
        if "labeled" not in batch:
            raise ValueError("There is no labelled row to train on; check scenario.validation_rows")
        parts = [batch[name] for name in ("labeled", "more") if name in batch]
        inputs = torch.cat([part.inputs for part in parts]) if len(parts) > 1 else parts[0].inputs
        scores = self.head(self.encoder(self.augmentation(inputs) if self.augmentation else inputs))
        labels = torch.cat([part.labels for part in parts])
        return cross_entropy(scores, labels, label_smoothing=self.label_smoothing)

    def encode(self, inputs: Tensor) -> Tensor:
        return self.encoder(inputs)

    def predictor(self) -> nn.Module:
        return nn.Sequential(self.encoder, self.head)
