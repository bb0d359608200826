"""A fitted scikit-learn model as layers of plain arrays, which outlive the library's version."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import nn

from shiftlab.models.stored.tabular import LogProbabilities, Trees

ACTIVATIONS = {"relu": nn.ReLU, "tanh": nn.Tanh, "logistic": nn.Sigmoid, "identity": nn.Identity}


@dataclass
class _Tree:
    """Arrays over one tree's nodes. The root is node 0."""

    is_leaf: np.ndarray
    features: np.ndarray
    thresholds: np.ndarray
    children: np.ndarray
    gap_goes_right: np.ndarray
    values: np.ndarray
    depth: int
    categories_going_right: dict[int, np.ndarray]


def as_layers(estimator: Any) -> list[nn.Module] | None:
    """Layers that give a score for each of `estimator.classes_`, or one for two; None for other models.

    A regressor's give its prediction.
    """
    from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor, RandomForestClassifier
    from sklearn.tree import DecisionTreeClassifier

    if hasattr(estimator, "coefs_"):
        pairs = zip(estimator.coefs_, estimator.intercepts_, strict=True)
        activation = ACTIVATIONS[estimator.activation]
        return [layer for weight, bias in pairs for layer in (linear(weight.T, bias), activation())][:-1]
    if hasattr(estimator, "coef_") and hasattr(estimator, "intercept_"):
        weight = estimator.coef_.toarray() if sparse.issparse(estimator.coef_) else estimator.coef_
        return [linear(np.atleast_2d(weight), estimator.intercept_)]
    if hasattr(estimator, "_predictors"):
        return [_boosted_trees(estimator)]
    if isinstance(estimator, ExtraTreesRegressor):
        trees = [
            _forest_tree(each.tree_, each.tree_.value[:, 0] / estimator.n_estimators) for each in estimator
        ]
        return [_joined(trees, np.zeros(1))]
    if isinstance(estimator, RandomForestClassifier | ExtraTreesClassifier | DecisionTreeClassifier):
        members = getattr(estimator, "estimators_", [estimator])
        trees = [_forest_tree(each.tree_, _shares(each.tree_) / len(members)) for each in members]
        return [_joined(trees, np.zeros(len(estimator.classes_))), LogProbabilities()]
    return None


def linear(weight: np.ndarray, bias: Any) -> nn.Linear:
    """`weight` is (outputs, inputs)."""
    layer = torch.nn.utils.skip_init(nn.Linear, weight.shape[1], weight.shape[0])
    layer.weight.data = torch.tensor(np.ascontiguousarray(weight), dtype=torch.float32)
    layer.bias.data = torch.tensor(np.broadcast_to(bias, len(weight)), dtype=torch.float32)
    return layer.requires_grad_(False)


def _shares(tree: Any) -> np.ndarray:
    return tree.value[:, 0] / tree.value[:, 0].sum(1, keepdims=True).clip(1e-300)


def _forest_tree(tree: Any, values: np.ndarray) -> _Tree:
    children = np.stack([tree.children_left, tree.children_right], 1)
    gap_goes_right = tree.missing_go_to_left == 0
    is_leaf = tree.children_left < 0
    return _Tree(
        is_leaf,
        tree.feature,
        tree.threshold,
        children,
        gap_goes_right,
        values,
        tree.max_depth,
        {},
    )


def _boosted_trees(estimator: Any) -> Trees:
    """The estimator moves its categorical columns to the front, and numbers their values afresh."""
    categorical = estimator.is_categorical_
    columns, known = np.arange(estimator.n_features_in_), []
    if categorical is not None:
        columns = np.concatenate([columns[categorical], columns[~categorical]])
        found = estimator._preprocessor.named_transformers_["encoder"].categories_
        known = [each[~np.isnan(each)].astype(int) for each in found]
    # The last place stands for every code above the known ones.
    code_count = max((each.max(initial=0) for each in known), default=0) + 2
    trees = []
    for predictor in (each for iteration in estimator._predictors for each in iteration):
        nodes, sets = predictor.nodes, {}
        gap_goes_right = nodes["missing_go_to_left"] == 0
        for index in np.flatnonzero(nodes["is_categorical"] & ~nodes["is_leaf"] & 1).tolist():
            bits = predictor.raw_left_cat_bitsets[nodes["bitset_idx"][index]]
            codes = known[nodes["feature_idx"][index]]
            places = np.arange(len(codes))
            sets[index] = np.full(code_count, gap_goes_right[index])
            sets[index][codes] = (bits[places // 32] >> (places % 32).astype(np.uint32)) & 1 == 0
        children = np.stack([nodes["left"], nodes["right"]], 1).astype(np.int64)
        features, values = columns[nodes["feature_idx"]], nodes["value"][:, None]
        depth = int(nodes["depth"].max())
        trees.append(
            _Tree(
                nodes["is_leaf"] > 0,
                features,
                nodes["num_threshold"],
                children,
                gap_goes_right,
                values,
                depth,
                sets,
            )
        )
    return _joined(trees, np.ravel(estimator._baseline_prediction))


def _joined(trees: list[_Tree], offset: np.ndarray) -> Trees:
    def every(name: str) -> np.ndarray:
        return np.concatenate([getattr(tree, name) for tree in trees])

    sizes = [len(tree.is_leaf) for tree in trees]
    starts, is_leaf = np.cumsum([0, *sizes[:-1]]), every("is_leaf")
    order = np.argsort(~is_leaf, kind="stable")
    place = np.argsort(order)
    children = every("children") + np.repeat(starts, sizes)[:, None]
    children[is_leaf] = np.flatnonzero(is_leaf)[:, None]
    sets = {
        start + index: each
        for start, tree in zip(starts, trees, strict=True)
        for index, each in tree.categories_going_right.items()
    }
    category_set = np.zeros(len(is_leaf), int)
    category_set[list(sets)] = np.arange(1, len(sets) + 1)
    table = np.pad(np.stack(list(sets.values())), ((1, 0), (0, 0))) if sets else np.zeros((1, 1), bool)
    arrays = {
        "roots": place[starts],
        "features": np.where(is_leaf, 0, every("features"))[order],
        "thresholds": _rounded_down(every("thresholds"))[order],
        "branches": place[children[order]].ravel(),
        "gap_goes_right": every("gap_goes_right")[order],
        "category_set": category_set[order] if sets else category_set[:0],
        "category_sets": table,
        "values": np.concatenate([tree.values[tree.is_leaf] for tree in trees]),
        "offset": offset,
    }
    leaves, leaf_width = arrays["values"].shape
    depth = max(int(tree.depth) for tree in trees)
    layer = Trees(len(trees), len(is_leaf), leaves, depth, leaf_width, len(offset), list(table.shape))
    layer.load_state_dict(
        {name: torch.from_numpy(np.ascontiguousarray(each)) for name, each in arrays.items()}
    )
    return layer


def _rounded_down(thresholds: np.ndarray) -> np.ndarray:
    """A float32 value is above the result exactly if it is above the float64 threshold."""
    with np.errstate(over="ignore"):
        narrow = thresholds.astype(np.float32)
    return np.where(narrow > thresholds, np.nextafter(narrow, np.float32(-np.inf)), narrow)
