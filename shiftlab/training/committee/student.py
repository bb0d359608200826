"""A small student over a model's scores, as in GDSDA: a few labels correct a teacher.

Its scores are the teacher's, sharpened or softened, plus an offset for each class and a line of the columns.
Each correction has a normal prior around none, so with no evidence the student is its teacher.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax
from torch import nn

from shiftlab.datamodules.rows import deal_folds
from shiftlab.models.decision import softmax
from shiftlab.models.from_scikit_learn import linear

MOST_LEFT_OUT, FOLDS, ITERATIONS = 100, 5, 100
"""With more labels than the first, they are left out a fold at a time."""
PICKED_OFFSET = 3.0


class Freedom(NamedTuple):
    """The priors' standard deviations."""

    sharpness: float
    offset: float
    line: float


FREEDOMS = (Freedom(0.2, 0.5, 0.5), Freedom(1, 1, 4))
"""The second can overrule its teacher, as it must if the classes have changed their meaning."""
TRUST, SURPRISE = 0.3, 0.02
"""The power of a model's likelihood in its weight, and the probability below which a miss is no worse."""


@dataclass(frozen=True)
class Lesson:
    """The labelled rows."""

    taught: np.ndarray
    """The teacher's log-probabilities."""
    inputs: np.ndarray
    labels: np.ndarray
    center: np.ndarray
    units: np.ndarray
    """In these, the target's rows have a mean square length of 1."""
    is_sample: bool
    """Otherwise their classes' shares say nothing of the target's, and the offsets are fitted but dropped."""

    def student(self, freedom: Freedom) -> tuple[nn.Module, np.ndarray]:
        """A layer over the teacher's scores beside the row, and each row's probabilities when left out."""
        count, class_count = self.taught.shape
        offsets = np.full((count, 1), freedom.offset if self.is_sample else PICKED_OFFSET)
        scaled, basis = (self.inputs - self.center) / self.units, None
        if count <= MOST_LEFT_OUT < scaled.shape[1]:  # the best line lies in the span of the labelled rows
            basis = np.linalg.qr(scaled.T)[0]
        features = np.hstack([offsets, freedom.line * (scaled if basis is None else scaled @ basis)])
        sharpening = freedom.sharpness * self.taught

        def scores(theta: np.ndarray, rows: np.ndarray) -> np.ndarray:
            return (
                self.taught[rows]
                + theta[0] * sharpening[rows]
                + features[rows] @ theta[1:].reshape(-1, class_count)
            )

        def fit(rows: np.ndarray, start: np.ndarray) -> np.ndarray:
            wanted = self.labels[rows, None] == np.arange(class_count)

            def loss(theta: np.ndarray) -> tuple[float, np.ndarray]:
                logs = log_softmax(scores(theta, rows), 1)
                errors = np.exp(logs) - wanted
                slope = np.append((errors * sharpening[rows]).sum(), features[rows].T @ errors)
                return theta @ theta / 2 - logs[wanted].sum(), theta + slope

            return minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": ITERATIONS}).x

        def kept(theta: np.ndarray) -> np.ndarray:
            return np.concatenate(
                [theta[:1], self.is_sample * theta[1 : 1 + class_count], theta[1 + class_count :]]
            )

        whole = fit(np.arange(count), np.zeros(1 + features.shape[1] * class_count))
        folds = deal_folds(self.labels, count if count <= MOST_LEFT_OUT else FOLDS)
        left_out = np.zeros((count, class_count))
        for fold in np.unique(folds):
            theta = kept(fit(np.flatnonzero(folds != fold), whole))
            left_out[folds == fold] = softmax(scores(theta, np.flatnonzero(folds == fold)))
        offset, line = np.split(kept(whole)[1:].reshape(-1, class_count), [1])
        line = freedom.line * (line if basis is None else basis @ line).T / self.units
        weight = np.hstack([(1 + freedom.sharpness * whole[0]) * np.eye(class_count), line])
        return linear(weight, freedom.offset * offset[0] - line @ self.center), left_out
