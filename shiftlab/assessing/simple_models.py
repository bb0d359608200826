"""Simple models and distances by which any method's predictions are judged."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.utils.extmath import randomized_svd

from shiftlab.datamodules.rows import Inputs, Rows, deal_folds, dense, for_scikit_learn, spread
from shiftlab.datamodules.splitting.split import TrainingData
from shiftlab.models.graph import nearest
from shiftlab.models.shares import TINY, balanced, class_shares, normalized, unit

SOURCE_ROWS, TARGET_ROWS, UNADAPTED_ROWS, PIECE_ROWS = 3000, 2000, 20_000, 2000
WIDEST, REDUCED_WIDTH, PIXEL_SIDE = 400, 128, 16
FOLDS, TREES, UNIT_COST, LABEL_WEIGHT = 3, 30, 30.0, 10
NEIGHBORS = 5


@dataclass(frozen=True)
class Sample:
    """Some of the target's rows in a dense space."""

    rows: np.ndarray
    """Their positions in the target."""
    rescaled: np.ndarray
    """On the source's scale, if there is one."""

    @staticmethod
    def without_source(data: TrainingData) -> "Sample":
        rows, kind = spread(len(data.target), TARGET_ROWS), _kind(data)
        return Sample(rows, _points([flat(data.target.inputs[rows], kind)], kind))


@dataclass(frozen=True)
class Reference(Sample):
    """Samples of both domains in one dense space, with what simple models of the source make of them."""

    source: np.ndarray
    labels: np.ndarray
    source_accuracy: float
    """Cross-validated."""
    target: np.ndarray
    probabilities: np.ndarray
    """(2, rows, classes): as given, and rescaled. They are calibrated on the source."""
    neighbors: np.ndarray
    """Of each sampled target row, among the others."""
    distance: float
    """The target's distance from the source over the source's own, as a log."""
    domain_scores: np.ndarray
    """How much like the target each row looks to trees that did not see it; the source's rows come first."""
    kind: str
    """`table`, or what all of a row is: `embedding`, `counts` or `pixels`."""
    is_fresh: bool
    """False if the whole target repeats the source, so that the simple models have learnt its rows."""
    shares: np.ndarray
    """Of the classes, as far as they are known: the source's, or the user's."""

    @classmethod
    def of(cls, data: TrainingData, class_count: int, fresh: np.ndarray | None = None) -> "Reference":
        """`fresh` says which of the target's rows are not also the source's."""
        assert data.source is not None
        source, kind = data.source.take(spread(len(data.source), SOURCE_ROWS)), _kind(data)
        is_fresh = fresh is None or bool(fresh.any())
        among = np.flatnonzero(fresh) if fresh is not None and is_fresh else np.arange(len(data.target))
        rows = among[spread(len(among), TARGET_ROWS)]
        known = np.flatnonzero(data.target.labels >= 0)
        known = known[spread(len(known), TARGET_ROWS)]
        parts = [source.inputs, *(data.target.inputs[each] for each in (rows, known) if len(each))]
        points = _points([flat(each, kind) for each in parts], kind)
        first, second, taught = np.split(points, [len(source), len(source) + len(rows)])
        if kind == "table":
            rescaled = _matched(second, first, _numeric(data, first.shape[1]))
        else:
            center = first.mean(0)
            rescaled = unit(second - second.mean(0))
            first, second, taught = (unit(each - center) for each in (first, second, taught))
        accuracy, probabilities = _witnesses(
            Rows(first, source.labels),
            Rows(taught, data.target.labels[known]),
            np.concatenate([second, rescaled]),
            class_count,
            1 if kind == "table" else UNIT_COST,
        )
        placed = rescaled if kind == "table" else second
        return cls(
            *(rows, rescaled, first, source.labels, accuracy, second),
            probabilities.reshape(2, len(rows), class_count),
            nearest(placed, placed, NEIGHBORS)[1],
            _excess_distance(first, second),
            _domain_scores(first, second),
            kind,
            is_fresh,
            class_shares(source.labels, class_count),
        )

    def knowing(self, allowed: np.ndarray | None, shares: np.ndarray | None) -> "Reference":
        """The simple models too are told which classes can occur, and their shares."""
        found = self.probabilities if allowed is None else normalized(self.probabilities * allowed)
        found = found if shares is None else np.stack([balanced(view, shares) for view in found])
        own = self.shares if allowed is None else normalized(self.shares * allowed)
        return replace(self, probabilities=found, shares=own if shares is None else shares)


def unadapted_predictions(data: TrainingData, class_count: int, *inputs: Inputs) -> list[np.ndarray]:
    """What `method=logistic` would predict: a model that has seen nothing of the target."""
    assert data.source is not None
    source, kind = data.source.take(np.sort(spread(len(data.source), UNADAPTED_ROWS))), _kind(data)
    model = _fitted(
        LogisticRegression(max_iter=300), flat(source.inputs, kind), source.labels, None, class_count
    )

    def predicted(rows: Inputs) -> np.ndarray:
        pieces = (rows[start : start + PIECE_ROWS] for start in range(0, rows.shape[0], PIECE_ROWS))
        return np.concatenate([np.zeros(0, int), *(model(flat(piece, kind)).argmax(1) for piece in pieces)])

    return list(map(predicted, inputs))


