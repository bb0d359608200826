"""Where bfloat16 pays."""

import torch


def computes_in_bfloat16(device: str) -> bool:
    """Emulated, it is slower than float32."""
    if device.startswith("cuda"):
        return torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False)
    return any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))
