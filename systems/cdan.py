"""Conditional adversarial domain adaptation (Long et al., NeurIPS 2018)."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.optim import Optimizer

from shiftlab.data.errors import require_number
from shiftlab.datamodules.contract import Batch, progress
from shiftlab.models.adversarial import DomainAdversary, Multilinear, reversal_schedule
from shiftlab.models.losses import certainty_weights
from shiftlab.models.networks import EncoderFactory, HeadFactory, build_around_code
from shiftlab.systems.two_domains import TwoDomains, weighted_sum


class CDAN(TwoDomains):
    """DANN whose domain head sees the features together with the predictions, which pass no gradient.

    With `entropy_weights`, sure rows count more: the paper's CDAN+E.
    """

    def __init__(
        self,
        input_shape: Sequence[int],
        class_count: int,
        encoder: EncoderFactory,
        head: HeadFactory,
        optimizer: Callable[..., Optimizer],
        domain_units: Sequence[int],
        weight: float,
        mixed_batches: bool = False,
        entropy_weights: bool = True,
    ) -> None:
        require_number("weight", weight)
        before, after, width = build_around_code(encoder, head, input_shape, class_count)
        super().__init__(before, after, optimizer, mixed_batches)
        self.conditioned = Multilinear(width, class_count)
        self.adversary = DomainAdversary(self.conditioned.width, domain_units)
        self.weight = weight
        self.entropy_weights = entropy_weights

    def training_step(self, batch: Batch, index: int) -> dict[str, Tensor]:
        features = self.encode_both(batch)
        scores = self.score_pair(*features)
        joint = map(self.conditioned, features, (each.detach().softmax(1) for each in scores))
        reversal = reversal_schedule(progress(self.trainer, index))
        says = certainty_weights(torch.cat(scores)) if self.entropy_weights else None
        return weighted_sum(
            source=(1, self.label_loss(scores[0], batch["source"].labels)),
            domain=(self.weight, self.adversary(*joint, reversal, says)),
        )
