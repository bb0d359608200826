"""Pretrained networks as a step of preprocessing."""

import sys
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np

from shiftlab.models.backbones import Backbone


def embed(step: dict[str, Any], items: Iterable[Any], count: int) -> np.ndarray:
    if step["step"] == "backbone":
        return Backbone(step["name"])(items, count)
    model = _sentence_model(step["name"])
    return model.encode(list(items), show_progress_bar=sys.stderr.isatty() and count > 1000).astype(
        np.float32
    )


@lru_cache(maxsize=1)
def _sentence_model(name: str) -> Any:
    import torch

    try:
        from sentence_transformers import SentenceTransformer
    except ImportError as error:
        raise ValueError("A text model needs sentence-transformers: pip install 'shiftlab[text]'") from error
    try:
        with torch.random.fork_rng(devices=[]):
            return SentenceTransformer(name)
    except (OSError, ValueError) as error:
        cause = " ".join(str(error).split())[:200]
        raise ValueError(
            f"The text model {name} could not be loaded ({cause}); choose tfidf, a model's name or a folder"
        ) from error
