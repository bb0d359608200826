"""A reconstruction of the variational fair autoencoder (Louizos et al., ICLR 2016), for word counts."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, one_hot, poisson_nll_loss
from torch.optim import Optimizer

from shiftlab.data.errors import require_count, require_number
from shiftlab.datamodules.contract import Batch
from shiftlab.models.losses import gaussian_divergence, squared_mmd
from shiftlab.models.networks import EncoderFactory, build_encoder, head
from shiftlab.systems.two_domains import TwoDomains, weighted_sum

# Most words are absent from a review, so the Poisson rates start near 0.02.
FIRST_LOG_RATE = -4


class VFAE(TwoDomains):
    """Counts x come from a code z1 and the domain s; z1 comes from the class y and a second code z2.

    The class is read from z1, which an MMD penalty keeps free of the domain.
    docs/baselines.md lists the guesses.
    """

    def __init__(
        self,
        input_shape: Sequence[int],
        class_count: int,
        encoder: EncoderFactory,
        optimizer: Callable[..., Optimizer],
        code_width: int,
        second_units: Sequence[int],
        classification: float,
        mmd: float,
        mixed_batches: bool = False,
    ) -> None:
        require_count("code_width", code_width, 1)
        require_number("classification", classification)
        require_number("mmd", mmd)
        network, width = build_encoder(encoder, input_shape)
        super().__init__(network, nn.Linear(code_width, class_count), optimizer, mixed_batches)
        self.mean, self.log_variance = nn.Linear(width, code_width), nn.Linear(width, code_width)
        # q(z1 | x, s) is told the domain by an offset on source rows, so the target needs no extra input.
        self.source_offset = nn.Parameter(torch.zeros(width))
        self.second_encoder = head(code_width + class_count, 2 * code_width, second_units)
        self.second_decoder = head(code_width + class_count, 2 * code_width, second_units)
        self.decoder = head(code_width + 1, input_shape[0], [width])
        self.class_count = class_count
        self.classification = classification
        self.mmd = mmd

    def training_step(self, batch: Batch) -> dict[str, Tensor]:
        source, target = self.encode_both(batch)
        labels, count = batch["source"].labels, len(source)
        hidden = torch.cat([source + self.source_offset, target])
        mean, log_variance = self.mean(hidden), self.log_variance(hidden)
        code = _sample(mean, log_variance)
        scores = self.head(code)

        is_source = torch.arange(len(code), device=code.device)[:, None] < count
        counts = torch.cat([batch[name].inputs.to_dense() for name in ("source", "target")])
        log_rates = self.decoder(torch.cat([code, is_source], 1)) + FIRST_LOG_RATE
        reconstruction = poisson_nll_loss(log_rates, counts, reduction="sum") / len(code)

        # A source row's class is known. A target row's is summed out under q(y | z1), with an even prior.
        log_chances = scores[count:].log_softmax(1)
        chances = torch.cat([one_hot(labels, self.class_count), log_chances.exp()])
        divergence = (chances * self._divergences(code, mean, log_variance)).sum()
        divergence = (divergence + (log_chances.exp() * log_chances).sum()) / len(code)
        return weighted_sum(
            source=(self.classification, cross_entropy(scores[:count], labels)),
            reconstruction=(1, reconstruction),
            divergence=(1, divergence),
            mmd=(self.mmd, squared_mmd(code[:count], code[count:], [code.shape[1]])),
        )

    def _divergences(self, code: Tensor, mean: Tensor, log_variance: Tensor) -> Tensor:
        """KL(q(z2 | z1, y) || p(z2)) + KL(q(z1 | x, s) || p(z1 | z2, y)) for each row and class y."""
        classes = torch.eye(self.class_count, device=code.device).expand(len(code), -1, -1)
        codes = code[:, None].expand(-1, self.class_count, -1)
        second_mean, second_log_variance = self.second_encoder(torch.cat([codes, classes], 2)).chunk(2, 2)
        second_code = _sample(second_mean, second_log_variance)
        prior_mean, prior_log_variance = self.second_decoder(torch.cat([second_code, classes], 2)).chunk(2, 2)
        zero = code.new_zeros(())
        first = gaussian_divergence(mean[:, None], log_variance[:, None], prior_mean, prior_log_variance)
        return first + gaussian_divergence(second_mean, second_log_variance, zero, zero)

    def encode(self, inputs: Tensor) -> Tensor:
        return self.mean(self.encoder(inputs))

    def predictor(self) -> nn.Module:
        return nn.Sequential(self.encoder, self.mean, self.head)


def _sample(mean: Tensor, log_variance: Tensor) -> Tensor:
    return mean + (log_variance / 2).exp() * torch.randn_like(mean)
