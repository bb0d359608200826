"""Features of photographs from a pretrained network."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np
from PIL import Image
from tqdm import tqdm

BATCH_ROWS = 8


@dataclass(frozen=True)
class Framing:
    """Resize the shorter side, then crop the centre, as torchvision does."""

    resize: int
    crop: int
    interpolation: str

    def __call__(self, image: Image.Image) -> np.ndarray:
        shorter = min(image.size)
        width, height = (int(side * self.resize / shorter) for side in image.size)
        left, top = round((width - self.crop) / 2), round((height - self.crop) / 2)
        resized = image.resize((width, height), Image.Resampling[self.interpolation.upper()])
        return np.asarray(resized.crop((left, top, left + self.crop, top + self.crop)))


class Backbone:
    """`timm/<model>` or `alexnet` (torchvision's, up to FC7). Weights load at the first call."""

    def __init__(self, name: str) -> None:
        if name not in ("alexnet", "decaf") and not str(name).startswith("timm/"):
            raise ValueError(f"Unknown backbone '{name}'; choose from timm/<model>, alexnet, decaf")
        self.name = name

    def __call__(self, images: Iterable[Image.Image], count: int) -> np.ndarray:
        import torch

        network, framing = load_backbone(self.name)
        device = "cuda" if torch.cuda.is_available() else "cpu"
        network.to(device)
        remaining = iter(tqdm(images, f"Features by {self.name}", count, False, unit="image", disable=None))
        features = []
        with torch.no_grad():
            while batch := [framing(image) for image in islice(remaining, BATCH_ROWS)]:
                features.append(network(torch.as_tensor(np.stack(batch), device=device)).cpu().numpy())
        return np.concatenate(features)


@lru_cache(maxsize=1)
def load_backbone(name: str) -> tuple[Any, Framing]:
    """A module from framed uint8 images (N, H, W, 3) to features."""
    import torch

    from shiftlab.models.layers import Pixels, StandardChannels

    try:
        import timm
        from torchvision.models import AlexNet_Weights, alexnet
    except ImportError as error:
        raise ValueError("Backbones need timm: pip install 'shiftlab[backbones]'") from error
    # Building a network draws initial weights, which must not shift the run's random stream.
    with torch.random.fork_rng(devices=[]):
        try:
            if name == "alexnet":
                network = alexnet(weights=AlexNet_Weights.IMAGENET1K_V1)
                network.classifier = network.classifier[:-1]
                preset = AlexNet_Weights.IMAGENET1K_V1.transforms()
                framing = Framing(preset.resize_size[0], preset.crop_size[0], preset.interpolation.value)
                channels = StandardChannels(preset.mean, preset.std)
            else:
                network = timm.create_model(name.removeprefix("timm/"), pretrained=True, num_classes=0)
                config = timm.data.resolve_model_data_config(network)
                side = config["input_size"][-1]
                framing = Framing(int(side / config["crop_pct"]), side, config["interpolation"])
                channels = StandardChannels(config["mean"], config["std"])
        except (OSError, RuntimeError) as error:
            raise ValueError(
                f"The weights of {name} could not be loaded ({error}). "
                "Check the name, or add prepare=true on a machine with a network"
            ) from error
    return torch.nn.Sequential(Pixels(), channels, network).eval(), framing
