"""The members that learn a quantity. Three of the four can leave the source's range, each in its own way."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor
from sklearn.linear_model import PoissonRegressor, Ridge, RidgeCV
from sklearn.neural_network import MLPRegressor

from shiftlab.committee.members import BOOSTING, LINE_ITERATIONS, MOST_TREE_ROWS, Members, network_settings
from shiftlab.committee.problem import FOLDS
from shiftlab.committee.stages import Beside, Chain, Exponential, Linear, Regression, Stage
from shiftlab.data.rows import Inputs, for_scikit_learn

PENALTIES = np.logspace(-1, 3, 9)
MOST_CHOOSING_CELLS = 5_000_000
GROWTH_PENALTY, HIGHEST_GROWTH = 9, 1.5


def usual_regressors(values: np.ndarray, trees: int) -> Members:
    last = ("growing line", GrowingLine()) if values.min() >= 0 else ("line", Line())
    return [
        ("line with trees", LineWithTrees(max(1, trees // FOLDS))),
        ("neural network", Network()),
        ("boosted trees", HistGradientBoostingRegressor(max_iter=60, **BOOSTING)),
        last,
    ]


def ridge(rows: Inputs, values: np.ndarray, weights: np.ndarray | None) -> Linear:
    """Its penalty is chosen by leaving one out, where that is cheap."""
    is_small = rows.shape[0] > 1 and rows.shape[0] * min(rows.shape) <= MOST_CHOOSING_CELLS
    line = (RidgeCV(PENALTIES) if is_small else Ridge()).fit(
        for_scikit_learn(rows.astype(float)), values, weights
    )
    return Linear(line.coef_[None], np.array([line.intercept_]))


class Staged(RegressorMixin, BaseEstimator, ABC):
    """A regressor that is made of stages, and so can be stored."""

    @abstractmethod
    def stage(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray | None) -> Stage: ...

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        self.stage_ = self.stage(X, y, sample_weight)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.stage_(X)[:, 0]


class Line(Staged):
    def stage(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray | None) -> Stage:
        return ridge(X, y, weights)


class LineWithTrees(Staged):
    """The trees learn what the line leaves over."""

    def __init__(self, trees: int = 30, random_state: Any = None) -> None:
        self.trees, self.random_state = trees, random_state

    def stage(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray | None) -> Stage:
        line = ridge(X, y, weights)
        forest = ExtraTreesRegressor(
            self.trees, min_samples_leaf=3, max_features=0.5, random_state=self.random_state
        )
        if len(y) > MOST_TREE_ROWS:
            forest.set_params(bootstrap=True, max_samples=MOST_TREE_ROWS / len(y))
        forest.fit(X, y - line(X)[:, 0], weights)
        return Chain([Beside([line, Regression(forest)]), Linear(np.ones((1, 2)), np.zeros(1))])


class Network(Staged):
    def __init__(self, random_state: Any = None) -> None:
        self.random_state = random_state

    def stage(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray | None) -> Stage:
        network, scale = MLPRegressor(**network_settings(len(y)), random_state=self.random_state), y.std()
        network.fit(X, (y - y.mean()) / (scale or 1), weights)
        return Chain([Regression(network), Linear(np.array([[scale]]), np.array([y.mean()]))])


class GrowingLine(Staged):
    """Each input multiplies the prediction, as suits prices and counts. It is a Poisson regression."""

    def stage(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray | None) -> Stage:
        if not (mean := np.average(y, weights=weights)):
            return ridge(X, y, weights)
        penalty = GROWTH_PENALTY * max(y.var() / mean**2, 1e-6) / len(y)
        found = PoissonRegressor(alpha=penalty, max_iter=LINE_ITERATIONS).fit(
            X.astype(float), y / mean, weights
        )
        line = Linear(found.coef_[None], np.array([found.intercept_ + np.log(mean)]))
        return Chain([line, Exponential(float(line(X).max() + np.log(HIGHEST_GROWTH)))])
