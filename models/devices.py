"""Which devices torch can really use, and the one on which pretrained networks read their inputs."""

import os
import re
import shutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple

import torch

from shiftlab.models.reading_device import reading_on


class Cards(NamedTuple):
    usable: tuple[int, ...]
    unused: str | None = None
    """Why a card that is there cannot be used."""


def distrust_card_count() -> None:
    """Importing Lightning makes torch take any NVIDIA card for a working one, whatever its driver."""
    os.environ.pop("PYTORCH_NVML_BASED_CUDA_CHECK", None)


@cache
def cuda_cards() -> Cards:
    distrust_card_count()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        if not torch.cuda.is_available():
            return Cards((), _why_no_cuda([str(each.message) for each in caught]))
        usable = tuple(filter(_has_kernels, range(torch.cuda.device_count())))
        others = [
            torch.cuda.get_device_name(each)
            for each in range(torch.cuda.device_count())
            if each not in usable
        ]
    reason = f"torch {torch.__version__} has no code for the {', '.join(others)}; install a build that has"
    return Cards(usable, reason if others else None)


def has_apple_gpu() -> bool:
    return torch.backends.mps.is_available()


def _why_no_cuda(complaints: list[str]) -> str | None:
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return None
    if not torch.backends.cuda.is_built():
        return "this torch was built without CUDA" if shutil.which("nvidia-smi") else None
    if not torch.cuda.device_count():  # it asks the driver's own tool, which works where CUDA does not
        return None
    if not complaints or "too old" in complaints[0]:
        return (
            f"the NVIDIA driver {'is' if complaints else 'may be'} too old for this torch, which needs CUDA "
            f"{torch.version.cuda}; update the driver, or install a torch for an older CUDA"
        )
    return complaints[0].partition(" (Triggered")[0]


def _has_kernels(index: int) -> bool:
    """Machine code (sm) runs on later cards of its major version, and PTX (compute) on any later card."""
    major, minor = torch.cuda.get_device_capability(index)
    built = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))
    return not built or any(
        (int(first), int(last)) <= (major, minor) and (form == "compute" or int(first) == major)
        for form, first, last in built
    )


def resolve_device(device: str) -> str:
    """`auto` is the best that works."""
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", str(device)):
        raise ValueError(f"Unknown device '{device}'; choose from auto, cpu, cuda, cuda:<index>, mps")
    if device == "auto":
        return "cuda" if cuda_cards().usable else "mps" if has_apple_gpu() else "cpu"
    if device == "mps" and not has_apple_gpu():
        raise ValueError("This machine has no Apple GPU that torch can use; choose from auto, cpu")
    return device


@contextmanager
def reading_on_the_best(device: str) -> Iterator[None]:
    """Outside a run. Of several cards, the one with the most free memory reads."""
    require_usable(device := resolve_device(device))
    if device == "cuda" and len(cards := cuda_cards().usable) > 1:
        device = f"cuda:{max(cards, key=lambda card: torch.cuda.mem_get_info(card)[0])}"
    with reading_on(device):
        yield


def require_usable(device: str) -> None:
    if not device.startswith("cuda"):
        return
    cards = cuda_cards()
    names = ["cpu", "cuda", *(f"cuda:{index}" for index in cards.usable)] if cards.usable else ["cpu"]
    if device not in names:
        reason = f" (a GPU goes unused, because {cards.unused})" if cards.unused else ""
        raise ValueError(f"Unknown device '{device}'; choose from {', '.join(names)}{reason}")
