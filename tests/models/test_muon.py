import copy

import pytest
import torch

from shiftlab.models.muon import Muon, orthogonalize


@pytest.mark.parametrize("shape", [(8, 40), (40, 8)])
def test_orthogonalizing_keeps_the_directions_and_evens_their_sizes(shape):
    torch.manual_seed(0)
    left, _, right = torch.linalg.svd(torch.randn(shape), full_matrices=False)
    sizes = left.T @ orthogonalize(left * torch.logspace(0, 1, 8) @ right) @ right.T
    torch.testing.assert_close(sizes, sizes.diag().diag(), atol=1e-4, rtol=0)
    assert 0.6 < sizes.diag().min() < sizes.diag().max() < 1.3


def test_kernels_take_muons_step_and_the_rest_adams():
    torch.manual_seed(0)
    layer = torch.nn.Conv2d(2, 4, 3).to(memory_format=torch.channels_last)
    reference, inputs = copy.deepcopy(layer), torch.randn(5, 2, 6, 6)
    for each in (layer, reference):
        each(inputs).square().sum().backward()
    Muon(layer.parameters(), lr=0.1, weight_decay=0.5).step()
    torch.optim.Adam([reference.bias], lr=0.1).step()
    step = orthogonalize(reference.weight.grad.flatten(1)).view(4, 2, 3, 3) * 0.2 * 18**0.5
    torch.testing.assert_close(layer.weight, 0.95 * reference.weight - 0.1 * step)
    torch.testing.assert_close(layer.bias, reference.bias)
