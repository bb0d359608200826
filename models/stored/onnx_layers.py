"""The stored layers as ONNX nodes. Predicting and exporting share them, and so cannot disagree.

Each function mirrors the `forward` of the layer of its name, and a test holds the two to the same numbers.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from shiftlab.models.stored.onnx_graph import Graph

SMALLEST_PROBABILITY = np.float32(1e-7)
UNSEEN_CLASS = np.float32(30)


@dataclass(frozen=True)
class Layer:
    """One entry of a network's description, with the arrays of the whole network."""

    description: dict[str, Any]
    weights: Mapping[str, np.ndarray]
    prefix: str = ""

    @property
    def arguments(self) -> dict[str, Any]:
        return self.description.get("arguments", {})

    @property
    def parts(self) -> list["Layer"]:
        listed = self.description.get("layers", [])
        return [Layer(each, self.weights, f"{self.prefix}{key}.") for key, each in listed]

    @property
    def has_nodes(self) -> bool:
        """Not if it holds a layer of a neural network, or a tree that splits by sets of categories."""
        has_sets = self.arguments.get("sets", [1])[0] > 1 if self.description["class"] == "Trees" else False
        return self.description["class"] in NODES and not has_sets and all(p.has_nodes for p in self.parts)

    def __getitem__(self, name: str) -> np.ndarray:
        return self.weights[self.prefix + name]

    def __call__(self, graph: "Graph", rows: str) -> str:
        return NODES[self.description["class"]](graph, self, rows)


def _sequential(graph: "Graph", layer: Layer, rows: str) -> str:
    return reduce(lambda found, part: part(graph, found), layer.parts, rows)


def _linear(graph: "Graph", layer: Layer, rows: str) -> str:
    bias = [layer["bias"]] if layer.arguments.get("bias", True) else []
    found = graph("Gemm", rows, layer["weight"], *bias, transB=1)
    graph.widths[found] = len(layer["weight"])
    return found


def _threshold(graph: "Graph", layer: Layer, rows: str) -> str:
    limit, value = (np.float32(layer.arguments[name]) for name in ("threshold", "value"))
    return graph("Where", graph("Greater", rows, limit), rows, value)


def _members(graph: "Graph", layer: Layer, rows: str) -> str:
    """As (rows, members * classes), which `Vote` reshapes anyway."""
    return graph("Concat", *(graph("Softmax", part(graph, rows)) for part in layer.parts), axis=1)


def _side_by_side(graph: "Graph", layer: Layer, rows: str) -> str:
    return graph("Concat", *(part(graph, rows) for part in layer.parts), axis=1)


def _gated(graph: "Graph", layer: Layer, rows: str) -> str:
    gate, model = (graph("Softmax", part(graph, rows)) for part in layer.parts)
    own, left = graph("Slice", gate, [0], [-1], [1]), graph("Gather", gate, [-1], axis=1)
    return _logarithm(graph, layer, graph("Add", own, graph("Mul", left, model)))


def _pick(graph: "Graph", layer: Layer, rows: str) -> str:
    runs = (graph("Slice", rows, [start], [end], [1]) for start, end in layer.arguments["runs"])
    return graph("Concat", *runs, axis=1)


def _vote(graph: "Graph", layer: Layer, probabilities: str) -> str:
    votes = graph("Reshape", probabilities, [-1, layer.arguments["voters"], layer.arguments["class_count"]])
    mean = graph("ReduceSum", graph("Mul", votes, layer["weights"][:, None]), [1], keepdims=0)
    return _logarithm(graph, layer, mean)


def _views(graph: "Graph", layer: Layer, rows: str) -> str:
    rows, width = graph("Unsqueeze", rows, [1]), layer.arguments["width"]
    viewed = graph("Add", graph("Mul", rows, layer["scale"]), layer["shift"])
    if gaps := dict(layer.arguments["gaps"]):
        flags = graph("Gather", rows, [gaps.get(column, 0) for column in range(width)], axis=2)
        limits = np.where(np.isin(np.arange(width), list(gaps)), 0.5, np.inf).astype(np.float32)
        viewed = graph("Where", graph("Greater", flags, limits), rows, viewed)
    return graph("Reshape", viewed, [-1, width])


