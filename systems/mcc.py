"""Minimum class confusion (Jin et al., ECCV 2020)."""

from collections.abc import Callable, Sequence

from torch import Tensor
from torch.optim import Optimizer

from shiftlab.data.errors import require_number, require_positive
from shiftlab.datamodules.contract import Batch
from shiftlab.models.losses import class_confusion
from shiftlab.models.networks import EncoderFactory, HeadFactory, build_encoder, build_head
from shiftlab.systems.two_domains import TwoDomains, weighted_sum


class MCC(TwoDomains):
    """Pushes the target's rows away from the classes' borders, once step 0 has trained the classifier."""

    pretrains = True

    def __init__(
        self,
        input_shape: Sequence[int],
        class_count: int,
        encoder: EncoderFactory,
        head: HeadFactory,
        optimizer: Callable[..., Optimizer],
        temperature: float,
        weight: float,
        mixed_batches: bool = False,
    ) -> None:
        require_positive("temperature", temperature)
        require_number("weight", weight)
        network, width = build_encoder(encoder, input_shape)
        super().__init__(network, build_head(head, width, class_count), optimizer, mixed_batches)
        self.temperature = temperature
        self.weight = weight

    def training_step(self, batch: Batch) -> dict[str, Tensor]:
        source, target = self.score_pair(*self.encode_both(batch))
        return weighted_sum(
            source=(1, self.label_loss(source, batch["source"].labels)),
            confusion=(self.weight if self.current_epoch else 0, class_confusion(target, self.temperature)),
        )
