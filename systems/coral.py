"""Deep CORAL (Sun and Saenko, ECCV workshops 2016)."""

from collections.abc import Callable, Sequence

from torch import Tensor
from torch.optim import Optimizer

from shiftlab.data.errors import require_number
from shiftlab.datamodules.contract import Batch
from shiftlab.models.losses import covariance_distance
from shiftlab.models.networks import EncoderFactory, HeadFactory, build_around_code
from shiftlab.systems.two_domains import TwoDomains, weighted_sum


class CORAL(TwoDomains):
    """Draws together the two domains' covariances of the first fully connected layer.

    With `on_scores` it takes the class scores, as the paper does. A hidden layer can escape by shrinking.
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
        on_scores: bool = False,
    ) -> None:
        require_number("weight", weight)
        before, after, _ = build_around_code(encoder, head, input_shape, class_count)
        super().__init__(before, after, optimizer, mixed_batches)
        self.weight = weight
        self.on_scores = on_scores

    def training_step(self, batch: Batch) -> dict[str, Tensor]:
        codes = self.encode_both(batch)
        scores = self.score_pair(*codes)
        return weighted_sum(
            source=(1, self.label_loss(scores[0], batch["source"].labels)),
            coral=(self.weight, covariance_distance(*(scores if self.on_scores else codes))),
        )
