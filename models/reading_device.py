"""The device on which pretrained networks read their inputs. Asking for it imports no torch."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_reading_device = ContextVar("reading_device", default="cpu")


def reading_device() -> str:
    return _reading_device.get()


@contextmanager
def reading_on(device: str) -> Iterator[None]:
    token = _reading_device.set(device)
    try:
        yield
    finally:
        _reading_device.reset(token)
