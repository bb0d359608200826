"""What a committee is given, and what it gives back."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from shiftlab.committee.stages import Stage
from shiftlab.data.rows import MOST_DENSE_CATEGORIES, Block, Rows
from shiftlab.data.target import Target, class_shares

MEASURED_ROWS = 2000
"""A sample of this size is enough for any mean."""
FOLDS = 3


@dataclass(frozen=True)
class Problem:
    """Encoded rows. Some of the target's may have a label."""

    source: Rows
    target: Rows
    blocks: tuple[Block, ...]
    label: Target
    shares: np.ndarray | None = None
    """Of the target's classes, if the user knows them."""
    seed: int = 0

    def through(self, stage: Stage) -> Self:
        source, target = (replace(each, inputs=stage(each.inputs)) for each in (self.source, self.target))
        return replace(self, source=source, target=target)

    @property
    def source_shares(self) -> np.ndarray:
        return class_shares(self.source.labels, self.label.count, self.source.weights)

    @property
    def has_wide_categories(self) -> bool:
        """Whether the table's categories are too many to be given to the members one by one."""
        return sum(block.width for block in self.blocks if block.kind == "category") > MOST_DENSE_CATEGORIES

    @property
    def new_classes(self) -> np.ndarray:
        """Those that only the target's labels have."""
        return np.setdiff1d(self.target.labels[self.target.known], self.source.labels)


class HeldOut(NamedTuple):
    """Labelled target rows, with their scores from models that had not learnt them."""

    positions: np.ndarray
    scores: np.ndarray
    is_sample: bool
    """Whether they look like random rows."""


@dataclass(frozen=True)
class Fit:
    model: Stage
    """From encoded rows to class scores. On average it is as sure as it is likely to be right."""
    unadapted: Stage | None
    """A table's members, with nothing adapted."""
    says: dict[str, float]
    """Each voter's share of the vote."""
    agreement: float | None = None
    """The share of the target's rows on which all members name the same class."""
    source_accuracy: float | None = None
    """From models that had not seen the rows."""
    estimators: dict[str, list[Any]] = field(default_factory=dict)
    rescaled: float | None = None
    """For a table: the share of the vote that put the target's numbers on the source's scale."""
    names: float = 0.0
    """For embeddings: how far the classes' names proved themselves on the source."""
    held_out: HeldOut | None = None


def agreement(votes: list[np.ndarray]) -> float:
    choices = np.array([each.argmax(1) for each in votes])
    return float((choices == choices[0]).all(0).mean())
