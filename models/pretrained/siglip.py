"""SigLIP (Zhai et al. 2023), which puts photos and phrases into one space."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from shiftlab.models.libraries import importing
from shiftlab.models.pretrained.hub import WEIGHTS, from_hub, loading

CAPTIONS = ("a photo of a {}.", "an image of a {}.", "a drawing of a {}.", "{}")
BATCH_PHRASES = 64


class ImageTower(nn.Module):
    """Images (N, 3, H, W) from 0 to 1, to features."""

    def __init__(self, name: str, revision: str | None) -> None:
        super().__init__()
        self.network = _tower("SiglipVisionModel", name, revision)
        self.side = self.network.config.image_size

    def forward(self, images: Tensor) -> Tensor:
        resized = images.shape[2] != self.side
        return self.network(2 * images - 1, interpolate_pos_encoding=resized).pooler_output


def embed_phrases(name: str, revision: str | None, phrases: Sequence[str]) -> np.ndarray:
    """Each is the mean of a few captions that hold it."""
    network = _tower("SiglipTextModel", name, revision)
    with loading(f"The words of {name}", revision), importing("Reading the classes' names", "pretrained"):
        from transformers import AutoTokenizer

        tokenizer = from_hub(AutoTokenizer.from_pretrained, name, revision, "tokenizer_config.json")
    # Both versions were trained on lower case, but the tokenizer of SigLIP 2 leaves that to its caller.
    captions = [caption.format(phrase.lower()) for phrase in phrases for caption in CAPTIONS]
    # It was trained on captions that are padded to its full length, and pools the last place.
    length = network.config.max_position_embeddings
    tokens = torch.tensor(
        tokenizer(captions, padding="max_length", max_length=length, truncation=True).input_ids
    )
    with torch.no_grad():
        rows = [nn.functional.normalize(network(each).pooler_output) for each in tokens.split(BATCH_PHRASES)]
    return torch.cat(rows).view(len(phrases), len(CAPTIONS), -1).mean(1).numpy()


def _tower(kind: str, name: str, revision: str | None) -> Any:
    with importing("A pretrained network for photos", "pretrained"):
        import transformers

        tower = getattr(transformers, kind)
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()  # or it lists the other tower's weights as unexpected
    try:
        with loading(f"The weights of {name}", revision), torch.random.fork_rng(devices=[]):
            return from_hub(tower.from_pretrained, name, revision, WEIGHTS).float().eval()
    finally:
        transformers.logging.set_verbosity(verbosity)