def _trees(graph: "Graph", layer: Layer, rows: str) -> str:
    """The operator wants each tree's nodes together, with the root first."""
    roots, children, values = layer["roots"], layer["branches"].reshape(-1, 2), layer["values"]
    leaves, outputs = len(values), len(layer["offset"])
    # The inner nodes follow the leaves, tree by tree. A tree may also be one leaf.
    trees, inner = np.zeros(len(children), int), np.arange(leaves, len(children))
    branching = np.flatnonzero(roots >= leaves)
    trees[inner] = branching[np.searchsorted(roots[branching], inner, "right") - 1]
    trees[children[inner]] = trees[inner, None]
    trees[roots] = np.arange(len(roots))
    is_leaf = np.arange(len(children)) < leaves
    order = np.lexsort((is_leaf, trees))
    places = np.argsort(order) - np.searchsorted(trees[order], trees)
    # A forest's leaves hold mostly zeros. Boosted trees take the outputs in turn.
    leaf, column = np.nonzero((values != 0) | (np.arange(values.shape[1]) == 0))
    found = graph("TreeEnsembleRegressor", rows, domain="ai.onnx.ml", n_targets=outputs)
    graph.add_lists(
        nodes_treeids=trees[order],
        nodes_nodeids=places[order],
        nodes_modes=np.where(is_leaf[order], b"LEAF", b"BRANCH_LEQ"),
        nodes_featureids=layer["features"][order],
        nodes_values=layer["thresholds"][order],
        nodes_truenodeids=np.where(is_leaf, 0, places[children[:, 0]])[order],
        nodes_falsenodeids=np.where(is_leaf, 0, places[children[:, 1]])[order],
        target_treeids=trees[leaf],
        target_nodeids=places[leaf],
        target_ids=(trees[leaf] * values.shape[1] + column) % outputs,
        target_weights=values[leaf, column],
    )
    graph.widths[found := graph("Add", found, layer["offset"])] = outputs
    return found


def _logarithm(graph: "Graph", layer: Layer, probabilities: str) -> str:
    return graph("Log", graph("Max", probabilities, SMALLEST_PROBABILITY))


def _all_classes(graph: "Graph", layer: Layer, scores: str) -> str:
    seen, count = layer.arguments["seen"], layer.arguments["class_count"]
    if graph.widths.get(scores, len(seen)) < len(seen):
        scores = graph("MatMul", scores, np.array([[-0.5, 0.5]], np.float32))
    if seen == list(range(count)):
        return scores
    order = np.full(count, len(seen))
    order[seen] = np.arange(len(seen))
    unseen = graph("Sub", graph("ReduceMin", scores, [1]), UNSEEN_CLASS)
    return graph("Gather", graph("Concat", scores, unseen, axis=1), order, axis=1)


def _exponential(graph: "Graph", layer: Layer, rows: str) -> str:
    return graph("Exp", graph("Min", rows, np.float32(layer.arguments["most"])))


def _unit_length(graph: "Graph", layer: Layer, rows: str) -> str:
    return graph("Div", rows, graph("Max", graph("ReduceL2", rows, [1]), np.float32(1e-12)))


def _nearness(graph: "Graph", layer: Layer, rows: str) -> str:
    from shiftlab.models.stored.onnx_graph import DOUBLE

    rows, centers = graph("Cast", rows, to=DOUBLE), layer["centers"].astype(float)
    lengths = graph("Add", graph("ReduceSumSquare", rows, [1]), np.square(centers).sum(1))
    squares = graph.floats(graph("Add", lengths, graph("MatMul", rows, -2 * centers.T)))
    return graph("Neg", graph("Log", graph("Add", graph("Sqrt", graph("Relu", squares)), layer["floor"])))


def _remoteness(graph: "Graph", layer: Layer, matches: str) -> str:
    mean = graph("Mul", graph("ReduceMean", matches, [1]), np.float32(layer.arguments["lead"]))
    return graph("Sub", mean, graph("ReduceMax", matches, [1]))


def _doubt(graph: "Graph", layer: Layer, scores: str) -> str:
    probabilities, one = graph("Softmax", scores), np.float32(1)
    highest, even = (graph(each, probabilities, [1]) for each in ("ReduceMax", "ReduceMean"))
    return graph("Div", graph("Sub", one, highest), graph("Sub", one, even))


Nodes = Callable[["Graph", Layer, str], str]


def _plain(operation: str, *arrays: str) -> Nodes:
    return lambda graph, layer, rows: graph(operation, rows, *(layer[name] for name in arrays))


NODES: dict[str, Nodes] = {
    "torch.nn.Sequential": _sequential,
    "torch.nn.Linear": _linear,
    "torch.nn.Threshold": _threshold,
    "torch.nn.Identity": _plain("Identity"),
    "torch.nn.LogSoftmax": _plain("LogSoftmax"),
    "torch.nn.ReLU": _plain("Relu"),
    "torch.nn.Sigmoid": _plain("Sigmoid"),
    "torch.nn.Tanh": _plain("Tanh"),
    "AllClasses": _all_classes,
    "Center": _plain("Sub", "mean"),
    "Doubt": _doubt,
    "Exponential": _exponential,
    "Gated": _gated,
    "LogCounts": lambda graph, layer, counts: graph("Log", graph("Add", counts, np.float32(1))),
    "LogProbabilities": _logarithm,
    "Members": _members,
    "Nearness": _nearness,
    "Offset": _plain("Add", "offset"),
    "Pick": _pick,
    "Remoteness": _remoteness,
    "Scale": _plain("Mul", "factors"),
    "SelectClasses": lambda graph, layer, scores: graph("Gather", scores, layer.arguments["order"], axis=1),
    "Sharpen": _plain("Mul", "factor"),
    "SideBySide": _side_by_side,
    "Trees": _trees,
    "UnitLength": _unit_length,
    "Views": _views,
    "Vote": _vote,
}
