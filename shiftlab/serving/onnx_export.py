"""A saved model as one ONNX graph."""

import json
import logging
import warnings
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch

from shiftlab.datamodules.preprocessing.images import BackboneFeatures
from shiftlab.models.libraries import importing
from shiftlab.saved_model import SavedModel


def is_export(path: Path) -> bool:
    import onnx

    return {each.key for each in onnx.load(path).metadata_props} == {"class_names", "preprocessing"}


def to_onnx(model: SavedModel) -> Any:
    """An image backbone, the rule and the class names go inside. The metadata describes the rest."""
    with importing("Export", "onnx"):
        import onnx
        import onnxscript  # noqa: F401 - torch's exporter needs it

    layers, shape, outside = [model.network], model.input_shape, model.step.to_json()
    if isinstance(model.step, BackboneFeatures):
        backbone, framing = model.step.backbone.loaded(narrow=False)
        layers, shape = [backbone.cpu(), *layers], framing.shape
        outside = {"step": "frame", **asdict(framing)}
    output = "probabilities" if model.outputs == "logits" else "scores"
    network = torch.nn.Sequential(*layers, *[torch.nn.Softmax(1)] * (output == "probabilities")).eval()
    example = torch.zeros(2, *shape, dtype=torch.uint8 if len(shape) == 3 else torch.float32)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        names: dict[str, Any] = {"input_names": ["inputs"], "output_names": [output]}
        program = torch.onnx.export(
            network, (example,), dynamic_shapes=({0: "rows"},), verbose=False, **names
        )
    assert program is not None
    exported, helper, text = program.model_proto, onnx.helper, onnx.TensorProto.STRING
    graph = exported.graph
    classes: Any = model.class_names
    for node in graph.node:
        del node.metadata_props[:]  # stack traces, with this machine's paths
    graph.initializer.append(helper.make_tensor("class_names", text, [len(classes)], classes))
    ranked = output if model.decision.is_plain else _add_rule(graph, model)
    graph.node.append(helper.make_node("ArgMax", [ranked], ["class_index"], axis=1, keepdims=0))
    graph.node.append(helper.make_node("Gather", ["class_names", "class_index"], ["prediction"]))
    graph.output.insert(0, helper.make_tensor_value_info("prediction", text, ["rows"]))
    helper.set_model_props(
        exported, {"class_names": json.dumps(model.class_names), "preprocessing": json.dumps(outside)}
    )
    onnx.checker.check_model(exported)
    return exported


def _add_rule(graph: Any, model: SavedModel) -> str:
    """`Decision.classes` up to its last step. Returns the name of what that step ranks."""
    from onnx import helper, numpy_helper

    arrays = (*model.decision.arrays(len(model.classes)), np.array([np.inf], np.float32))
    graph.initializer.extend(
        map(numpy_helper.from_array, arrays, ("rule_weights", "rule_thresholds", "rule_win"))
    )
    graph.node.extend(
        [
            helper.make_node("Mul", ["probabilities", "rule_weights"], ["rule_weighted"]),
            helper.make_node("GreaterOrEqual", ["probabilities", "rule_thresholds"], ["rule_reached"]),
            helper.make_node("Where", ["rule_reached", "rule_win", "rule_weighted"], ["rule_ranked"]),
        ]
    )
    return "rule_ranked"
