"""Pretrained networks as a step of preprocessing."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from shiftlab.models.backbones import Backbone
from shiftlab.models.sentences import embed_texts


def embed(
    step: dict[str, Any], items: Iterable[Any], count: int, plain_framing: bool = False
) -> Iterator[np.ndarray]:
    if step["step"] == "backbone":
        yield from Backbone(step["name"], step.get("size"), plain_framing).batches(items, count)
    else:
        yield embed_texts(step["name"], list(items), step.get("prompt", ""), step.get("pool_long", False))
