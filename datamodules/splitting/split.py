"""The two halves of a split. Systems get the first, and only evaluation gets the second."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from shiftlab.data.rows import UNLABELED, Block, Rows, plain_blocks


@dataclass(frozen=True)
class TrainingData:
    source: Rows | None
    target: Rows
    """Labelled only where the scenario grants it."""
    teacher_scores: np.ndarray | None = None
    """Logits (target rows, teachers, classes)."""
    oracle: Rows | None = None
    """Hidden labels that an oracle is handed openly."""
    described: tuple[Block, ...] = ()
    """What the preprocessing knows of a row's numbers."""

    @property
    def blocks(self) -> tuple[Block, ...]:
        return self.described or plain_blocks(self.target.inputs)

    @property
    def input_shape(self) -> list[int]:
        return list(self.target.inputs.shape[1:])


@dataclass(frozen=True)
class Truth:
    target_labels: np.ndarray
    """One for each row of TrainingData.target."""
    validation: np.ndarray
    """Positions in TrainingData.target."""
    test: Rows
    source_validation: Rows | None
    held_out: Rows | None = None
    """Validation rows that are not in TrainingData.target, for a target whose rows come in groups."""


@dataclass(frozen=True)
class Split:
    training: TrainingData
    truth: Truth
    target_file: Rows
    """Every row of the target's training file, unlabelled: predictions and score files follow its order."""
    target_positions: np.ndarray
    """Where the rows of TrainingData.target lie in that file."""
    test_positions: np.ndarray
    """Where the test rows lie in their own file."""
    test_in_target_file: bool
    transductive: bool
    """The test rows are the unlabelled training rows."""
    subsets: list[str]
    """A sentence for each set that is smaller than the official one."""
    ids: pd.Series | None = None
    """The user's own name for each row of the target's file, under its column's name."""
    chosen: Sequence[int] = ()
    """The labelled rows that were picked for being doubtful, and so are no sample of the target."""
    stands_for: Mapping[int, float] = field(default_factory=dict)
    """How much a labelled row counts, by its position, if rows were drawn with unequal chances."""
    repeated: Sequence[int] = ()
    """Where rows of the source come again in the target's file. No score or estimate may rest on them."""
    repeated_count: int = 0
    """With those of a separate test file."""
    frozen: "Split | None" = None
    """Where a backbone is fine-tuned, the same rows as features of networks that are not."""
    scored_by: Sequence[str] = ()
    """The models whose class scores stand at the end of each row."""

    @property
    def fresh(self) -> np.ndarray:
        """Whether each row of TrainingData.target is not also one of the source's."""
        return ~np.isin(self.target_positions, self.repeated)

    @property
    def fresh_labels(self) -> np.ndarray:
        """The granted labels on which a model may be cross-validated."""
        return np.where(self.fresh, self.training.target.labels, UNLABELED)

    def validation_sets(self) -> dict[str, Rows]:
        target = Rows(self.training.target.inputs, self.truth.target_labels).take(self.truth.validation)
        sets = {
            "target_validation": self.truth.held_out or target,
            "source_validation": self.truth.source_validation,
        }
        return {name: rows for name, rows in sets.items() if rows is not None and len(rows)}

    def labels_outside_the_test(self) -> np.ndarray:
        """The target's true labels, less those of test rows, which nothing may show before the end."""
        tested = self.test_in_target_file & np.isin(self.target_positions, self.test_positions)
        return np.where(tested, UNLABELED, self.truth.target_labels)

    def oracle_rows(self, oracle: str) -> Rows:
        if oracle == "test_labels":
            return self.truth.test
        labels = self.truth.target_labels.copy()
        labels[self.truth.validation] = UNLABELED
        return Rows(self.training.target.inputs, labels).take(np.flatnonzero(labels != UNLABELED))
