"""Deep reconstruction-classification networks (Ghifary et al., ECCV 2016)."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import mse_loss
from torch.optim import Optimizer

from shiftlab.data.errors import require_count, require_number
from shiftlab.datamodules.contract import Batch
from shiftlab.models.decoder import ImageDecoder
from shiftlab.models.networks import EncoderFactory, HeadFactory, build_encoder, build_head
from shiftlab.systems.two_domains import TwoDomains


class DRCN(TwoDomains):
    """One encoder learns, in turn, to rebuild corrupted target images and to classify source images.

    The authors' code alternates by epoch. Here the tasks alternate by batch, each with its own optimiser.
    """

    updates_itself = True

    def __init__(
        self,
        input_shape: Sequence[int],
        class_count: int,
        encoder: EncoderFactory,
        head: HeadFactory,
        optimizer: Callable[..., Optimizer],
        decoder_filters: int,
        corruption: float,
    ) -> None:
        require_count("decoder_filters", decoder_filters, 1)
        require_number("corruption", corruption, 0, 1)
        network, width = build_encoder(encoder, input_shape)
        super().__init__(network, build_head(head, width, class_count), optimizer, mixed_batches=False)
        self.decoder = ImageDecoder(width, input_shape, decoder_filters)
        self.corruption = corruption

    def configure_optimizers(self) -> list[Optimizer]:
        return [
            self.make_optimizer([*self.encoder.parameters(), *branch.parameters()])
            for branch in (self.decoder, self.head)
        ]

    def training_step(self, batch: Batch) -> dict[str, Tensor]:
        optimizers: Any = self.optimizers()
        source, images = batch["source"], batch["target"].inputs
        # Batch normalisation needs two rows; two corruptions of one image serve.
        images = images if len(images) > 1 else torch.cat([images, images])
        kept = torch.rand(*images.shape[:3], 1, device=images.device) >= self.corruption
        error = mse_loss(self.decoder(self.encoder(images * kept)), self.decoder.wanted(images))
        self.update(optimizers[0], error)
        loss = self.label_loss(self.head(self.encoder(self.augmented(source.inputs))), source.labels)
        self.update(optimizers[1], loss)
        return {"loss": loss.detach(), "reconstruction_loss": error.detach()}
