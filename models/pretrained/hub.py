"""Pretrained models on Hugging Face's hub: several under one name, and the revision of each."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from shiftlab.models.libraries import LibraryError, broken_library

WEIGHTS = "model.safetensors"
JOINED_LENGTH = 8.0
"""Of an embedding beside others. A linear model then learns as readily from it as from a table's column."""


def model_names(name: str) -> list[str]:
    """`a+b` stands for two models, side by side."""
    return [name] if Path(name).is_dir() else name.split("+")


def cached_revision(repository: str, file: str, revision: str | None = None) -> str | None:
    """The commit from which the file was downloaded, if it was."""
    from huggingface_hub import try_to_load_from_cache

    path = try_to_load_from_cache(repository, file, revision=revision)
    return Path(path).parent.name if isinstance(path, str) else None


def from_hub(load: Callable[..., Any], name: str, revision: str | None, needed_file: str) -> Any:
    """Otherwise even a model that is at hand waits for the hub to say whether there is a newer one."""
    from transformers.utils import logging

    logging.disable_progress_bar()
    with suppress(OSError, ValueError):
        if cached_revision(name, needed_file, revision):
            return load(name, revision=revision, local_files_only=True)
    return load(name, revision=revision)


@contextmanager
def loading(what: str, revision: str | None) -> Iterator[None]:
    try:
        yield
    except LibraryError:
        raise
    except Exception as error:  # the hub lets the errors of its HTTP library through, such as a proxy's
        cause = " ".join(str(error).split())[:200]
        which, check = "", "Check its name, and run"
        if revision:
            which, check = f" in the revision that this model was trained with, {revision}", "Run"
        raise LibraryError(
            broken_library(error)
            or f"{what} could not be loaded{which} ({cause}). "
            f"{check} this once with a connection to huggingface.co"
        ) from error
