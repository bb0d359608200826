"""Margin disparity discrepancy (Zhang, Liu, Long and Jordan, ICML 2019)."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.optim import Optimizer

from shiftlab.data.errors import require_number, require_positive
from shiftlab.datamodules.contract import Batch, progress
from shiftlab.models.adversarial import reversal_schedule, reverse_gradient
from shiftlab.models.losses import avoidance
from shiftlab.models.networks import EncoderFactory, HeadFactory, build_encoder, build_head
from shiftlab.systems.two_domains import TwoDomains, weighted_sum


class MDD(TwoDomains):
    """A second head learns to repeat the first on the source and to contradict it on the target.

    The encoder hinders that, through a gradient reversal.
    `margin` is the paper's gamma, and `reversal` its eta.
    """

    def __init__(
        self,
        input_shape: Sequence[int],
        class_count: int,
        encoder: EncoderFactory,
        head: HeadFactory,
        optimizer: Callable[..., Optimizer],
        margin: float,
        reversal: float,
        mixed_batches: bool = False,
    ) -> None:
        require_positive("margin", margin)
        require_number("reversal", reversal)
        network, width = build_encoder(encoder, input_shape)
        super().__init__(network, build_head(head, width, class_count), optimizer, mixed_batches)
        self.adversary = build_head(head, width, class_count)
        self.margin = margin
        self.reversal = reversal

    def training_step(self, batch: Batch, index: int) -> dict[str, Tensor]:
        features = self.encode_both(batch)
        source, target = self.score_pair(*features)
        reversal = self.reversal * reversal_schedule(progress(self.trainer, index))
        contrary = self.adversary(reverse_gradient(torch.cat(features), reversal))
        on_source, on_target = contrary.split([len(source), len(target)])
        # The combined cross-entropy of the paper's Section 4.2.
        return weighted_sum(
            source=(1, self.label_loss(source, batch["source"].labels)),
            source_disparity=(self.margin, cross_entropy(on_source, source.argmax(1))),
            target_disparity=(1, avoidance(on_target, target.argmax(1))),
        )
