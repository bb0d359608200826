"""Maximum mean discrepancy (Long et al., ICML 2015), as Bousmalis et al. 2016 ran it for ATDA's Table 1."""

from collections.abc import Callable, Sequence

from torch import Tensor
from torch.optim import Optimizer

from shiftlab.datamodules.contract import Batch
from shiftlab.datamodules.ranges import require_number
from shiftlab.models.losses import squared_mmd
from shiftlab.models.networks import EncoderFactory, HeadFactory, build_around_code
from shiftlab.systems.two_domains import TwoDomains, weighted_sum


class MMD(TwoDomains):
    """The penalty acts on the first fully connected layer, once step 0 has trained the classifier."""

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

    def training_step(self, batch: Batch) -> dict[str, Tensor]:
        source, target = self.encode_both(batch)
        return weighted_sum(
            source=(1, self.class_loss(source, target, batch["source"].labels)),
            mmd=(self.weight if self.current_epoch else 0, squared_mmd(source, target)),
        )
