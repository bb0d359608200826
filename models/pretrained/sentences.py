"""Embeddings of texts from a pretrained sentence model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from shiftlab.models.libraries import importing
from shiftlab.models.pretrained.hub import cached_revision, from_hub, loading

SPARE_TOKENS = 16
"""Of a model's limit, for its prompt and its own marks."""
BATCH_TOKENS, LENGTH_STEP = 1024, 8
TAIL_SHARE = 0.25
"""Of what is read of a long text. Its end often holds the conclusion."""
MODULES = "modules.json"
"""Without this file, sentence-transformers would make up a pooling of its own."""


@dataclass(frozen=True)
class SentenceReader:
    name: str
    revision: str | None = None
    prompt: str = ""
    most_tokens: int | None = None
    most_parts: int | None = None
    is_narrow: bool = False
    """Whether it computes in bfloat16."""

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """A text that the model cannot read at once is the mean of its parts."""
        # What is at hand needs no pinning, and is then loaded only once.
        is_at_hand = Path(self.name).is_dir() or self.revision == revision_of(self.name)
        model = load_sentence_model(self.name, None if is_at_hand else self.revision, self.is_narrow)
        parts = [self._parts(model, text) for text in texts]
        flat = [self.prompt + part for each in parts for part in each]
        rows = _in_fixed_batches(model, flat) if self.is_narrow else _encoded(model, flat, 32)
        weights = np.array([len(text) + 1 for text in flat], np.float32)[:, None]
        starts = np.cumsum([0, *map(len, parts[:-1])])
        return np.add.reduceat(rows * weights, starts) / np.add.reduceat(weights, starts)

    def _parts(self, model: Any, text: str) -> list[str]:
        """Equal stretches of what is read, each short enough for the model unless that takes too many."""
        limit, tokenizer = (getattr(model, "max_seq_length", None) or 0) - SPARE_TOKENS, _tokenizer(model)
        if limit < 1 or len(text.encode()) < min(limit, self.most_tokens or limit) or tokenizer is None:
            return [text]
        starts = _token_starts(tokenizer, text)
        if self.most_tokens is not None and len(starts) > self.most_tokens:
            tail = int(TAIL_SHARE * self.most_tokens)
            end = text[starts[-tail] :] if tail else ""
            text = f"{text[: starts[self.most_tokens - tail]]} {end}"
            starts = _token_starts(tokenizer, text)
        count = min(-(-len(starts) // limit), self.most_parts or len(starts))
        cuts = [0, *(starts[len(starts) * index // count] for index in range(1, count)), len(text)]
        return [text[cuts[index] : cuts[index + 1]] for index in range(len(cuts) - 1)]


def revision_of(name: str) -> str | None:
    """Of a model from the hub that is at hand."""
    if Path(name).is_absolute() or Path(name).is_dir():
        return None
    with importing("A pretrained text model", "pretrained"):
        return cached_revision(_repository(name), MODULES)


def load_sentence_model(name: str, revision: str | None, narrow: bool) -> Any:
    """A folder's model is loaded again once its files have changed."""
    modified = max((each.stat().st_mtime_ns for each in Path(name).rglob("*")), default=None)
    return _load(name, revision, narrow, modified)


@lru_cache(maxsize=2)
def _load(name: str, revision: str | None, narrow: bool, modified: int | None) -> Any:
    import torch

    from shiftlab.models.precision import narrowed

    with importing("A pretrained text model", "pretrained"):
        from sentence_transformers import SentenceTransformer

    with loading(f"The text model {name}", revision), torch.random.fork_rng(devices=[]):
        model = from_hub(partial(SentenceTransformer, device="cpu"), _repository(name), revision, MODULES)
    model.float()  # transformers keeps the type in which the weights were stored
    return narrowed(model) if narrow else model


def _repository(name: str) -> str:
    """sentence-transformers takes its own models by their short names."""
    own = f"sentence-transformers/{name}"
    return own if "/" not in name and not Path(name).is_dir() and cached_revision(own, MODULES) else name


def _tokenizer(model: Any) -> Any:
    tokenizer = getattr(model[0], "tokenizer", None)
    return tokenizer if getattr(tokenizer, "is_fast", False) else None


def _token_starts(tokenizer: Any, text: str) -> list[int]:
    found = tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
    return [start for start, _ in found["offset_mapping"]]


def _encoded(model: Any, texts: list[str], rows: int) -> np.ndarray:
    from shiftlab.models.reading_device import reading_device

    found = model.encode(texts, batch_size=rows, show_progress_bar=False, device=reading_device())
    return np.asarray(found, np.float32)


def _in_fixed_batches(model: Any, texts: list[str]) -> np.ndarray:
    """In bfloat16, a batch's shape changes the rounding. Fillers make it follow from a text's length."""
    import torch

    from shiftlab.models.reading_device import reading_device

    found, tokenizer = dict[int, np.ndarray](), _tokenizer(model)
    with torch.autocast(torch.device(reading_device()).type, torch.bfloat16):
        if tokenizer is None:
            return _encoded(model, texts, 32)
        counts = np.array(list(map(len, tokenizer(texts, add_special_tokens=False, verbose=False).input_ids)))
        lengths = (counts // LENGTH_STEP + 1) * LENGTH_STEP
        for length in np.unique(lengths).tolist():
            own, rows = np.flatnonzero(lengths == length), max(BATCH_TOKENS // length, LENGTH_STEP)
            for batch in np.split(own, range(rows - 1, len(own), rows - 1)):
                filled = [texts[each] for each in batch] + [" a" * length] * (rows - len(batch))
                found |= dict(zip(batch.tolist(), _encoded(model, filled, rows), strict=False))
    return np.stack([found[position] for position in range(len(texts))])
