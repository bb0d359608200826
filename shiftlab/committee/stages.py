"""The parts of a fitted committee. Each takes rows and gives rows, in NumPy.

The last stage of a model gives class scores, whose softmax is the probabilities. Saving a model turns each
stage into a layer of plain arrays; see saved_model/conversion.py.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.preprocessing import normalize

from shiftlab.data.rows import Inputs, dense, for_scikit_learn
from shiftlab.data.target import SMALLEST_PROBABILITY, softmax

Stage: TypeAlias = Callable[[Inputs], Inputs]
PIECE_ROWS = 5000


def applied(stage: Stage, rows: Inputs) -> np.ndarray:
    """A piece at a time, so that rows which lie on disk need not fit into memory."""
    starts = range(0, max(1, rows.shape[0]), PIECE_ROWS)
    return np.concatenate([dense(stage(rows[start : start + PIECE_ROWS])) for start in starts])


def probabilities(model: Stage, rows: Inputs) -> np.ndarray:
    return softmax(applied(model, rows))


@dataclass(frozen=True, eq=False)
class Chain:
    """Each stage works on what the one before it gave. With no stage, the rows stay as they are."""

    stages: Sequence[Stage]

    def __call__(self, rows: Inputs) -> Inputs:
        for stage in self.stages:
            rows = stage(rows)
        return rows


@dataclass(frozen=True, eq=False)
class Beside:
    """The stages' outputs for a row, end to end."""

    stages: Sequence[Stage]

    def __call__(self, rows: Inputs) -> Inputs:
        parts = [stage(rows) for stage in self.stages]
        return sparse.hstack(parts, "csr") if any(map(sparse.issparse, parts)) else np.hstack(parts)


@dataclass(frozen=True, eq=False)
class Take:
    columns: np.ndarray

    def __call__(self, rows: Inputs) -> Inputs:
        return rows[:, self.columns]


@dataclass(frozen=True, eq=False)
class Linear:
    weight: np.ndarray
    """(outputs, inputs)."""
    bias: np.ndarray

    def __call__(self, rows: Inputs) -> np.ndarray:
        return rows @ self.weight.T.astype(np.float64) + self.bias


@dataclass(frozen=True, eq=False)
class Shift:
    """Adds a number to each column."""

    offsets: np.ndarray

    def __call__(self, rows: Inputs) -> np.ndarray:
        return dense(rows) + self.offsets


@dataclass(frozen=True, eq=False)
class Temper:
    """Multiplies class scores by a factor, which changes how sure a prediction is and never which it is."""

    factor: float

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return self.factor * scores


@dataclass(frozen=True, eq=False)
class Normalize:
    """Gives each row a length of 1."""

    def __call__(self, rows: Inputs) -> Inputs:
        return normalize(rows.astype(np.float64))


@dataclass(frozen=True, eq=False)
class Dampen:
    """The logarithm of one more than each count."""

    def __call__(self, counts: Inputs) -> Inputs:
        return counts.log1p() if sparse.issparse(counts) else np.log1p(counts)


@dataclass(frozen=True, eq=False)
class Floor:
    """From class scores to log-probabilities that are at least `least`, so that a label can overrule them."""

    least: float

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return log_softmax(dense(scores), 1).clip(self.least)


@dataclass(frozen=True, eq=False)
class Member:
    """A fitted scikit-learn classifier. Its classes are the `seen` ones among `class_count`."""

    estimator: Any
    seen: np.ndarray
    class_count: int

    def __call__(self, rows: Inputs) -> np.ndarray:
        found = np.zeros((rows.shape[0], self.class_count))
        # In float32, a row's probabilities would depend on the rounding in its batch.
        found[:, self.seen] = self.estimator.predict_proba(for_scikit_learn(rows.astype(float)))
        return np.log(found.clip(SMALLEST_PROBABILITY))


@dataclass(frozen=True, eq=False)
class Regression:
    """A fitted scikit-learn regressor, as one column."""

    estimator: Any

    def __call__(self, rows: Inputs) -> np.ndarray:
        return np.asarray(self.estimator.predict(for_scikit_learn(rows.astype(float))), float).reshape(-1, 1)


@dataclass(frozen=True, eq=False)
class AtLeast:
    least: float

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return np.maximum(rows, self.least)


@dataclass(frozen=True, eq=False)
class Exponential:
    """Of numbers that are first capped at `most`, since it would soon run away."""

    most: float

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return np.exp(np.minimum(rows, self.most))


@dataclass(frozen=True, eq=False)
class Mean:
    """A vote: the logarithm of the weighted mean of the models' probabilities."""

    models: Sequence[Stage]
    weights: np.ndarray
    class_count: int

    def __call__(self, rows: Inputs) -> np.ndarray:
        return _log_of_mean([model(rows) for model in self.models], self.weights)


@dataclass(frozen=True, eq=False)
class Rescale:
    """Gives each number that is not missing as `number * scale + shift`."""

    scale: np.ndarray
    shift: np.ndarray
    gaps: list[list[int]]
    """Pairs of a number's column and the column that flags its gaps."""

    def __call__(self, rows: Inputs) -> np.ndarray:
        rows = dense(rows).astype(np.float32)
        rescaled = rows * self.scale.astype(np.float32) + self.shift.astype(np.float32)
        return np.where(is_given(rows, self.gaps), rescaled, rows)


@dataclass(frozen=True, eq=False)
class BothWays:
    """One model votes twice: on the rows as they are, and with the `weight` on the rescaled rows."""

    model: Mean
    rescale: Rescale
    weight: float

    def __call__(self, rows: Inputs) -> np.ndarray:
        scores = [self.model(rows), self.model(self.rescale(rows))]
        return _log_of_mean(scores, np.array([1 - self.weight, self.weight]))


def tempered_to(confidence: float, scores: np.ndarray) -> Temper:
    """Under it, the mean of each row's highest probability comes as near to the `confidence` as it can."""

    def distance(log_factor: float) -> float:
        return abs(softmax(np.exp(log_factor) * scores).max(1).mean() - confidence)

    return Temper(float(np.exp(minimize_scalar(distance, bounds=(-5, 3)).x)))


def is_given(rows: np.ndarray, gaps: list[list[int]]) -> np.ndarray:
    """Whether each cell holds a value."""
    found = np.ones(rows.shape, bool)
    for column, flag in gaps:
        found[:, column] = rows[:, flag] < 0.5
    return found


def _log_of_mean(scores: list[np.ndarray], weights: np.ndarray) -> np.ndarray:
    mean = np.tensordot(weights, [softmax(dense(each)) for each in scores], 1)
    return np.log(mean.clip(SMALLEST_PROBABILITY))
