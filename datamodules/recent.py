"""Planning a run and training it both open its files. What they make of them is made only once."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

KEPT = 16
Value = TypeVar("Value")
_recent: dict[Hashable, Any] = {}


def recently(key: Hashable, build: Callable[[], Value]) -> Value:
    value = _recent.pop(key) if key in _recent else build()
    _recent[key] = value
    while len(_recent) > KEPT:
        del _recent[next(iter(_recent))]
    return value


def forget_recent() -> None:
    _recent.clear()
