"""Telling a library that is missing from one that is installed but fails to import."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager

TORCH_PAIR = "torch torchvision"
"""They work only if they come from one build."""


class LibraryError(ValueError):
    """A library or a pretrained model cannot be had. The message names it, and says what mends that."""


@contextmanager
def importing(purpose: str, extra: str) -> Iterator[None]:
    """Around the import of a library that comes with one of shiftlab's extras."""
    try:
        yield
    except Exception as error:
        if broken := broken_library(error):
            raise LibraryError(broken) from error
        if not isinstance(error, ImportError):
            raise
        raise LibraryError(
            f"{purpose} needs {error.name or 'a library'}, which is not installed. "
            f"In shiftlab's clone, run: pip install '.[{extra}]'"
        ) from error


def broken_library(error: BaseException) -> str | None:
    """A message, if the error or one of its causes arose while an installed library was being imported."""
    from importlib.metadata import packages_distributions  # every command imports this module at its start

    if error.__cause__ is not None and (deeper := broken_library(error.__cause__)):
        return deeper
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    modules = [frame.f_globals.get("__name__", "") for frame in frames if frame.f_code.co_name == "<module>"]
    name = modules[-1].partition(".")[0] if modules else "shiftlab"
    if name in ("shiftlab", "__main__") or not (packages := packages_distributions().get(name)):
        return None
    package = TORCH_PAIR if name in TORCH_PAIR.split() else packages[0]
    cause = " ".join(str(error).split())[:200]
    return (
        f"{name} is installed but broken: importing it fails with {type(error).__name__}: {cause}. "
        f"To mend it, run: pip install --force-reinstall --upgrade {package}"
    )
