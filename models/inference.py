"""Running a network without changing it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

CHUNK_ROWS = 256


@contextmanager
def evaluating(module: nn.Module) -> Iterator[None]:
    """No gradients, no dropout, fixed statistics; each layer gets its own mode back afterwards."""
    modes = [(layer, layer.training) for layer in module.modules()]
    module.eval()
    try:
        with torch.no_grad():
            yield
    finally:
        for layer, training in modes:
            layer.training = training


def apply(function: Callable[[Tensor], Tensor], inputs: Any, device: torch.device | str) -> Tensor:
    """The function's output, on the CPU, for a NumPy or SciPy array that is made dense a chunk at a time."""
    outputs = None
    for start in range(0, inputs.shape[0], CHUNK_ROWS):
        chunk = inputs[start : start + CHUNK_ROWS]
        chunk = np.require(chunk.toarray() if sparse.issparse(chunk) else chunk, requirements=["C", "W"])
        found = function(torch.as_tensor(chunk, device=device)).cpu()
        # A list of small outputs would each pin a freed chunk's memory, which adds up to gigabytes.
        per_row = len(found) // len(chunk)  # several, for a committee's views
        if outputs is None:
            outputs = found.new_empty(inputs.shape[0] * per_row, *found.shape[1:])
        outputs[start * per_row : (start + CHUNK_ROWS) * per_row] = found
    if outputs is None:
        raise ValueError("There are no rows to run the network on")
    return outputs


def scores(network: nn.Module, inputs: Any, device: torch.device | str = "cpu") -> Tensor:
    with evaluating(network.to(device)):
        return apply(network, inputs, device)
