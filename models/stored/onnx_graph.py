"""Writing ONNX nodes as expressions."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from onnx import AttributeProto, TensorProto, helper, numpy_helper

DOUBLE, FLOAT, INTEGER, TEXT = TensorProto.DOUBLE, TensorProto.FLOAT, TensorProto.INT64, TensorProto.STRING
BYTE = TensorProto.UINT8
OUTPUTS = ("prediction", "probabilities", "scores", "low", "high")
OPSETS = {"": 20, "ai.onnx.ml": 4}
"""The first with patterns for texts, and with a table of numbers."""
IR_VERSION = 10


class Graph:
    """Calling it adds a node and gives its output's name. An argument that is no name becomes a constant."""

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.inputs: dict[str, Any] = {}
        self.widths: dict[str, int] = {}
        """Of those results whose width a later node must know."""
        self.columns: dict[str, dict[str, Any]] = {}
        """For each input that is a table's column: its `name` there, its `kind`, and how to read it."""

    def __call__(self, operation: str, *arguments: Any, output: str | None = None, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self.constant(each) for each in arguments]
        output = output or f"{self.prefix}node {len(self.nodes)}"
        self.nodes.append(helper.make_node(operation, names, [output], **attributes))
        return output

    def constant(self, values: Any) -> str:
        name = f"{self.prefix}constant {len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(values), name))
        return name

    def input(self, name: str, kind: int, meaning: str, shape: Sequence[int | str] = ()) -> str:
        """Its name, which is another if this one is taken."""
        while name in self.inputs or name in OUTPUTS:
            name += "_"
        self.inputs[name] = helper.make_tensor_value_info(name, kind, ["rows", *shape], meaning)
        return name

    def column_input(self, column: dict[str, Any], kind: str, meaning: str) -> str:
        """`kind` is `number`, `text` or `date`."""
        name = self.input(column["name"], TEXT if kind == "text" else DOUBLE, meaning)
        self.columns[name] = {"kind": kind} | {
            key: column[key] for key in ("name", "order", "clock") if key in column
        }
        return name

    def column(self, name: str) -> str:
        return self("Unsqueeze", name, [1])

    def distinct(self, name: str) -> tuple[str, str]:
        """The values that occur, and each row's position among them."""
        values, positions = (
            f"{self.prefix}node {len(self.nodes)} {part}" for part in ("values", "positions")
        )
        self.nodes.append(helper.make_node("Unique", [name], [values, "", positions]))
        return values, positions

    def floats(self, name: str) -> str:
        return self("Cast", name, to=FLOAT)

    def add_lists(self, **lists: np.ndarray) -> None:
        """As attributes of the last node. onnx's own helper would look at each of a forest's numbers."""
        for name, values in lists.items():
            field = {"i": "ints", "f": "floats", "S": "strings"}[values.dtype.kind]
            attribute = self.nodes[-1].attribute.add(name=name, type=getattr(AttributeProto, field.upper()))
            getattr(attribute, field).extend(values.tolist())

    def model(self, outputs: Sequence[Any]) -> Any:
        graph = helper.make_graph(self.nodes, "shiftlab", [*self.inputs.values()], outputs, self.constants)
        opsets = [helper.make_opsetid(*each) for each in OPSETS.items()]
        return helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)

    def session(self, output: str, threads: int, keeps_memory: bool = True) -> Any:
        """onnxruntime's, for one output of float32. The graph is emptied, to free a forest's memory."""
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        model = self.model([helper.make_tensor_value_info(output, FLOAT, None)]).SerializeToString()
        self.nodes, self.constants = [], []
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads, options.enable_cpu_mem_arena = threads, keeps_memory
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
