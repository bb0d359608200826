"""Features of photographs from a pretrained network."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np
from PIL import Image

from shiftlab.models.progress import ProgressBar

BATCH_ROWS = 8
# timm has the same weights.
HUGGING_FACE_NAMES = {
    f"facebook/dinov2-{size}": f"timm/vit_{size}_patch14_dinov2.lvd142m"
    for size in ("small", "base", "large", "giant")
}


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
    """`timm/<model>`, `facebook/dinov2-<size>` or `alexnet` (torchvision's, up to FC7).

    Weights load at the first call. A backbone with a `size` in pixels also runs in bfloat16 where that is
    faster; one without is the model at its own size, in float32, as models of release 0.2 need it.
    """

    def __init__(self, name: str, size: int | None = None) -> None:
        if name not in ("alexnet", "decaf", *HUGGING_FACE_NAMES) and not str(name).startswith("timm/"):
            raise ValueError(
                f"Unknown backbone '{name}'; choose from timm/<model>, alexnet, decaf, facebook/dinov2-small"
            )
        self.name = name
        self.size = size

    def __call__(self, images: Iterable[Image.Image], count: int) -> np.ndarray:
        return np.concatenate(list(self.batches(images, count)))

    def batches(self, images: Iterable[Image.Image], count: int) -> Iterator[np.ndarray]:
        import torch

        from shiftlab.models.precision import computes_in_bfloat16

        network, framing = load_backbone(self.name, self.size)
        device = "cuda" if torch.cuda.is_available() else "cpu"
        network.to(device)
        narrow = self.size is not None and computes_in_bfloat16(device)
        remaining, done = iter(images), 0
        with ProgressBar(f"Reading {count:,} images", count) as progress:
            while batch := [framing(image) for image in islice(remaining, BATCH_ROWS)]:
                # Batches of one size round alike, so that an image's features do not depend on its company.
                pixels = np.stack(batch + batch[:1] * (BATCH_ROWS - len(batch)) * (self.size is not None))
                with torch.inference_mode(), torch.autocast(device, torch.bfloat16, enabled=narrow):
                    features = network(torch.as_tensor(pixels, device=device))[: len(batch)]
                progress.reach(done := done + len(batch))
                yield features.float().cpu().numpy()


@lru_cache(maxsize=1)
def load_backbone(name: str, size: int | None = None) -> tuple[Any, Framing]:
    """A module from framed uint8 images (N, H, W, 3) to features."""
    import torch

    from shiftlab.models.layers import Pixels, StandardChannels

    # Building a network draws initial weights, which must not shift the run's random stream.
    with torch.random.fork_rng(devices=[]):
        if name == "alexnet":
            with _loading(name):
                from torchvision.models import AlexNet_Weights, alexnet

                network = alexnet(weights=AlexNet_Weights.IMAGENET1K_V1)
            network.classifier = network.classifier[:-1]
            preset = AlexNet_Weights.IMAGENET1K_V1.transforms()
            framing = Framing(preset.resize_size[0], preset.crop_size[0], preset.interpolation.value)
            channels = StandardChannels(preset.mean, preset.std)
        else:
            network = timm_model(name, None if size is None else [size, size])
            config = timm_config(network)
            side = size or config["input_size"][-1]
            framing = Framing(int(side / config["crop_pct"]), side, config["interpolation"])
            channels = StandardChannels(config["mean"], config["std"])
    return torch.nn.Sequential(Pixels(), channels, network).eval(), framing


def timm_model(name: str, size: Sequence[int] | None, download: bool = True) -> Any:
    """A transformer must be told the size (H, W) of its images; a convolutional network takes any."""
    known = HUGGING_FACE_NAMES.get(name, str(name))
    if not known.startswith("timm/"):
        raise ValueError(f"{name} cannot be fine-tuned; choose from timm/<model>, facebook/dinov2-small")
    with _loading(name):
        import timm

        known = known.removeprefix("timm/")
        config = timm.get_pretrained_cfg(known) if size is not None and timm.is_model(known) else None
        options: Any = {"img_size": tuple(size or ())} if config and config.fixed_input_size else {}
        return timm.create_model(known, pretrained=download, num_classes=0, **options)


def timm_config(network: Any) -> dict[str, Any]:
    import timm

    return timm.data.resolve_model_data_config(network)


@contextmanager
def _loading(name: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise ValueError("Backbones need timm: pip install 'shiftlab[backbones]'") from error
    except (OSError, RuntimeError) as error:
        raise ValueError(
            f"The weights of {name} could not be loaded ({error}). "
            "Check the name, or add prepare=true on a machine with a network"
        ) from error
