"""What systems, callbacks and DataModules may assume of each other."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias, runtime_checkable

from torch import Tensor, nn


class Part(NamedTuple):
    """One named part of a batch.

    Example::

        def training_step(self, batch: Batch) -> Tensor:
            source = batch["source"]
            return cross_entropy(self.network(source.inputs), source.labels)
    """

    inputs: Tensor
    """uint8 images (N, H, W, C), or float32 rows (N, D); a sparse tensor only with `sparse_batches`."""
    labels: Tensor
    """Class indices (N,); negative where the row has no label."""
    teacher_scores: Tensor | None = None
    """Logits (N, teachers, classes), for target rows when the method has teachers."""


Batch: TypeAlias = dict[str, Part]
"""Keyed as in the method's `batches`. A part whose pools are empty is left out."""


Layout: TypeAlias = Mapping[str, Mapping[str, Any]]
"""For each part of a batch, its `pools` and its number of `rows`; docs/extending.md has the rest."""


def progress(trainer: Any, batch_index: int) -> float:
    """From 0 to 1 over the run, with each step an equal part. It needs no state, so a resume keeps it."""
    return (trainer.current_epoch + batch_index / trainer.num_training_batches) / trainer.max_epochs


class System(Protocol):
    """A LightningModule whose `training_step` returns its loss, or a dict of named losses."""

    def predictor(self) -> nn.Module:
        """One plain module from inputs to class scores, for evaluation, prediction and export."""


@runtime_checkable
class HasEncoder(Protocol):
    def encode(self, inputs: Tensor) -> Tensor:
        """The features (N, width) that the diagnostics compare between the domains."""


@runtime_checkable
class HasHeads(Protocol):
    def heads(self, inputs: Tensor) -> dict[str, Tensor]:
        """Class scores of every head, by name."""


@runtime_checkable
class HasDetails(Protocol):
    def details(self, teacher_names: Sequence[str]) -> dict[str, Any]:
        """Plain values that the fit found, for result.json."""


class Labeler(Protocol):
    def pseudo_label(self, inputs: Tensor) -> Tensor:
        """A class for each row; negative where the row is not accepted."""


@runtime_checkable
class TargetPool(Protocol):
    """The DataModule as a method's callbacks see it. Rows are positions among the target's training rows."""

    seed: int
    pseudo_rows: Tensor
    pseudo_labels: Tensor

    @property
    def target_count(self) -> int: ...

    def target_inputs(self, rows: Tensor) -> Tensor: ...

    def target_batches(self, pieces: Sequence[Tensor]) -> Iterator[Tensor]:
        """The inputs of each piece of rows, in turn."""

    def set_pseudo_labels(self, rows: Tensor, labels: Tensor) -> None: ...
