"""Where bfloat16 pays."""

import torch
from torch import nn

from shiftlab.models.devices import cuda_cards
from shiftlab.models.reading_device import reading_device


def computes_in_bfloat16(device: str) -> bool:
    """Emulated, it is slower than float32."""
    if device.startswith("cuda"):
        cards = [int(device[5:])] if device[5:] else cuda_cards().usable
        working = bool(cards) and set(cards) <= set(cuda_cards().usable)
        return working and all(torch.cuda.get_device_capability(each)[0] >= 8 for each in cards)
    capabilities = torch.cpu.get_capabilities()
    return device == "cpu" and any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))


def reads_in_bfloat16() -> bool:
    """Whether pretrained models do, on the device that reads photos and texts."""
    return computes_in_bfloat16(reading_device())


def narrowed(network: nn.Module) -> nn.Module:
    """For use under autocast, which would otherwise convert these weights again for each batch."""
    for layer in network.modules():
        if type(layer) is nn.Linear:
            layer.to(torch.bfloat16)
    return network
