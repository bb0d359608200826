"""A reconstruction of kNN-Ad (Sener et al., NeurIPS 2016). docs/baselines.md lists the guesses."""

from collections.abc import Callable, Sequence

from torch import Tensor, nn
from torch.nn.functional import dropout
from torch.optim import Optimizer

from shiftlab.data.errors import require_count, require_number
from shiftlab.datamodules.contract import Batch
from shiftlab.models.inference import without_noise
from shiftlab.models.layers import NeighborVote, UnitLength
from shiftlab.models.losses import nearest_triplet
from shiftlab.models.networks import EncoderFactory, HeadFactory, build_around_code
from shiftlab.systems.two_domains import TwoDomains, weighted_sum


class KnnAd(TwoDomains):
    """Each batch labels its target rows by their nearest source rows, then fits the metric to those labels.

    Step 0 trains the features on the source alone. The final classifier is the vote of the neighbours.
    With `target_dropout`, a target row is labelled without any noise, and then fitted with that much more.
    """

    outputs = "scores"
    pretrains = True

    def __init__(
        self,
        input_shape: Sequence[int],
        class_count: int,
        encoder: EncoderFactory,
        head: HeadFactory,
        optimizer: Callable[..., Optimizer],
        stored_rows: int,
        neighbors: int,
        least_share: float,
        margin: float,
        weight: float,
        mixed_batches: bool = False,
        source_anchors: bool = False,
        target_dropout: float = 0.0,
    ) -> None:
        require_count("neighbors", neighbors, 1)
        require_count("stored_rows", stored_rows, neighbors)
        require_number("least_share", least_share, 0, 1)
        require_number("margin", margin, 0, 2)
        require_number("weight", weight)
        require_number("target_dropout", target_dropout, 0, 0.99)
        before, after, width = build_around_code(encoder, head, input_shape, class_count)
        super().__init__(before, after, optimizer, mixed_batches)
        projection = nn.Linear(width, width, bias=False)
        nn.init.eye_(projection.weight)
        self.metric = nn.Sequential(projection, UnitLength())
        self.vote = NeighborVote(stored_rows, width, class_count, neighbors)
        self.least_share = least_share
        self.margin = margin
        self.weight = weight
        self.source_anchors = source_anchors
        self.target_dropout = target_dropout

    def training_step(self, batch: Batch) -> dict[str, Tensor]:
        codes, labels = self.encode_both(batch), batch["source"].labels
        source, target = map(self.metric, codes)
        self.vote.remember(source, labels)
        class_loss = self.class_loss(*codes, labels)
        if not self.current_epoch:
            return weighted_sum(source=(1, class_loss))
        plain = target.detach()
        if self.target_dropout and len(target) > 1:
            with without_noise(self):
                plain = self.metric(self.encoder(batch["target"].inputs))
            target = self.metric(dropout(codes[1], self.target_dropout))
        guesses, accepted = self.label(plain, batch)
        triplet = self._triplet_loss(target @ source.T, guesses[:, None] == labels, accepted)
        found = weighted_sum(source=(1, class_loss), triplet=(self.weight, triplet))
        return found | {"accepted_share": accepted.float().mean()}

    def label(self, points: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        """Each target row's class, and whether enough of its neighbours agree on it."""
        shares, guesses = self.vote(points).max(1)
        return guesses, shares >= self.least_share

    def _triplet_loss(self, similarities: Tensor, same_class: Tensor, accepted: Tensor) -> Tensor:
        """From cosines (target, source). Source anchors keep one class from drawing in the whole target."""
        if self.source_anchors and accepted.any():
            return nearest_triplet(similarities[accepted].T, same_class[accepted].T, self.margin).mean()
        return (nearest_triplet(similarities, same_class, self.margin) * accepted).mean()

    def predictor(self) -> nn.Module:
        return nn.Sequential(self.encoder, self.metric, self.vote)
