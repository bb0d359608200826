"""The committee's learners, each as a network of plain arrays."""

import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from threadpoolctl import ThreadpoolController
from torch import nn

from shiftlab.datamodules.rows import Inputs
from shiftlab.models import inference
from shiftlab.models.from_scikit_learn import as_layers, linear
from shiftlab.models.tabular import AllClasses
from shiftlab.models.voting import Members, Vote, holding
from shiftlab.training.learner import HeldOut

MOST_TREE_ROWS = 20_000
MOST_LEAF_NUMBERS = 5_000_000
AGREED_SHARE, AGREEMENT_ROWS = 0.9, 1000


@dataclass(frozen=True)
class Verdict:
    """A fitted committee."""

    network: nn.Module
    members: dict[str, float]
    """Each one's share of the vote."""
    agreement: float
    views: dict[str, float] = field(default_factory=dict)
    held_out: HeldOut | None = None
    names: float = 0.0
    """How far the classes' names proved themselves on the source."""
    unadapted: Callable[[], nn.Module] | None = None
    """Makes the same kind of model from the source alone."""


def agreement(votes: np.ndarray, weights: np.ndarray) -> float:
    """The share of rows on which nearly all of the vote (rows, voters, classes) goes to one class."""
    choices = votes.argmax(2)
    backing = (choices[:, :, None] == choices[:, None]) @ weights
    return float(np.mean(backing.max(1) >= AGREED_SHARE))


def logistic(cost: float = 1.0) -> Any:
    return LogisticRegression(C=cost, max_iter=300)


def forest(kind: Any, trees: int, rows: int, class_count: int, seed: int) -> Any:
    """Its leaves grow with the data, so that the saved model stays within about 20 MB."""
    used = min(rows, MOST_TREE_ROWS)
    leaf = max(2, -(-used * trees * class_count // (2 * MOST_LEAF_NUMBERS)))
    sampling = {"bootstrap": True, "max_samples": used} if used < rows else {}
    return kind(trees, min_samples_leaf=leaf, max_depth=24, random_state=seed, **sampling)


def trained(
    estimators: list[Any], inputs: Inputs, labels: np.ndarray, weights: np.ndarray | None, class_count: int
) -> list[nn.Module]:
    """Side by side, on the run's threads: scikit-learn's trees release the interpreter's lock."""
    seen, pools = np.unique(labels).tolist(), ThreadpoolController()

    def train(estimator: Any) -> nn.Module:
        layers: Any = [linear(np.zeros((1, inputs.shape[1])), 0)]
        if len(seen) > 1:
            with pools.limit(limits=1, user_api="openmp"):  # its limit holds for one thread alone
                layers = as_layers(estimator.fit(inputs, labels, sample_weight=weights))
        return nn.Sequential(*layers, AllClasses(seen, class_count))

    with (
        ThreadPoolExecutor(torch.get_num_threads()) as pool,
        pools.limit(limits=1, user_api="blas"),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        return list(pool.map(train, estimators))


def voting(members: list[nn.Module], weights: np.ndarray, class_count: int) -> list[nn.Module]:
    return [Members(members), holding(Vote(len(weights), class_count), weights=weights)]


def probabilities(network: nn.Module, inputs: Inputs) -> np.ndarray:
    return inference.scores(network, inputs).softmax(1).double().numpy()
