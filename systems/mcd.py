"""Maximum classifier discrepancy (Saito, Watanabe, Ushiku and Harada, CVPR 2018)."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from shiftlab.data.errors import require_count, require_number
from shiftlab.datamodules.contract import Batch
from shiftlab.models.networks import EncoderFactory, HeadFactory, build_encoder, build_head
from shiftlab.models.stored.voting import Members, Vote
from shiftlab.systems.two_domains import TwoDomains


class MCD(TwoDomains):
    """Two heads learn to disagree on the target, and the encoder learns to make them agree.

    Step 0 has only the paper's step A, since the network is not pretrained.
    """

    pretrains = updates_itself = True
    head: Members

    def __init__(
        self,
        input_shape: Sequence[int],
        class_count: int,
        encoder: EncoderFactory,
        head: HeadFactory,
        optimizer: Callable[..., Optimizer],
        encoder_updates: int,
        weight: float,
    ) -> None:
        require_count("encoder_updates", encoder_updates, 1)
        require_number("weight", weight)
        network, width = build_encoder(encoder, input_shape)
        heads = Members(build_head(head, width, class_count) for _ in range(2))
        super().__init__(network, heads, optimizer, mixed_batches=False)
        self.vote = Vote(2, class_count)
        self.encoder_updates = encoder_updates
        self.weight = weight

    def configure_optimizers(self) -> list[Optimizer]:
        return [self.make_optimizer(part.parameters()) for part in (self.encoder, self.head)]

    def training_step(self, batch: Batch) -> dict[str, Tensor]:
        optimizers: Any = self.optimizers()
        for_encoder, for_heads = optimizers
        source, labels = self.augmented(batch["source"].inputs), batch["source"].labels
        # Step A: everything learns the source (Eq. 3).
        loss = self._source_loss(self.encoder(source), labels)
        self.update(optimizers, loss)
        target = self.augmented(batch["target"].inputs)
        if not self.current_epoch or len(target) < 2:
            return {"loss": loss.detach() / 2}
        # Step B: the heads part on the target, and keep to the source (Eq. 4).
        with torch.no_grad():
            source_features, target_features = self.encoder(source), self.encoder(target)
        discrepancy = self._discrepancy(target_features)
        self.update(for_heads, self._source_loss(source_features, labels) - self.weight * discrepancy)
        # Step C: the encoder closes that gap (Eq. 6).
        for _ in range(self.encoder_updates):
            self.update(for_encoder, self.weight * self._discrepancy(self.encoder(target)))
        return {"loss": loss.detach() / 2, "discrepancy": discrepancy.detach()}

    def _source_loss(self, features: Tensor, labels: Tensor) -> Tensor:
        first, second = (self.label_loss(head(features), labels) for head in self.head)
        return first + second

    def _discrepancy(self, features: Tensor) -> Tensor:
        """Eq. 1: the mean absolute difference of the two heads' probabilities."""
        first, second = self.head(features).float().unbind(1)
        return (first - second).abs().mean()

    def predictor(self) -> nn.Module:
        return nn.Sequential(self.encoder, self.head, self.vote)
