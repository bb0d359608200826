"""What is wrong with an input, in the words of the door through which it came."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple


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
