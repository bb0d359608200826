"""Maximum mean discrepancy (Long et al., ICML 2015), as Bousmalis et al. 2016 ran it for ATDA's Table 1."""

from collections.abc import Callable, Sequence

from torch import Tensor
from torch.optim import Optimizer

from shiftlab.data.errors import require_number
from shiftlab.datamodules.contract import Batch
from shiftlab.models.losses import scaled_mmd, squared_mmd
from shiftlab.models.networks import EncoderFactory, HeadFactory, build_around_code, build_encoder, build_head
from shiftlab.systems.two_domains import TwoDomains, weighted_sum


class MMD(TwoDomains):
    """The penalty acts on the first fully connected layer, once step 0 has trained the classifier.

    With `on_encoder` it acts on what the head receives, which on small images is the last convolution.
    """

    pretrains = True

    def __init__(
        self,
        input_shape: Sequence[int],
        class_count: int,
        encoder: EncoderFactory,
        head: HeadFactory,
        optimizer: Callable[..., Optimizer],
        weight: float,
        mixed_batches: bool = False,
        on_encoder: bool = False,
        scaled_kernels: bool = False,
    ) -> None:
        require_number("weight", weight)
        if on_encoder:
            before, width = build_encoder(encoder, input_shape)
            after = build_head(head, width, class_count)
        else:
            before, after, _ = build_around_code(encoder, head, input_shape, class_count)
        super().__init__(before, after, optimizer, mixed_batches)
        self.weight = weight
        self.discrepancy = scaled_mmd if scaled_kernels else squared_mmd

    def training_step(self, batch: Batch) -> dict[str, Tensor]:
        source, target = self.encode_both(batch)
        return weighted_sum(
            source=(1, self.class_loss(source, target, batch["source"].labels)),
            mmd=(self.weight if self.current_epoch else 0, self.discrepancy(source, target)),
        )
