"""Joint adaptation networks (Long, Zhu, Wang and Jordan, ICML 2017)."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.optim import Optimizer

from shiftlab.data.errors import require_number
from shiftlab.datamodules.contract import Batch, progress
from shiftlab.models.adversarial import reversal_schedule
from shiftlab.models.losses import joint_mmd
from shiftlab.models.networks import EncoderFactory, HeadFactory, build_around_code
from shiftlab.systems.two_domains import TwoDomains, weighted_sum


class JAN(TwoDomains):
    """An MMD between the joint distributions of the first dense layer's features and the probabilities.

    As in the paper, its weight rises with DANN's schedule.
    """

    def __init__(
        self,
        input_shape: Sequence[int],
        class_count: int,
        encoder: EncoderFactory,
        head: HeadFactory,
        optimizer: Callable[..., Optimizer],
        weight: float,
        mixed_batches: bool = False,
    ) -> None:
        require_number("weight", weight)
        before, after, _ = build_around_code(encoder, head, input_shape, class_count)
        super().__init__(before, after, optimizer, mixed_batches)
        self.weight = weight

    def training_step(self, batch: Batch, index: int) -> dict[str, Tensor]:
        features = self.encode_both(batch)
        source, target = self.score_pair(*features)
        distance = joint_mmd(torch.cat(features), torch.cat([source, target]).softmax(1), len(source))
        return weighted_sum(
            source=(1, self.label_loss(source, batch["source"].labels)),
            mmd=(self.weight * reversal_schedule(progress(self.trainer, index)), distance),
        )
