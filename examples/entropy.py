"""A method from outside the package: entropy minimisation (Grandvalet and Bengio 2004)."""

from collections.abc import Callable, Sequence

from lightning import LightningModule
from torch import Tensor, nn
from torch.optim import Optimizer

from shiftlab.datamodules.contract import Batch
from shiftlab.models.networks import EncoderFactory, HeadFactory, build_encoder, build_head


class EntropyMinimization(LightningModule):
    def __init__(
        self,
        input_shape: Sequence[int],
        class_count: int,
        encoder: EncoderFactory,
        head: HeadFactory,
        optimizer: Callable[..., Optimizer],
        weight: float,
    ) -> None:
        super().__init__()
        features, width = build_encoder(encoder, input_shape)
        self.network = nn.Sequential(features, build_head(head, width, class_count))
        self.make_optimizer = optimizer
        self.weight = weight

    def configure_optimizers(self) -> Optimizer:
        return self.make_optimizer(self.parameters())

    def training_step(self, batch: Batch) -> dict[str, Tensor]:
        supervised = nn.functional.cross_entropy(self.network(batch["source"].inputs), batch["source"].labels)
        log_probabilities = self.network(batch["target"].inputs).log_softmax(1)
        entropy = -(log_probabilities.exp() * log_probabilities).sum(1).mean()
        return {"loss": supervised + self.weight * entropy, "entropy": entropy.detach()}

    def predictor(self) -> nn.Module:
        return self.network
