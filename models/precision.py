"""Where bfloat16 pays."""

import torch

from shiftlab.models.devices import cuda_cards


def computes_in_bfloat16(device: str) -> bool:
    """Emulated, it is slower than float32."""
    if device.startswith("cuda"):
        cards = [int(device[5:])] if device[5:] else cuda_cards().usable
        working = bool(cards) and set(cards) <= set(cuda_cards().usable)
        return working and all(torch.cuda.get_device_capability(each)[0] >= 8 for each in cards)
    capabilities = torch.cpu.get_capabilities()
    return device == "cpu" and any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))
