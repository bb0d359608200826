"""A network as it is stored: a description, and plain arrays. A committee runs without torch."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pyarrow
from scipy import sparse

from shiftlab.models.stored.onnx_layers import Layer

if TYPE_CHECKING:
    from torch import nn

PIECE_ROWS, PIECE_CELLS = 2048, 2_000_000


@dataclass(frozen=True, eq=False)
class StoredNetwork:
    description: dict[str, Any]
    weights: dict[str, np.ndarray]
    trust_code: bool = False

    @classmethod
    def of(cls, module: "nn.Module") -> Self:
        from shiftlab.models.description import describe

        arrays = {
            name: each.detach().cpu().contiguous().numpy() for name, each in module.state_dict().items()
        }
        stored = cls(describe(module), arrays, trust_code=True)
        vars(stored)["module"] = module
        return stored

    @cached_property
    def layer(self) -> Layer:
        return Layer(self.description, self.weights)

    @cached_property
    def is_graph(self) -> bool:
        """Whether onnxruntime runs it. A neural network is left to torch."""
        return self.layer.has_nodes

    @cached_property
    def module(self) -> "nn.Module":
        import torch

        from shiftlab.models.description import rebuild

        with torch.random.fork_rng(devices=[]):
            module = rebuild(self.description, self.trust_code)
        module.load_state_dict({name: torch.tensor(each) for name, each in self.weights.items()})
        return module.eval()

    def scores(self, inputs: Any, device: str = "cpu") -> np.ndarray:
        """For a NumPy or SciPy array, which is made dense a piece at a time."""
        if not self.is_graph:
            from shiftlab.models import inference

            return inference.scores(self.module, inputs, device).numpy()
        size, found = max(1, min(PIECE_ROWS, PIECE_CELLS // inputs.shape[1])), []
        for start in range(0, inputs.shape[0], size):
            piece = inputs[start : start + size]
            rows = np.ascontiguousarray(piece.toarray() if sparse.issparse(piece) else piece, np.float32)
            found.append(self._session.run(None, {"inputs": rows})[0])
        return np.concatenate(found)

    @cached_property
    def _session(self) -> Any:
        from shiftlab.models.stored.onnx_graph import FLOAT, Graph

        graph = Graph("/")
        found = graph("Identity", self.layer(graph, graph.input("inputs", FLOAT, "rows", ["width"])))
        return graph.session(found, pyarrow.cpu_count())  # the cores at hand, or OMP_NUM_THREADS

    def __getstate__(self) -> dict[str, Any]:
        """A worker builds its own session."""
        return {each.name: getattr(self, each.name) for each in fields(self)}
