"""Source hypothesis transfer (Liang, Hu and Feng, ICML 2020)."""

import copy
from collections.abc import Callable, Sequence

from lightning import Callback
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.optim import Optimizer

from shiftlab.callbacks.pseudo_labeler import CentroidLabeler
from shiftlab.data.errors import require_number
from shiftlab.datamodules.contract import Batch, Layout
from shiftlab.models.losses import information
from shiftlab.models.networks import EncoderFactory, HeadFactory, build_encoder, build_head, cut_at_classifier
from shiftlab.systems.two_domains import TwoDomains, weighted_sum

SOURCE_SMOOTHING = 0.1
"""A part of the method, whatever a recipe lends to the others."""


class SHOT(TwoDomains):
    """Fits the features to a frozen classifier, on target rows alone.

    It starts from a saved model if it is given one. Otherwise step 0 trains that model on the source.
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
        teacher_networks: Sequence[nn.Module | None] = (),
    ) -> None:
        require_number("weight", weight)
        if not teacher_networks:
            features, width = build_encoder(encoder, input_shape)
            network: nn.Module = nn.Sequential(features, build_head(head, width, class_count))
        elif len(teacher_networks) == 1 and teacher_networks[0] is not None:
            network = copy.deepcopy(teacher_networks[0]).train()
        else:
            raise ValueError(
                "shot starts from one run folder, whose model takes inputs prepared like the target's"
            )
        super().__init__(*cut_at_classifier(network), optimizer, mixed_batches=False)
        self.weight = weight

    def usual_callbacks(self) -> list[Callback]:
        return [*super().usual_callbacks(), CentroidLabeler()]

    def batch_layout(self, rows: int, is_first_step: bool) -> Layout:
        name, pool = ("source", "source") if is_first_step else ("target", "pseudo")
        return {name: {"pools": [pool], "rows": rows}}

    def on_train_epoch_start(self) -> None:
        self.head.requires_grad_(not self.current_epoch)

    def training_step(self, batch: Batch) -> dict[str, Tensor] | None:
        part = batch.get("target" if self.current_epoch else "source")
        # Batch normalisation needs two rows.
        if part is None or len(part.labels) < 2:
            return None
        scores = self.head(self.encoder(self.augmented(part.inputs)))
        if not self.current_epoch:
            return weighted_sum(
                source=(1, cross_entropy(scores, part.labels, label_smoothing=SOURCE_SMOOTHING))
            )
        return weighted_sum(
            information=(1, -information(scores)), centroid=(self.weight, cross_entropy(scores, part.labels))
        )
