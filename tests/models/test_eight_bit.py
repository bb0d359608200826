import torch
from torch import nn

from shiftlab.models.pretrained.eight_bit import EightBitLinear, in_eight_bits


@torch.no_grad()
def test_large_channels_and_tokens_do_not_drown_the_others():
    torch.manual_seed(0)
    layer, tokens = nn.Linear(512, 640), torch.randn(2, 20, 512)
    tokens[..., 3] *= 50
    tokens[:, 0] *= 1000
    exact, found = layer(tokens), EightBitLinear(layer)(tokens)
    assert ((found - exact).norm(dim=-1) / exact.norm(dim=-1)).max() < 0.025
    torch.testing.assert_close(EightBitLinear(layer)(tokens[1]), found[1])


def test_narrow_layers_stay_as_they_are():
    network = in_eight_bits(nn.Sequential(nn.Sequential(nn.Linear(512, 512)), nn.Linear(512, 8)))
    assert [type(network[0][0]), type(network[1])] == [EightBitLinear, nn.Linear]
