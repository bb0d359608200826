import numpy as np
import pytest
import torch

from shiftlab.models.inference import CHUNK_ROWS, apply


@pytest.mark.parametrize("per_row", [1, 3])
def test_chunks_are_joined_in_order(per_row):
    rows = np.arange(2 * (2 * CHUNK_ROWS + 5)).reshape(-1, 2)
    found = apply(lambda chunk: chunk.repeat_interleave(per_row, 0), rows, "cpu")
    assert torch.equal(found, torch.from_numpy(rows.repeat(per_row, 0)))
