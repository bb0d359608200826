"""A saved model as one ONNX graph."""

import json
import logging
import warnings
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from shiftlab.data.formats.scores import SMALLEST_PROBABILITY
from shiftlab.data.quantity import COLUMNS, Quantity
from shiftlab.data.steps import Step
from shiftlab.data.steps.columns import Columns
from shiftlab.data.steps.images import BackboneFeatures
from shiftlab.data.steps.mixed import Mixed
from shiftlab.data.table import NO_VALUE, listed
from shiftlab.models.libraries import importing
from shiftlab.models.stored.onnx_graph import DOUBLE, FLOAT, OPSETS, TEXT, Graph
from shiftlab.saved_model import SavedModel
from shiftlab.saved_model.onnx_columns import prepared

LARGEST_FILE = 2_000_000_000


def is_export(path: Path) -> bool:
    return {each.key for each in onnx.load(path).metadata_props} >= {"class_names", "preprocessing"}


def to_onnx(model: SavedModel) -> Any:
    """A table's columns, an image backbone, the rule and the class names go inside."""
    step = _outside_step(model)
    outside = {"step": "none"} if step is None else step.to_json()
    _require_plain_dates(model)
    _require_small(model.layers.weights.values())
    # No column may share a name with anything inside.
    slashes = (len(name) - len(name.lstrip("/")) for name in model.step.needed_columns())
    graph = Graph("/" * (1 + max(slashes, default=0)))
    if isinstance(step, BackboneFeatures) and _holds_backbone(model):
        backbone, framing = step.backbone.loaded()
        outside = {"step": "frame", **asdict(framing)}
        scores = _traced(
            graph, [backbone.cpu(), model.network], _inputs(graph, model, framing.shape), framing.shape
        )
    elif model.layers.is_graph:
        scores = model.layers.layer(graph, _inputs(graph, model, model.input_shape))
    else:
        scores = _traced(graph, [model.network], _inputs(graph, model, model.input_shape), model.input_shape)
    exported = graph.model(_outputs(graph, model, scores))
    metadata = {
        "class_names": model.class_names,
        "preprocessing": outside,
        "columns": graph.columns,
        "gaps": NO_VALUE.to_pylist(),
    }
    onnx.helper.set_model_props(exported, {key: json.dumps(value) for key, value in metadata.items()})
    onnx.checker.check_model(exported)
    return exported


def staying_outside(model: SavedModel) -> list[str]:
    """What a program must do itself, as the ends of sentences."""
    found, columns = [], model.step.parts[0]
    if isinstance(columns, Columns):
        found += ["reading a file: pass numbers as float64 with NaN for a gap, and other columns as text"]
        if dates := [each["name"] for each in columns.dates or ()]:
            found += [f"parsing the dates of {listed(dates)} into seconds since 1970"]
    if _holds_backbone(model):
        found += ["decoding and framing each image into `inputs`, as the file's metadata says"]
    elif (step := _outside_step(model)) is not None:
        found += [f"preparing {step.describe()} into `inputs`, as the file's metadata says"]
    if model.teachers:
        found += [f"running {listed(model.teachers)}, whose output is an input"]
    unfamiliar = "" if model.familiarity is None else ", and the column unfamiliar"
    return [*found, f"the checks of the inputs{unfamiliar}"]


def _require_plain_dates(model: SavedModel) -> None:
    columns = model.step.parts[0]
    dates = (columns.dates or []) if isinstance(columns, Columns) else []
    if unusual := [each["name"] for each in dates if each.get("unusual")]:
        raise ValueError(
            f"An ONNX file leaves dates to pandas, which does not read those of {listed(unusual)} as "
            "shiftlab does. Write them like 2025-03-29, and adapt again"
        )


def _require_small(weights: Iterable[Any]) -> None:
    if (size := sum(each.nbytes for each in weights)) > LARGEST_FILE:
        raise ValueError(
            f"This model has {size / 1e9:.1f} GB of weights, and an ONNX file holds 2 GB at most; "
            "adapt again with a smaller backbone"
        )


