"""Domain separation networks (Bousmalis et al., NeurIPS 2016), with the adversarial similarity loss."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from shiftlab.data.errors import require_count, require_number
from shiftlab.datamodules.contract import Batch
from shiftlab.models import networks
from shiftlab.models.adversarial import DomainAdversary
from shiftlab.models.decoder import ImageDecoder
from shiftlab.models.losses import scale_invariant_error, subspace_overlap
from shiftlab.models.networks import EncoderFactory, HeadFactory, build_around_code, build_encoder
from shiftlab.systems.two_domains import TwoDomains, weighted_sum


class DSN(TwoDomains):
    """An image is rebuilt from its shared code plus its domain's private code; only the first is classified.

    Step 0 is the warm-up, in which only the classifier learns.
    """

    pretrains = True

    def __init__(
        self,
        input_shape: Sequence[int],
        class_count: int,
        encoder: EncoderFactory,
        head: HeadFactory,
        optimizer: Callable[..., Optimizer],
        private_convolutions: Sequence[int],
        decoder_filters: int,
        domain_units: Sequence[int],
        reconstruction: float,
        difference: float,
        similarity: float,
        mixed_batches: bool = False,
    ) -> None:
        weights = {"reconstruction": reconstruction, "difference": difference, "similarity": similarity}
        for name, weight in weights.items():
            require_number(name, weight)
        require_count("decoder_filters", decoder_filters, 1)
        before, after, width = build_around_code(encoder, head, input_shape, class_count)
        super().__init__(before, after, optimizer, mixed_batches)

        def private_encoder(input_shape: Sequence[int]) -> nn.Module:
            return networks.encoder(input_shape, private_convolutions, [width], padded=True, pixel_mean=0.5)

        self.private = nn.ModuleList(build_encoder(private_encoder, input_shape)[0] for _ in range(2))
        self.decoder = ImageDecoder(width, input_shape, decoder_filters)
        self.adversary = DomainAdversary(width, domain_units)
        self.weights = weights

    def training_step(self, batch: Batch) -> dict[str, Tensor]:
        shared = self.encode_both(batch)
        class_loss = self.class_loss(*shared, batch["source"].labels)
        if not self.current_epoch:
            return weighted_sum(source=(1, class_loss))
        images = [batch["source"].inputs, batch["target"].inputs]
        private = [encoder(inputs) for encoder, inputs in zip(self.private, images, strict=True)]
        rebuilt = self.decoder(torch.cat(shared) + torch.cat(private))
        # The authors' code adds a term for each domain, which is twice the mean over both.
        error = 2 * scale_invariant_error(rebuilt, self.decoder.wanted(torch.cat(images)))
        overlap = subspace_overlap(private[0], shared[0]) + subspace_overlap(private[1], shared[1])
        return weighted_sum(
            source=(1, class_loss),
            reconstruction=(self.weights["reconstruction"], error),
            difference=(self.weights["difference"], overlap),
            domain=(self.weights["similarity"], self.adversary(*shared, 1)),
        )
