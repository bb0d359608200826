"""A small student over teachers' scores, as in GDSDA.

Its scores are the mean of the teachers', with a correction to each one's weight, an offset for each class and
a line of the columns. Each correction has a normal prior around none, so with no evidence it is its teachers.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from shiftlab.committee.stages import Linear
from shiftlab.data.rows import deal_folds
from shiftlab.data.target import softmax

FOLDS, ITERATIONS = 10, 100
PICKED_OFFSET = 3.0
"""For labels that are no random sample: it takes up their odd class shares, and is then dropped."""


class Freedom(NamedTuple):
    """The standard deviations of the priors."""

    teachers: float
    offset: float
    line: float


@dataclass(frozen=True)
class Lesson:
    """The labelled rows."""

    taught: np.ndarray
    """The log-probabilities, as (teachers, rows, classes)."""
    inputs: np.ndarray
    labels: np.ndarray
    weights: np.ndarray
    center: np.ndarray
    units: np.ndarray
    """In these, the target's rows have a mean square length of 1."""
    is_sample: bool
    groups: np.ndarray | None = None

    def student(self, freedom: Freedom) -> tuple[Linear, np.ndarray]:
        """A line over the teachers' scores beside the row, and each row's probabilities if left out."""
        teachers, count, classes = self.taught.shape
        scaled, basis = (self.inputs - self.center) / self.units, None
        if count < scaled.shape[1]:  # the best line lies in the span of the labelled rows
            basis = np.linalg.qr(scaled.T)[0]
            scaled = scaled @ basis
        offsets = np.full((count, 1), freedom.offset if self.is_sample else PICKED_OFFSET)
        features = np.hstack([offsets, freedom.line * scaled])

        def scores(theta: np.ndarray, rows: np.ndarray) -> np.ndarray:
            says = (1 + freedom.teachers * theta[:teachers]) / teachers
            return np.tensordot(says, self.taught[:, rows], 1) + features[rows] @ theta[teachers:].reshape(
                -1, classes
            )

        def fit(rows: np.ndarray, start: np.ndarray) -> np.ndarray:
            wanted = np.eye(classes)[self.labels[rows]] * self.weights[rows, None]

            def loss(theta: np.ndarray) -> tuple[float, np.ndarray]:
                logs = log_softmax(scores(theta, rows), 1)
                errors = np.exp(logs) * self.weights[rows, None] - wanted
                by_teacher = (errors * self.taught[:, rows]).sum((1, 2)) * freedom.teachers / teachers
                slope = np.append(by_teacher, features[rows].T @ errors)
                return theta @ theta / 2 - (wanted * logs).sum(), theta + slope

            return minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": ITERATIONS}).x

        # Which of the parameters stay: the offsets only if the labels show the target's class shares.
        stays = np.ones(teachers + features.shape[1] * classes)
        stays[teachers : teachers + classes] = self.is_sample
        whole = fit(np.arange(count), np.zeros(len(stays)))
        folds, left_out = deal_folds(self.labels, FOLDS, self.groups), np.zeros((count, classes))
        for fold in np.unique(folds):
            theta = stays * fit(np.flatnonzero(folds != fold), whole)
            left_out[folds == fold] = softmax(scores(theta, np.flatnonzero(folds == fold)))

        offset, line = np.split((stays * whole)[teachers:].reshape(-1, classes), [1])
        line = freedom.line * (line if basis is None else basis @ line).T / self.units
        says = (1 + freedom.teachers * whole[:teachers]) / teachers
        weight = np.hstack([np.kron(says, np.eye(classes)), line])
        return Linear(weight, freedom.offset * offset[0] - line @ self.center), left_out
