"""Device, precision and threads."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from shiftlab.datamodules.ranges import require_choice

PRECISIONS = ("auto", "32-true", "bf16-mixed")


def resolve_device(device: str) -> str:
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", str(device)):
        raise ValueError(f"Unknown device '{device}'; choose from auto, cpu, cuda, cuda:<index>")
    if device != "auto":
        return device
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"


def resolve_precision(precision: object, device: str, mixed_precision_helps: bool) -> str:
    """`auto` is bfloat16 where the hardware computes in it; emulated, it is slower than float32."""
    precision = {"32": "32-true", "bf16": "bf16-mixed"}.get(str(precision), str(precision))
    require_choice("precision", precision, PRECISIONS)
    if precision != "auto":
        return precision
    if not mixed_precision_helps:
        return "32-true"
    from shiftlab.models.precision import computes_in_bfloat16

    return "bf16-mixed" if computes_in_bfloat16(resolve_device(device)) else "32-true"


def fair_threads(workers: int) -> int:
    """joblib's count respects a container's quota and a cluster's allocation; OMP_NUM_THREADS caps it."""
    from joblib import cpu_count

    share = cpu_count() // workers
    cap = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(share, int(cap)) if cap.isdecimal() else share)


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    import torch
    from threadpoolctl import threadpool_limits

    before = torch.get_num_threads()
    with threadpool_limits(count):
        torch.set_num_threads(count)
        try:
            yield
        finally:
            torch.set_num_threads(before)


def visible_gpus() -> list[str]:
    """An identity for each GPU that holds across processes, whichever of them each process may see."""
    import torch

    return [str(torch.cuda.get_device_properties(index).uuid) for index in range(torch.cuda.device_count())]


@contextmanager
def claim_device(device: str, jobs_per_gpu: int, lock_dir: Path) -> Iterator[str]:
    """Waits for a free GPU slot. Workers are reused, so the GPU is chosen by index, not by a variable."""
    device = resolve_device(device)
    if not device.startswith("cuda"):
        yield device
        return
    gpus = {f"cuda:{index}": identity for index, identity in enumerate(visible_gpus())}
    require_choice("device", device, ["cpu", *(["cuda"] if gpus else []), *gpus])
    lock_dir.mkdir(parents=True, exist_ok=True)
    # Slot by slot, so that every GPU has one job before any has two.
    slots = [
        (name, FileLock(lock_dir / f"{identity}-{slot}.lock"))
        for slot in range(jobs_per_gpu)
        for name, identity in gpus.items()
        if device in ("cuda", name)
    ]
    while True:
        for name, lock in slots:
            with suppress(Timeout):
                lock.acquire(blocking=False)
            if lock.is_locked:
                try:
                    yield name
                finally:
                    lock.release()
                return
        time.sleep(0.5)