def _kind(data: TrainingData) -> str:
    first, *others = data.blocks
    return first.kind if not others and first.kind in ("embedding", "counts", "pixels") else "table"


def flat(inputs: Inputs, kind: str) -> Inputs:
    if sparse.issparse(inputs):
        return for_scikit_learn(inputs.log1p() if kind == "counts" else inputs)
    if inputs.ndim == 2:
        rows = dense(inputs)
        return np.log1p(rows.clip(0)) if kind == "counts" else rows
    # A piece at a time, since the images at their full size may not fit in memory.
    step, count = -(-max(inputs.shape[1:3]) // (2 * PIXEL_SIDE)), inputs.shape[0]
    pieces = (inputs[at : at + PIECE_ROWS][:, ::step, ::step].copy() for at in range(0, count, PIECE_ROWS))
    return np.concatenate(list(pieces)).reshape(count, -1) / np.float32(255)


def _points(parts: list[Inputs], kind: str) -> np.ndarray:
    rows: Inputs = sparse.vstack(parts, "csr") if sparse.issparse(parts[0]) else np.concatenate(parts)
    if kind != "table":
        lengths = np.sqrt(np.asarray((rows.power(2) if sparse.issparse(rows) else rows**2).sum(1))).ravel()
        rows = sparse.diags_array(1 / lengths.clip(TINY)) @ rows
    if rows.shape[1] > WIDEST:
        rows = rows @ randomized_svd(rows, min(REDUCED_WIDTH, rows.shape[0]), n_iter=2, random_state=0)[2].T
    return dense(rows).astype(np.float32)


def _numeric(data: TrainingData, width: int) -> np.ndarray:
    """Whether each column has a scale. After a reduction they all do."""
    found = np.concatenate([np.full(block.width, block.kind == "numbers") for block in data.blocks])
    return found if len(found) == width else np.ones(width, bool)


def _matched(target: np.ndarray, source: np.ndarray, numeric: np.ndarray) -> np.ndarray:
    spreads = source.std(0), target.std(0)
    moved = (target - target.mean(0)) * spreads[0] / spreads[1].clip(1e-3) + source.mean(0)
    return np.where(numeric & (np.minimum(*spreads) > 1e-3), moved, target)


def _fitted(
    estimator: Any, rows: Inputs, labels: np.ndarray, weights: np.ndarray | None, class_count: int
) -> Callable[[Inputs], np.ndarray]:
    """Gives probabilities for every class, also where the rows lack some."""
    seen = np.unique(labels)
    if len(seen) > 1:
        with warnings.catch_warnings(action="ignore"):
            estimator.fit(rows, labels, sample_weight=weights)

    def probabilities(inputs: Inputs) -> np.ndarray:
        found = np.zeros((inputs.shape[0], class_count))
        found[:, seen] = estimator.predict_proba(inputs) if len(seen) > 1 else 1
        return found

    return probabilities


def _witnesses(
    source: Rows, taught: Rows, target: np.ndarray, class_count: int, cost: float
) -> tuple[float, np.ndarray]:
    """A linear model and trees: their cross-validated accuracy, and their probabilities for the target."""
    folds = deal_folds(source.labels, FOLDS)
    held, found = np.zeros((len(source), class_count)), np.zeros((len(target), class_count))
    for fold in np.unique(folds):
        rest = source.take(np.flatnonzero(folds != fold))
        rows, labels = (
            np.concatenate([rest.inputs, taught.inputs]),
            np.concatenate([rest.labels, taught.labels]),
        )
        weights = np.repeat([1, LABEL_WEIGHT], [len(rest), len(taught)])
        for estimator in (
            LogisticRegression(C=cost),
            ExtraTreesClassifier(TREES, min_samples_leaf=2, random_state=0),
        ):
            model = _fitted(estimator, rows, labels, weights, class_count)
            held[folds == fold] += model(source.inputs[folds == fold]) / 2
            found += model(target) / (2 * len(np.unique(folds)))
    floor = 1e-4
    logs, own = np.log(held + floor), (np.arange(len(source)), source.labels)
    factor = max(
        np.geomspace(0.3, 6, 25), key=lambda each: np.log(softmax(each * logs, 1)[own] + TINY).mean()
    )
    return float(np.mean(held.argmax(1) == source.labels)), softmax(factor * np.log(found + floor), 1)


def _excess_distance(source: np.ndarray, target: np.ndarray) -> float:
    source = source[:TARGET_ROWS]
    own, other = (nearest(rows, source, NEIGHBORS - 1)[0].mean(1) for rows in (source, target))
    floor = 0.1 * own.mean() + 1e-3
    return float(np.log(other + floor).mean() - np.log(own + floor).mean())


def _domain_scores(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    rows, domains = np.concatenate([source, target]), np.repeat([0, 1], [len(source), len(target)])
    trees = ExtraTreesClassifier(TREES, min_samples_leaf=2, bootstrap=True, oob_score=True, random_state=0)
    trees.set_params(max_samples=min(len(rows), TARGET_ROWS))
    with warnings.catch_warnings(action="ignore"):
        return np.nan_to_num(trees.fit(rows, domains).oob_decision_function_[:, 1])
