"""What the baselines share: a classifier that sees a `source` and a `target` part in each batch."""

from collections.abc import Callable
from typing import Any

import torch
from lightning import Callback
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.optim import Optimizer

from shiftlab.callbacks.target_statistics import TargetStatistics
from shiftlab.datamodules.contract import Batch, Layout
from shiftlab.systems.base import Method


class TwoDomains(Method):
    """With `mixed_batches`, both domains share batch normalisation's statistics; else each has its own.

    A subclass adds `training_step`. `family=plus` and fine-tuning set the two attributes below.
    """

    augmentation: Callable[[Tensor], Tensor] | None = None
    label_smoothing: float = 0.0

    def __init__(
        self, encoder: nn.Module, head: nn.Module, optimizer: Callable[..., Optimizer], mixed_batches: bool
    ) -> None:
        super().__init__()
        self.encoder = encoder
        self.head = head
        self.make_optimizer = optimizer
        self.mixed_batches = mixed_batches

    def usual_callbacks(self) -> list[Callback]:
        return [TargetStatistics()]

    def batch_layout(self, rows: int, is_first_step: bool) -> Layout:
        return {name: {"pools": [name], "rows": rows} for name in ("source", "target")}

    def configure_optimizers(self) -> Any:
        return self.make_optimizer(self.parameters())

    def augmented(self, inputs: Tensor) -> Tensor:
        return self.augmentation(inputs) if self.augmentation else inputs

    def encode_both(self, batch: Batch) -> tuple[Tensor, Tensor]:
        return self.encode_pair(*(self.augmented(batch[name].inputs) for name in ("source", "target")))

    def encode_pair(self, source: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        return self._paired(self.encoder, source, target)

    def score_pair(self, source: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        """Class scores from the two domains' features."""
        return self._paired(self.head, source, target)

    def _paired(self, layers: nn.Module, source: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        # One row has no statistics of its own.
        if self.mixed_batches or len(target) < 2:
            return layers(torch.cat([source, target])).split([len(source), len(target)])
        return layers(source), layers(target)

    def class_loss(self, source: Tensor, target: Tensor, labels: Tensor) -> Tensor:
        scores = self.head(torch.cat([source, target]) if self.mixed_batches else source)
        return self.label_loss(scores[: len(labels)], labels)

    def label_loss(self, scores: Tensor, labels: Tensor) -> Tensor:
        return cross_entropy(scores, labels, label_smoothing=self.label_smoothing)

    def encode(self, inputs: Tensor) -> Tensor:
        return self.encoder(inputs)

    def predictor(self) -> nn.Module:
        return nn.Sequential(self.encoder, self.head)


def weighted_sum(**terms: tuple[float, Tensor]) -> dict[str, Tensor]:
    """`loss`, and each term without its weight, for the curves."""
    total = torch.stack([weight * value.float() for weight, value in terms.values()]).sum()
    return {"loss": total} | {f"{name}_loss": value.detach() for name, (_, value) in terms.items()}
