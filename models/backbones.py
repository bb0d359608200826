"""Features of photographs from a pretrained network."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image
from tqdm import tqdm

if TYPE_CHECKING:
    from torch import nn

BATCH_ROWS = 8


class Backbone:
    """`timm/<model>` or `alexnet` (torchvision's, up to FC7). Weights load at the first call."""

    def __init__(self, name: str) -> None:
        if name not in ("alexnet", "decaf") and not str(name).startswith("timm/"):
            raise ValueError(f"Unknown backbone '{name}'; choose from timm/<model>, alexnet, decaf")
        self.name = name

    def __call__(self, images: Iterable[Image.Image], count: int) -> np.ndarray:
        import torch

        # Building a network draws initial weights, which must not shift the run's random stream.
        with torch.random.fork_rng(devices=[]):
            network, transform = self._load()
        device = "cuda" if torch.cuda.is_available() else "cpu"
        network.eval().to(device)
        remaining = iter(tqdm(images, f"Features by {self.name}", count, unit="image", disable=None))
        features = []
        with torch.no_grad():
            while batch := [transform(image) for image in islice(remaining, BATCH_ROWS)]:
                pixels = torch.stack(batch).to(device, memory_format=torch.channels_last)
                features.append(network(pixels).cpu().numpy())
        return np.concatenate(features)

    def _load(self) -> tuple["nn.Module", Callable[[Image.Image], Any]]:
        try:
            import timm
            from torchvision.models import AlexNet_Weights, alexnet
        except ImportError as error:
            raise ValueError("Backbones need timm: pip install 'shiftlab[backbones]'") from error
        try:
            if self.name == "alexnet":
                network = alexnet(weights=AlexNet_Weights.IMAGENET1K_V1)
                network.classifier = network.classifier[:-1]
                return network, AlexNet_Weights.IMAGENET1K_V1.transforms()
            network = timm.create_model(self.name.removeprefix("timm/"), pretrained=True, num_classes=0)
        except (OSError, RuntimeError) as error:
            raise ValueError(
                f"The weights of {self.name} could not be loaded ({error}). "
                "Check the name, or add prepare=true on a machine with a network"
            ) from error
        return network, timm.data.create_transform(**timm.data.resolve_model_data_config(network))
