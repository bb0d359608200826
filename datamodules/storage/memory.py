"""Refusing what would not fit, before the work starts."""

import os
import shutil
from functools import cache
from pathlib import Path

from shiftlab.datamodules.errors import InputError

CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


@cache
def machine_memory() -> int:
    """In bytes; the container's limit, if that is lower."""
    physical = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    limit = CONTAINER_LIMIT.read_text().strip() if CONTAINER_LIMIT.is_file() else "max"
    return min(physical, int(limit)) if limit.isdigit() else physical


def require_memory(needed: float, work: str, advice: str) -> None:
    if needed > machine_memory():
        raise InputError(
            f"{work} needs about {_size(needed)} of memory, "
            f"and this machine has {_size(machine_memory())}; {advice}"
        )


def require_room(rows: int, width: int) -> None:
    """For float32 rows, and the copy that a learner makes of them."""
    require_memory(
        8 * rows * width, f"Holding {rows:,} rows of {width:,} numbers", "keep fewer rows or columns"
    )


def require_disk(needed: float, folder: Path, work: str) -> None:
    if needed > (free := shutil.disk_usage(folder).free):
        raise InputError(
            f"{work} needs about {_size(needed)} in {folder}, where {_size(free)} are free; "
            "make room, or set SHIFTLAB_CACHE_DIR to a folder on a larger disk"
        )


def _size(count: float) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e8 else f"{count / 1e6:.1f} MB"
