"""Domain-adversarial training (Ganin and Lempitsky, ICML 2015)."""

from collections.abc import Callable, Sequence

from torch import Tensor
from torch.optim import Optimizer

from shiftlab.data.errors import require_number
from shiftlab.datamodules.contract import Batch, progress
from shiftlab.models.adversarial import DomainAdversary, reversal_schedule
from shiftlab.models.networks import EncoderFactory, HeadFactory, build_encoder, build_head
from shiftlab.systems.two_domains import TwoDomains, weighted_sum


class DANN(TwoDomains):
    """As in the paper, the schedule scales the encoder's gradient alone, not the domain head's."""

    def __init__(
        self,
        input_shape: Sequence[int],
        class_count: int,
        encoder: EncoderFactory,
        head: HeadFactory,
        optimizer: Callable[..., Optimizer],
        domain_units: Sequence[int],
        reversal: float,
        mixed_batches: bool = False,
    ) -> None:
        require_number("reversal", reversal)
        network, width = build_encoder(encoder, input_shape)
        super().__init__(network, build_head(head, width, class_count), optimizer, mixed_batches)
        self.adversary = DomainAdversary(width, domain_units)
        self.reversal = reversal

    def training_step(self, batch: Batch, index: int) -> dict[str, Tensor]:
        source, target = self.encode_both(batch)
        reversal = self.reversal * reversal_schedule(progress(self.trainer, index))
        return weighted_sum(
            source=(1, self.class_loss(source, target, batch["source"].labels)),
            domain=(1, self.adversary(source, target, reversal)),
        )
