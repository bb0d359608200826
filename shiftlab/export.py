"""The `shiftlab-export` command: a run's model as one ONNX file."""

import argparse
import json
import logging
import sys
import warnings
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from shiftlab.files import write_atomically


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("shiftlab-export", description="Writes a run's model as an ONNX file.")
    parser.add_argument("run_dir", type=Path)
    parser.add_argument("out", type=Path, help="such as model.onnx")
    parser.add_argument("--trust-code", action="store_true", help="let the model import your own classes")
    options = parser.parse_args(argv)
    from shiftlab.saved_model import load_model

    try:
        if options.out.suffix.lower() != ".onnx":
            raise ValueError(f"'{options.out.name}' must end in .onnx")
        write_atomically(
            options.out, to_onnx(load_model(options.run_dir, options.trust_code)).SerializeToString()
        )
    except (ValueError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    print(f"Wrote {options.out}; its metadata says how to prepare the inputs")


def to_onnx(model: Any) -> Any:
    """An image backbone and the class names go inside. What stays outside is described in the metadata."""
    import torch

    from shiftlab.models.backbones import load_backbone

    try:
        import onnx
        import onnxscript  # noqa: F401 - torch's exporter needs it
    except ImportError as error:
        raise ValueError("Export needs ONNX: pip install 'shiftlab[onnx]'") from error

    layers, shape, outside = [model.network], model.input_shape, model.step
    if outside["step"] == "backbone":
        backbone, framing = load_backbone(outside["name"])
        layers, shape = [backbone.cpu(), *layers], [framing.crop, framing.crop, 3]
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
    for node in graph.node:
        del node.metadata_props[:]  # stack traces, with this machine's paths
    graph.initializer.append(
        helper.make_tensor("class_names", text, [len(model.class_names)], model.class_names)
    )
    graph.node.append(helper.make_node("ArgMax", [output], ["class_index"], axis=1, keepdims=0))
    graph.node.append(helper.make_node("Gather", ["class_names", "class_index"], ["prediction"]))
    graph.output.insert(0, helper.make_tensor_value_info("prediction", text, ["rows"]))
    helper.set_model_props(
        exported, {"class_names": json.dumps(model.class_names), "preprocessing": json.dumps(outside)}
    )
    onnx.checker.check_model(exported)
    return exported
