"""A method from outside the package: entropy minimisation (Grandvalet and Bengio 2004)."""

from collections.abc import Callable, Sequence

from torch import Tensor
from torch.optim import Optimizer

from shiftlab.datamodules.contract import Batch
from shiftlab.models.networks import EncoderFactory, HeadFactory, build_encoder, build_head
from shiftlab.systems.two_domains import TwoDomains, weighted_sum


class EntropyMinimization(TwoDomains):
    def __init__(
        self,
        input_shape: Sequence[int],
        class_count: int,
        encoder: EncoderFactory,
        head: HeadFactory,
        optimizer: Callable[..., Optimizer],
        weight: float,
        mixed_batches: bool,
    ) -> None:
        network, width = build_encoder(encoder, input_shape)
        super().__init__(network, build_head(head, width, class_count), optimizer, mixed_batches)
        self.weight = weight

    def training_step(self, batch: Batch) -> dict[str, Tensor]:
        source, target = self.score_pair(*self.encode_both(batch))
        entropy = -(target.softmax(1) * target.log_softmax(1)).sum(1).mean()
        return weighted_sum(
            source=(1, self.label_loss(source, batch["source"].labels)),
            entropy=(self.weight if self.current_epoch else 0, entropy),  # step 0 is the pre-training
        )
