"""One column of the source and the target, as the rules that leave columns out see it."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

FEWEST_ROWS, FEWEST_CLASS_ROWS, SAMPLE_ROWS, BINS = 20, 5, 2000, 10


@dataclass(frozen=True)
class Values:
    """One column as numbers, with NaN for a gap. Categories are numbered alike on both sides."""

    name: str
    kind: Literal["numbers", "dates", "times of day", "categories"]
    source: np.ndarray
    target: np.ndarray | None
    """None if the target lacks the column."""

    def sampled(self, rows: slice) -> Self:
        target = None if self.target is None else self.target[evenly(len(self.target))]
        return replace(self, source=self.source[rows], target=target)


def evenly(count: int) -> slice:
    """An odd step, since classes often alternate."""
    return slice(None, None, count // SAMPLE_ROWS | 1)
