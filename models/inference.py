"""Running a network without changing it."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm

CHUNK_ROWS = 256
LARGEST_SMALL_IMAGE = 64 * 64 * 3


def chunk_rows(row_shape: Sequence[int], usual: int = CHUNK_ROWS) -> int:
    """Photographs go a few at a time: a backbone needs megabytes for each."""
    return 32 if len(row_shape) == 3 and math.prod(row_shape) > LARGEST_SMALL_IMAGE else usual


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


@contextmanager
def without_noise(module: nn.Module) -> Iterator[None]:
    """Like `evaluating`, but each batch is still normalised by its own statistics."""
    normalizing = [each for each in module.modules() if isinstance(each, _BatchNorm) and each.training]
    with evaluating(module):
        for layer in normalizing:
            layer.training = True
        yield


def apply(function: Callable[[Tensor], Tensor], inputs: Any, device: torch.device | str) -> Tensor:
    """The function's output, on the CPU, for a NumPy or SciPy array that is made dense a chunk at a time."""

    def on_chunk(rows: slice) -> Tensor:
        chunk = inputs[rows]
        chunk = np.require(chunk.toarray() if sparse.issparse(chunk) else chunk, requirements=["C", "W"])
        return function(torch.as_tensor(chunk, device=device))

    return in_chunks(on_chunk, inputs.shape[0], chunk_rows(inputs.shape[1:]))


def in_chunks(function: Callable[[slice], Tensor], count: int, size: int) -> Tensor:
    """The outputs for each stretch of `size` among `count` rows, joined on the CPU."""
    outputs = None
    for start in range(0, count, size):
        found = function(slice(start, start + size)).cpu()
        # A list of small outputs would each pin a freed chunk's memory, which adds up to gigabytes.
        per_row = len(found) // min(size, count - start)  # several, for a committee's views
        if outputs is None:
            outputs = found.new_empty(count * per_row, *found.shape[1:])
        outputs[start * per_row : (start + size) * per_row] = found
    if outputs is None:
        raise ValueError("There are no rows to run the network on")
    return outputs


def scores(network: nn.Module, inputs: Any, device: torch.device | str = "cpu") -> Tensor:
    with evaluating(network.to(device)):
        return apply(network, inputs, device)
