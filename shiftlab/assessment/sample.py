"""Some rows of both domains as points in one dense space, for clusters and for the report's map."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from shiftlab.committee.problem import MEASURED_ROWS
from shiftlab.committee.stages import Dampen
from shiftlab.data.rows import Inputs, Rows, dense, for_scikit_learn, spread, stacked, thumbnails_of

WIDEST, REDUCED_WIDTH = 400, 128


@dataclass(frozen=True)
class Sample:
    rows: np.ndarray
    """The target's points' positions in the target."""
    target: np.ndarray
    source: Rows | None

    @classmethod
    def of(cls, source: Rows | None, target: Rows, kind: str, among: np.ndarray) -> Self:
        """The target's points are drawn from the positions `among`."""
        rows = among[spread(len(among), MEASURED_ROWS)]
        source = source and source.take(spread(len(source), MEASURED_ROWS))
        parts = [target.inputs[rows]] if source is None else [target.inputs[rows], source.inputs]
        points = stacked([flat(each, kind) for each in parts])
        if kind != "table":
            points = normalize(points)
        if points.shape[1] > WIDEST:
            width = min(REDUCED_WIDTH, points.shape[0])
            points = points @ randomized_svd(points, width, n_iter=2, random_state=0)[2].T
        own, others = np.split(dense(points).astype(np.float32), [len(rows)])
        return cls(rows, own, source and replace(source, inputs=others))


def flat(inputs: Inputs, kind: str) -> Inputs:
    """As a scikit-learn user would prepare them: pixels from 0 to 1, and the logarithm of counts."""
    if inputs.ndim > 2:
        return thumbnails_of(inputs)
    return for_scikit_learn(Dampen()(inputs[:]) if kind == "counts" else inputs[:])
