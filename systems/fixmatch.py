"""FixMatch (Sohn et al., NeurIPS 2020), with the source as its labelled rows."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.optim import Optimizer

from shiftlab.data.errors import require_number
from shiftlab.datamodules.contract import Batch
from shiftlab.models.inference import without_noise
from shiftlab.models.losses import consistency
from shiftlab.models.networks import EncoderFactory, HeadFactory, build_encoder, build_head
from shiftlab.systems.two_domains import TwoDomains, weighted_sum


class FixMatch(TwoDomains):
    """A sure label from a weak view of a target row teaches a strong view of it.

    The strong view has dropout, and the weak one has none. `strong` and `weak` augment them, if they are set.
    """

    def __init__(
        self,
        input_shape: Sequence[int],
        class_count: int,
        encoder: EncoderFactory,
        head: HeadFactory,
        optimizer: Callable[..., Optimizer],
        strong: Callable[[Tensor], Tensor] | None,
        threshold: float,
        weight: float,
        mixed_batches: bool = False,
        weak: Callable[[Tensor], Tensor] | None = None,
    ) -> None:
        require_number("threshold", threshold, 0, 1)
        require_number("weight", weight)
        network, width = build_encoder(encoder, input_shape)
        super().__init__(network, build_head(head, width, class_count), optimizer, mixed_batches)
        self.strong = strong
        self.weak = weak
        self.threshold = threshold
        self.weight = weight

    def training_step(self, batch: Batch) -> dict[str, Tensor]:
        rows = batch["target"].inputs
        views = self.augmented(batch["source"].inputs), self.strong(rows) if self.strong else rows
        source, strong = self.score_pair(*self.encode_pair(*views))
        rows = self.weak(rows) if self.weak else rows
        with without_noise(self):
            # Batch normalisation needs two rows.
            weak = self.head(self.encoder(rows if len(rows) > 1 else torch.cat([rows, rows])))[: len(rows)]
        loss, accepted = consistency(strong, weak, self.threshold)
        source_loss = self.label_loss(source, batch["source"].labels)
        found = weighted_sum(source=(1, source_loss), consistency=(self.weight, loss))
        return found | {"accepted_share": accepted}