def _outside_step(model: SavedModel) -> Step | None:
    step = model.step
    if isinstance(step, Mixed) and isinstance(step.parts[0], Columns):
        return Mixed(step.steps[1:], step.widths[1:])
    return None if isinstance(step, Columns) else step


def _holds_backbone(model: SavedModel) -> bool:
    return isinstance(model.step, BackboneFeatures) and not model.teachers


def _traced(graph: Graph, layers: list[Any], rows: str, shape: list[int]) -> str:
    """Adds the nodes of torch modules, as torch's own exporter writes them."""
    import torch

    with importing("Exporting a neural network", "onnx"):
        import onnxscript  # noqa: F401 - torch's exporter needs it

    network = torch.nn.Sequential(*layers).eval()
    _require_small(network.state_dict().values())
    example = torch.zeros(2, *shape, dtype=torch.uint8 if len(shape) == 3 else torch.float32)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network, (example,), dynamic_shapes=({0: "rows"},), verbose=False, opset_version=OPSETS[""]
        )
    assert program is not None
    traced = onnx.compose.add_prefix_graph(program.model_proto.graph, f"{graph.prefix}network/", inplace=True)
    for node in traced.node:
        del node.metadata_props[:]  # stack traces, with this machine's paths
    graph("Identity", rows, output=traced.input[0].name)
    graph.nodes += traced.node
    graph.constants += traced.initializer
    return traced.output[0].name


def _inputs(graph: Graph, model: SavedModel, shape: list[int]) -> str:
    """The nodes from the file's inputs to the network's."""
    if len(shape) == 3:
        return graph.input("inputs", onnx.TensorProto.UINT8, "pixels", shape)
    columns, count = model.step.parts[0], model.label.count
    parts, width = [], shape[0] - model.score_columns
    if isinstance(columns, Columns):
        parts, width = prepared(graph, columns), width - sum(block.width for block in columns.blocks(0))
    if width:
        parts.append(graph.input("inputs", FLOAT, "prepared as the metadata says", [width]))
    for number, name in enumerate(model.teachers, 1):
        own = f"current_{number}" if number > 1 else "current"
        if model.label.has_classes:
            given = graph.input(
                own, DOUBLE, f"the probabilities of {name}, in the order of class_names", [count]
            )
            parts.append(graph.floats(graph("Log", graph("Max", given, SMALLEST_PROBABILITY))))
        else:
            given = graph.input(own, DOUBLE, f"the predictions of {name}")
            parts += [graph.floats(graph.column(given))] * count
    return graph("Concat", *parts, axis=1)


def _outputs(graph: Graph, model: SavedModel, scores: str) -> list[Any]:
    """The nodes from the network's scores to the file's outputs, which this describes."""
    if isinstance(model.label, Quantity):
        names = COLUMNS[:1] if model.label.level is None else COLUMNS
        found = [graph("Gather", scores, at, axis=1, output=name) for at, name in enumerate(names)]
        return [onnx.helper.make_tensor_value_info(name, FLOAT, ["rows"]) for name in found]
    output, count = "probabilities" if model.outputs == "logits" else "scores", model.label.count
    ranked = graph("Softmax" if model.outputs == "logits" else "Identity", scores, output=output)
    if not model.label.decision.is_plain:  # as in Decision.classes
        weights, thresholds = model.label.decision.arrays(count)
        reached = graph("GreaterOrEqual", output, thresholds)
        ranked = graph("Where", reached, np.float32(np.inf), graph("Mul", output, weights))
    best = graph("ArgMax", ranked, axis=1, keepdims=0)
    graph("Gather", np.array(model.class_names, object), best, output="prediction")
    return [
        onnx.helper.make_tensor_value_info("prediction", TEXT, ["rows"]),
        onnx.helper.make_tensor_value_info(output, FLOAT, ["rows", count]),
    ]
