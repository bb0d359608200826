"""Device, precision and threads."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from shiftlab.data.errors import require_choice
from shiftlab.experiments.specs.run import MethodSpec

PRECISIONS = ("auto", "32-true", "bf16-mixed", "16-mixed")


def resolve_device(device: str) -> str:
    if device == "cpu":
        return device  # planning need not wait for torch
    from shiftlab.models import devices

    return devices.resolve_device(device)


def training_device(asked: str, claimed: str, method: MethodSpec) -> str:
    """Apple's GPU has no float64 and no sparse rows, and by default it trains only backbones."""
    if claimed != "mps":
        return claimed
    can = method.encoder and not method.encoder.get("sparse_inputs")
    return claimed if can and (asked == "mps" or method.backbone) else "cpu"


def device_line(asked: str, methods: Iterable[MethodSpec]) -> str:
    """Where the work will be done, and why a card that is there goes unused."""
    if asked == "cpu":
        return "Device: the CPU, as asked."
    import torch

    from shiftlab.models.devices import cuda_cards

    device, cards = resolve_device(asked), cuda_cards()
    if device == "mps":
        on_cpu = sorted({each.name for each in methods if training_device(asked, device, each) == "cpu"})
        if on_cpu:
            return f"Device: Apple's GPU for features, and the CPU to train {', '.join(on_cpu)}."
        return "Device: Apple's GPU."
    used = [each for each in cards.usable if device in ("cuda", f"cuda:{each}")]
    names = ", ".join(f"{torch.cuda.get_device_name(each)} (cuda:{each})" for each in used)
    line = f"Device: {names or 'the CPU'}."
    return f"{line} A GPU goes unused, because {cards.unused}." if cards.unused else line


def resolve_precision(precision: object, device: str, mixed_precision_helps: bool) -> str:
    """`auto` is bfloat16 where the hardware computes in it; emulated, it is slower than float32."""
    precision = {"32": "32-true", "bf16": "bf16-mixed", "16": "16-mixed"}.get(str(precision), str(precision))
    require_choice("precision", precision, PRECISIONS)
    if precision == "16-mixed" and resolve_device(device) == "cpu":
        return "bf16-mixed"  # as Lightning has it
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


def usable_gpus(device: str) -> dict[str, str]:
    """Those that `device` allows, each with an identity that holds across processes."""
    if not (device := resolve_device(device)).startswith("cuda"):
        return {}
    import torch

    from shiftlab.models.devices import cuda_cards

    names = {f"cuda:{index}": index for index in cuda_cards().usable}
    return {
        name: str(torch.cuda.get_device_properties(index).uuid)
        for name, index in names.items()
        if device in ("cuda", name)
    }


@contextmanager
def claim_device(device: str, jobs_per_gpu: int, lock_dir: Path) -> Iterator[str]:
    """Pretrained networks read their inputs on the claimed device too."""
    from shiftlab.models.devices import require_usable
    from shiftlab.models.reading_device import reading_on

    require_usable(device := resolve_device(device))
    gpus = usable_gpus(device)
    with _slot(gpus, jobs_per_gpu, lock_dir) if gpus else nullcontext(device) as name, reading_on(name):
        yield name


@contextmanager
def _slot(gpus: dict[str, str], jobs_per_gpu: int, lock_dir: Path) -> Iterator[str]:
    """Waits for a free one. Workers are reused, so the GPU is chosen by index, not by a variable."""
    lock_dir.mkdir(parents=True, exist_ok=True)
    # Slot by slot, so that every GPU has one job before any has two.
    slots = [
        (name, FileLock(lock_dir / f"{identity}-{slot}.lock"))
        for slot in range(jobs_per_gpu)
        for name, identity in gpus.items()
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
