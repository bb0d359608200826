"""Embeddings of texts from a pretrained sentence model."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError

from shiftlab.models.libraries import LibraryError, broken_library, importing
from shiftlab.models.progress import ProgressBar

PIECE_TEXTS = 256
SPARE_TOKENS = 16
"""Of a model's limit, for its prompt and its own marks."""


def embed_texts(
    name: str, texts: Sequence[str], prompt: str = "", most_parts: int | None = None
) -> np.ndarray:
    """A text that the model cannot read at once is the mean of its parts."""
    from shiftlab.models.devices import reading_device

    model = load_sentence_model(name)
    parts = [_parts(model, text, most_parts) for text in texts]
    flat = [prompt + part for each in parts for part in each]
    # Texts of like length share a batch, which then needs little padding.
    order, pieces = np.argsort([-len(text) for text in flat], kind="stable"), []
    with ProgressBar(f"Reading {len(texts):,} texts", sum(map(len, flat))) as progress:
        done = 0
        for start in range(0, len(flat), PIECE_TEXTS):
            piece = [flat[index] for index in order[start : start + PIECE_TEXTS]]
            pieces.append(
                model.encode(piece, show_progress_bar=False, device=reading_device()).astype(np.float32)
            )
            progress.reach(done := done + sum(map(len, piece)))
    rows = np.concatenate(pieces)[np.argsort(order)]
    if len(flat) == len(texts):
        return rows
    weights = np.array([len(text) + 1 for text in flat], np.float32)[:, None]
    starts = np.cumsum([0, *map(len, parts[:-1])])
    return np.add.reduceat(rows * weights, starts) / np.add.reduceat(weights, starts)


def load_sentence_model(name: str) -> Any:
    """A folder's model is loaded again once its files have changed."""
    return _load(name, max((each.stat().st_mtime_ns for each in Path(name).rglob("*")), default=None))


@lru_cache(maxsize=1)
def _load(name: str, modified: int | None) -> Any:
    import torch

    with importing("A pretrained text model", "pretrained"):
        from sentence_transformers import SentenceTransformer
        from transformers.utils.logging import disable_progress_bar
    disable_progress_bar()
    try:
        with torch.random.fork_rng(devices=[]):
            # Otherwise even a model that is at hand waits for the hub to say whether there is a newer one.
            with suppress(OSError, ValueError):
                if _is_downloaded(name):
                    return SentenceTransformer(name, device="cpu", local_files_only=True)
            return SentenceTransformer(name, device="cpu")
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        cause = " ".join(str(error).split())[:200]
        raise LibraryError(
            broken_library(error)
            or f"The text model {name} could not be loaded ({cause}). "
            "Check its name, and run this once with a connection to huggingface.co"
        ) from error


def _is_downloaded(name: str) -> bool:
    """Without modules.json, sentence-transformers would make up a pooling of its own."""
    from huggingface_hub import try_to_load_from_cache

    repositories = [name] if "/" in name else [name, f"sentence-transformers/{name}"]
    return any(try_to_load_from_cache(each, "modules.json") is not None for each in repositories)


def _parts(model: Any, text: str, most: int | None) -> list[str]:
    """Equal stretches of the text, each short enough for the model unless that would take too many."""
    limit = getattr(model, "max_seq_length", None)
    tokenizer: Any = getattr(model[0], "tokenizer", None)
    if not limit or len(text.encode()) < limit - SPARE_TOKENS or not getattr(tokenizer, "is_fast", False):
        return [text]
    found = tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
    starts = [start for start, _ in found["offset_mapping"]]
    count = min(-(-len(starts) // max(1, limit - SPARE_TOKENS)), most or len(starts))
    cuts = [0, *(starts[len(starts) * index // count] for index in range(1, count)), len(text)]
    return [text[cuts[index] : cuts[index + 1]] for index in range(len(cuts) - 1)]
