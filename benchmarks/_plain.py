"""shiftlab's own layers as anybody else would write them."""

from torch import nn

from shiftlab.models.layers import Dropout, FlatImages


def with_torchs_layers(network: nn.Module) -> nn.Module:
    for parent in network.modules():
        for name, layer in parent.named_children():
            if isinstance(layer, Dropout | FlatImages):
                setattr(parent, name, nn.Dropout(layer.rate) if isinstance(layer, Dropout) else nn.Flatten())
    return network
