"""Refusing bad input, bad settings and work that would not fit, in the words of the user's own door."""

import math
import os
import shutil
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


class InputError(ValueError):
    """The data is missing or unusable. The message names the place, and any `setting` that mends it."""


class Finding(NamedTuple):
    """Something amiss that does not stop the run."""

    text: str
    quotes_data: bool = True
    """It may hold a cell or a path, and so stays out of a private report."""


def as_override(name: str) -> str:
    return f"scenario.{name}"


def as_option(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def as_keyword(name: str) -> str:
    return f"`{name}`"


_spell = ContextVar[Callable[[str], str]]("spell", default=as_override)


def setting(name: str) -> str:
    """A setting of a user's data, as that user would write it."""
    return _spell.get()(name)


@contextmanager
def spelling(spell: Callable[[str], str]) -> Iterator[None]:
    token = _spell.set(spell)
    try:
        yield
    finally:
        _spell.reset(token)


def require_count(name: str, value: Any, least: int = 0) -> None:
    if isinstance(value, bool) or not isinstance(value, int) or value < least:
        raise ValueError(f"{name} is {value!r}; choose a whole number from {least} up")


def require_number(name: str, value: Any, least: float = 0, most: float = math.inf) -> None:
    if not _is_number(value) or not least <= value <= most:
        end = "up" if most == math.inf else f"to {most}"
        raise ValueError(f"{name} is {value!r}; choose a number from {least} {end}")


def require_positive(name: str, value: Any) -> None:
    if not _is_number(value) or value <= 0:
        raise ValueError(f"{name} is {value!r}; choose a number above 0")


def require_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    if value not in list(choices):
        listed = ", ".join(
            str(choice).lower() if isinstance(choice, bool) else str(choice) for choice in choices
        )
        raise ValueError(f"Unknown {name} '{value}'; choose from {listed}")


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)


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
