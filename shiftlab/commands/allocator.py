"""Memory that is kept for reuse. Only the commands and their workers ask for this: it changes the process."""

import ctypes
import os
import platform

# glibc's numbers for mallopt.
TRIM_THRESHOLD, MMAP_THRESHOLD = -1, -3
MEGABYTE = 2**20


def keep_freed_memory() -> None:
    """glibc hands a batch's activations back to the system, and the next batch faults each page in again.

    A user's own settings of the allocator stand.
    """
    is_set = any(name.startswith("MALLOC_") and name.endswith("THRESHOLD_") for name in os.environ)
    if is_set or "glibc.malloc" in os.environ.get("GLIBC_TUNABLES", "") or platform.libc_ver()[0] != "glibc":
        return
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(MMAP_THRESHOLD, 32 * MEGABYTE)  # the most that every version takes
    mallopt(TRIM_THRESHOLD, 512 * MEGABYTE)
