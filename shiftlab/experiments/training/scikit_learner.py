"""Any scikit-learn classifier as a method."""

import warnings
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np
import torch
from scipy import sparse
from scipy.special import softmax
from sklearn.base import is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import get_tags
from torch import nn

from shiftlab.committee.members import seeded
from shiftlab.conf.instantiate import instantiate
from shiftlab.data.errors import InputError, require_room
from shiftlab.data.rows import UNLABELED, Block, Inputs, Rows, for_scikit_learn, spread
from shiftlab.data.target import SMALLEST_PROBABILITY
from shiftlab.datamodules.rows import concatenate
from shiftlab.datamodules.splitting.split import TrainingData
from shiftlab.experiments.specs.run import MethodSpec
from shiftlab.experiments.training.learner import Fitted, Task
from shiftlab.models import inference
from shiftlab.models.layers import LogCounts, Pixels
from shiftlab.models.predictor import NetworkPredictor, Predictor
from shiftlab.models.stored.from_scikit_learn import as_layers
from shiftlab.models.stored.tabular import AllClasses, CodedColumns

CHECKED_ROWS = 300
MOST_CATEGORY_VALUES = 255


class ScikitLearner:
    """Fits `method.estimator` to the labelled rows that the method uses. It does not adapt."""

    def __init__(self, method: MethodSpec) -> None:
        self.method = method

    def fit(self, data: TrainingData, task: Task) -> Fitted:
        estimator = instantiate(self.method.node["estimator"])
        if not hasattr(estimator, "get_params") or not is_classifier(estimator):
            raise ValueError(f"{type(estimator).__name__} is not a scikit-learn classifier")
        settings = seeded(estimator, task.seed).get_params()
        front = input_layers(data.blocks, self.method.coded_columns)
        if isinstance(front[0], CodedColumns) and front[0].categories and "categorical_features" in settings:
            coded = range(len(front[0].kept), len(front[0].kept) + len(front[0].categories))
            estimator.set_params(categorical_features=list(coded))
        return fit_estimator(estimator, front, self._rows(data), task.label.count)

    def _rows(self, data: TrainingData) -> Rows:
        parts = [rows for rows in (data.source, data.oracle) if rows is not None]
        if "target_labels" in self.method.uses:
            parts.append(data.target.take(np.flatnonzero(data.target.labels != UNLABELED)))
        if not sum(map(len, parts)):
            raise InputError(f"{self.method.name} has no labelled row to learn from")
        return concatenate(parts)


@dataclass(frozen=True)
class EstimatorPredictor:
    """A classifier that lives only as long as this process."""

    estimator: Any
    front: nn.Sequential
    classes: np.ndarray
    """Those that it has learnt."""
    class_count: int

    @property
    def outputs(self) -> str:
        return "logits" if hasattr(self.estimator, "predict_proba") else "scores"

    def scores(self, inputs: Inputs) -> np.ndarray:
        rows, classes = _prepared(self.estimator, self.front, inputs), self.classes
        if self.outputs == "logits":
            found = np.log(self.estimator.predict_proba(rows).clip(SMALLEST_PROBABILITY))
        elif hasattr(self.estimator, "decision_function"):
            found = self.estimator.decision_function(rows).reshape(rows.shape[0], -1)
        else:
            found = self.estimator.predict(rows)[:, None] == classes
        return AllClasses(classes.tolist(), self.class_count)(torch.tensor(found).float()).numpy()


def fit_estimator(
    estimator: Any, front: nn.Sequential, rows: Rows, class_count: int, **options: Any
) -> Fitted:
    """`front` prepares the rows, and `options` go to the estimator's `fit`."""
    name = type(estimator).__name__
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        estimator.fit(_prepared(estimator, front, rows.inputs), rows.labels, **options)
    notes = []
    if any(each.category is ConvergenceWarning for each in caught):
        notes.append(f"{name} stopped before it converged; a higher max_iter may help.")
    live = EstimatorPredictor(estimator, front, np.unique(rows.labels[rows.labels != UNLABELED]), class_count)
    stored = _stored(live, rows.inputs[spread(len(rows), CHECKED_ROWS)])
    if stored is None:
        notes.append(
            f"{name} cannot be stored as plain arrays, and shiftlab writes no pickles. "
            "This run has its results and predictions, but no saved model."
        )
    return Fitted(stored or live, warnings=notes)


def input_layers(blocks: tuple[Block, ...], coded: bool) -> nn.Sequential:
    """What a scikit-learn user would do first: pixels from 0 to 1, and the logarithm of counts."""
    kinds = {block.kind for block in blocks}
    if kinds == {"pixels"}:
        return nn.Sequential(Pixels(), nn.Flatten())
    if [block.kind for block in blocks] == ["counts"]:
        return nn.Sequential(LogCounts())
    if not coded or not kinds & {"gaps", "category"}:
        return nn.Sequential(nn.Identity())
    kept: list[int] = []
    gaps, categories = [], []
    for start, block in zip(accumulate((each.width for each in blocks), initial=0), blocks, strict=False):
        if block.kind == "gaps":
            gaps += [[kept.index(column), start + index] for index, column in enumerate(block.flags_for)]
        elif block.kind == "category":
            categories.append([start, min(block.width, MOST_CATEGORY_VALUES)])
        else:
            kept += range(start, start + block.width)
    return nn.Sequential(CodedColumns(kept, gaps, categories))


def _prepared(estimator: Any, front: nn.Sequential, inputs: Inputs) -> Inputs:
    stays_sparse = sparse.issparse(inputs) and get_tags(estimator).input_tags.sparse
    if stays_sparse and isinstance(front[0], LogCounts | nn.Identity):
        return for_scikit_learn(inputs.log1p() if isinstance(front[0], LogCounts) else inputs)
    require_room(inputs.shape[0], inference.scores(front, inputs[:1]).shape[1])
    return inference.scores(front, inputs).numpy()


def _stored(live: EstimatorPredictor, sample: Inputs) -> Predictor | None:
    """The arrays are kept only if they answer as the estimator does, whatever its class or version."""
    try:
        layers = as_layers(live.estimator)
        if layers is None:
            return None
        last = AllClasses(live.classes.tolist(), live.class_count)
        network = nn.Sequential(*live.front, *layers, last)
        found = NetworkPredictor(network).scores(sample)
    except (AttributeError, KeyError, IndexError, RuntimeError, ValueError):
        return None
    expected = live.scores(sample)
    if (
        live.outputs == "logits"
        and np.isclose(softmax(found, 1), softmax(expected, 1), atol=2e-3).all(1).mean() > 0.99
    ):
        return NetworkPredictor(network)
    # A linear model whose probabilities are no softmax still ranks the classes as it did.
    ranks_alike = (found.argmax(1) == expected.argmax(1)).mean() > 0.99
    return (
        NetworkPredictor(network, "scores") if ranks_alike and _is_one_against_rest(live.estimator) else None
    )


def _is_one_against_rest(estimator: Any) -> bool:
    """SVC's linear kernel has a row of weights for each pair of classes."""
    return hasattr(estimator, "coef_") and (
        len(estimator.classes_) == 2 or not hasattr(estimator, "support_")
    )
