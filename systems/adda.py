"""Adversarial discriminative domain adaptation (Tzeng, Hoffman, Saenko and Darrell, CVPR 2017)."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import softplus
from torch.optim import Optimizer

from shiftlab.datamodules.contract import Batch
from shiftlab.models import networks
from shiftlab.models.networks import EncoderFactory, HeadFactory, build_encoder, build_head, cut_at_classifier
from shiftlab.systems.two_domains import TwoDomains


class ADDA(TwoDomains):
    """Step 0 trains on the source. A copy of its encoder then learns to pass the target off as the source.

    The source's encoder and the last layer stay as they are (Eq. 9).
    """

    pretrains = updates_itself = True

    def __init__(
        self,
        input_shape: Sequence[int],
        class_count: int,
        encoder: EncoderFactory,
        head: HeadFactory,
        optimizer: Callable[..., Optimizer],
        adversarial_optimizer: Callable[..., Optimizer],
        domain_units: Sequence[int],
    ) -> None:
        network, width = build_encoder(encoder, input_shape)
        before, last = cut_at_classifier(torch.nn.Sequential(network, build_head(head, width, class_count)))
        super().__init__(before, last, optimizer, mixed_batches=False)
        self.source_encoder = copy.deepcopy(before).requires_grad_(False)
        self.discriminator = networks.head(next(last.parameters()).shape[1], 1, domain_units)
        self.make_adversarial_optimizer = adversarial_optimizer

    def configure_optimizers(self) -> list[Optimizer]:
        return [
            self.make_optimizer([*self.encoder.parameters(), *self.head.parameters()]),
            self.make_adversarial_optimizer(self.discriminator.parameters()),
            self.make_adversarial_optimizer(
                [each for each in self.encoder.parameters() if each.requires_grad]
            ),
        ]

    def on_train_epoch_end(self) -> None:
        if not self.current_epoch:
            self.source_encoder.load_state_dict(self.encoder.state_dict())

    def training_step(self, batch: Batch) -> dict[str, Tensor] | None:
        optimizers: Any = self.optimizers()
        for_source, for_discriminator, for_target = optimizers
        source, target = (self.augmented(batch[name].inputs) for name in ("source", "target"))
        if not self.current_epoch:
            loss = self.label_loss(self.head(self.encoder(source)), batch["source"].labels)
            self.update(for_source, loss)
            return {"loss": loss.detach()}
        if len(target) < 2:  # batch normalisation needs two rows
            return None
        with torch.no_grad():
            real = self.source_encoder(source)
        mapped = self.encoder(target)
        # The discriminator's logit is for "source", and softplus(-x) is -log sigmoid(x).
        telling = (
            softplus(-self.discriminator(real)).mean() + softplus(self.discriminator(mapped.detach())).mean()
        )
        self.update(for_discriminator, telling)
        # The encoder has the inverted labels of Eq. 7, whose gradient is stronger than a reversal's.
        passing = softplus(-self.discriminator(mapped)).mean()
        self.update(for_target, passing)
        return {"loss": passing.detach(), "domain_loss": telling.detach() / 2}
