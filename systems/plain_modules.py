"""A config may name any LightningModule that has a `predictor`. What it lacks, it gets from `Method`."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from lightning import LightningModule

from shiftlab.systems.base import Method


def as_method(system: LightningModule, arguments: Mapping[str, Any]) -> Method:
    """The same object, as if its class had derived from `Method`."""
    if not isinstance(system, LightningModule) or not hasattr(system, "predictor"):
        raise ValueError(f"{type(system).__name__} must be a LightningModule with a method `predictor`")
    if not isinstance(system, Method):
        kind: Any = type(system)
        system.__class__ = _derived(kind)
        Method.remember(system, arguments)  # type: ignore[arg-type]
    assert isinstance(system, Method)
    return system


@cache
def _derived(kind: type) -> Any:
    def reduce(system: Method, protocol: int) -> tuple[Any, ...]:
        """Another process cannot import this class, and so derives it again."""
        return _blank, (kind,), system.__getstate__()

    return type(kind.__name__, (kind, Method), {"__module__": kind.__module__, "__reduce_ex__": reduce})


def _blank(kind: type) -> Method:
    return object.__new__(_derived(kind))
