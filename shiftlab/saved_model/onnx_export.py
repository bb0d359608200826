"""A saved model as one ONNX graph."""

import json
import logging
import warnings
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from shiftlab.data.formats.scores import SMALLEST_PROBABILITY
from shiftlab.data.steps import Step
from shiftlab.data.steps.columns import Columns
from shiftlab.data.steps.images import BackboneFeatures
from shiftlab.data.steps.mixed import Mixed
from shiftlab.data.table import NO_VALUE, listed
from shiftlab.models.libraries import importing
from shiftlab.saved_model import SavedModel

if TYPE_CHECKING:
    from shiftlab.saved_model.onnx_graph import Graph

OPSETS = {"": 20, "ai.onnx.ml": 4}
"""The first with patterns for texts, and with a table of numbers."""
LARGEST_FILE = 2_000_000_000


def is_export(path: Path) -> bool:
    import onnx

    return {each.key for each in onnx.load(path).metadata_props} >= {"class_names", "preprocessing"}


def to_onnx(model: SavedModel) -> Any:
    """A table's columns, an image backbone, the rule and the class names go inside."""
    with importing("Export", "onnx"):
        import onnx
        import onnxscript  # noqa: F401 - torch's exporter needs it
    from shiftlab.saved_model.onnx_graph import TEXT, Graph

    layers, shape, step = [model.network], model.input_shape, _outside_step(model)
    outside = {"step": "none"} if step is None else step.to_json()
    if isinstance(step, BackboneFeatures) and _holds_backbone(model):
        backbone, framing = step.backbone.loaded(narrow=False)
        layers, shape = [backbone.cpu(), *layers], framing.shape
        outside = {"step": "frame", **asdict(framing)}
    output = "probabilities" if model.outputs == "logits" else "scores"
    _require_exportable(model, layers)
    exported = _network(layers, shape, output)
    # No column may share a name with anything inside.
    prefix = "/" * (
        1 + max((len(name) - len(name.lstrip("/")) for name in model.step.needed_columns()), default=0)
    )
    onnx.compose.add_prefix(exported, prefix, rename_functions=False, inplace=True)
    graph, before, after = exported.graph, Graph(f"{prefix}before/"), Graph(f"{prefix}after/")
    _add_inputs(before, model, shape, prefix + "inputs")
    after("Identity", prefix + output, output=output)
    ranked = output if model.label.decision.is_plain else _ruled(after, model)
    best = after("ArgMax", ranked, axis=1, keepdims=0)
    after("Gather", np.array(model.class_names, object), best, output="prediction")
    graph.output[0].name = output
    graph.output.insert(0, onnx.helper.make_tensor_value_info("prediction", TEXT, ["rows"]))
    graph.initializer.extend([*before.constants, *after.constants])
    nodes = [*before.nodes, *graph.node, *after.nodes]
    del graph.node[:], graph.input[:]
    graph.node.extend(nodes)
    graph.input.extend(before.inputs.values())
    if any(node.domain == "ai.onnx.ml" for node in nodes):
        exported.opset_import.append(onnx.helper.make_opsetid("ai.onnx.ml", OPSETS["ai.onnx.ml"]))
    metadata = {
        "class_names": model.class_names,
        "preprocessing": outside,
        "columns": before.columns,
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
        found += [f"running {listed(model.teachers)}, whose probabilities are an input"]
    unfamiliar = "" if model.familiarity is None else ", and the column unfamiliar"
    return [*found, f"the checks of the inputs{unfamiliar}"]


def _require_exportable(model: SavedModel, layers: list[torch.nn.Module]) -> None:
    columns = model.step.parts[0]
    dates = (columns.dates or []) if isinstance(columns, Columns) else []
    if unusual := [each["name"] for each in dates if each.get("unusual")]:
        raise ValueError(
            f"An ONNX file leaves dates to pandas, which does not read those of {listed(unusual)} as "
            "shiftlab does. Write them like 2025-03-29, and adapt again"
        )
    size = sum(each.nbytes for layer in layers for each in layer.state_dict().values())
    if size > LARGEST_FILE:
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


def _network(layers: list[torch.nn.Module], shape: list[int], output: str) -> Any:
    if output == "probabilities":
        layers = [*layers, torch.nn.Softmax(1)]
    network = torch.nn.Sequential(*layers).eval()
    example = torch.zeros(2, *shape, dtype=torch.uint8 if len(shape) == 3 else torch.float32)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        names: dict[str, Any] = {
            "input_names": ["inputs"],
            "output_names": [output],
            "opset_version": OPSETS[""],
        }
        program = torch.onnx.export(
            network, (example,), dynamic_shapes=({0: "rows"},), verbose=False, **names
        )
    assert program is not None
    exported = program.model_proto
    for node in exported.graph.node:
        del node.metadata_props[:]  # stack traces, with this machine's paths
    return exported


def _add_inputs(graph: "Graph", model: SavedModel, shape: list[int], output: str) -> None:
    """The nodes from the file's inputs to the network's."""
    from onnx import TensorProto

    from shiftlab.saved_model.onnx_columns import prepared

    if len(shape) == 3:
        graph("Identity", graph.input("inputs", TensorProto.UINT8, "pixels", shape), output=output)
        return
    columns, count = model.step.parts[0], len(model.classes)
    parts, width = [], shape[0] - count * len(model.teachers)
    if isinstance(columns, Columns):
        parts, width = prepared(graph, columns), width - sum(block.width for block in columns.blocks(0))
    if width:
        parts.append(graph.input("inputs", TensorProto.FLOAT, "prepared as the metadata says", [width]))
    for number, name in enumerate(model.teachers, 1):
        meaning = f"the probabilities of {name}, in the order of class_names"
        given = graph.input(
            f"current_{number}" if number > 1 else "current", TensorProto.DOUBLE, meaning, [count]
        )
        parts.append(graph.floats(graph("Log", graph("Max", given, SMALLEST_PROBABILITY))))
    graph("Concat", *parts, axis=1, output=output)


def _ruled(graph: "Graph", model: SavedModel) -> str:
    """`Decision.classes` up to its last step, which ranks what this returns."""
    weights, thresholds = model.label.decision.arrays(len(model.classes))
    reached = graph("GreaterOrEqual", "probabilities", thresholds)
    return graph("Where", reached, np.float32(np.inf), graph("Mul", "probabilities", weights))
