"""Features of photographs from a pretrained network."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np
from PIL import Image
from safetensors import SafetensorError

from shiftlab.models.libraries import LibraryError, importing
from shiftlab.models.progress import ProgressBar

BATCH_ROWS = 8
# timm has the same weights.
HUGGING_FACE_NAMES = {
    f"facebook/dinov2-{size}": f"timm/vit_{size}_patch14_dinov2.lvd142m"
    for size in ("small", "base", "large", "giant")
}


@dataclass(frozen=True)
class Framing:
    """Resize, then crop the centre. A size is one side, or (H, W).

    `center` resizes until the image covers that size, as torchvision does, `border` until it fits, with
    `fill` around it, and `squash` gives up its proportions.
    """

    resize: int | tuple[int, int]
    crop: int | tuple[int, int]
    interpolation: str
    mode: str = "center"
    fill: tuple[int, ...] = (0, 0, 0)

    @property
    def shape(self) -> list[int]:
        return [*_sides(self.crop), 3]

    def central_square(self) -> "Framing":
        return Framing(_sides(self.resize)[1], _sides(self.crop)[1], self.interpolation)

    def __call__(self, image: Image.Image) -> np.ndarray:
        width, height = self._resized(*image.size)
        resized = image.resize((width, height), Image.Resampling[self.interpolation.upper()])
        crop_height, crop_width = _sides(self.crop)
        left, top = (
            round(spare / 2) if spare >= 0 else -(-spare // 2)
            for spare in (width - crop_width, height - crop_height)
        )
        framed = Image.new("RGB", (crop_width, crop_height), self.fill)
        framed.paste(resized, (-left, -top))
        return np.asarray(framed)

    def _resized(self, width: int, height: int) -> tuple[int, int]:
        rows, columns = _sides(self.resize)
        if self.mode == "squash":
            return columns, rows
        if self.mode == "center" and rows == columns:
            return int(width * rows / min(width, height)), int(height * rows / min(width, height))
        ratio = (max if self.mode == "border" else min)(height / rows, width / columns)
        return max(1, round(width / ratio)), max(1, round(height / ratio))


def _sides(size: int | tuple[int, int]) -> tuple[int, int]:
    return (size, size) if isinstance(size, int) else size


class Backbone:
    """`timm/<model>`, `facebook/dinov2-<size>` or `alexnet` (torchvision's, up to FC7).

    Weights load at the first call. A backbone with a `size` in pixels also runs in bfloat16 where that is
    faster; one without is the model at its own size, in float32.
    """

    def __init__(self, name: str, size: int | None = None, central_square: bool = False) -> None:
        if name not in ("alexnet", "decaf", *HUGGING_FACE_NAMES) and not str(name).startswith("timm/"):
            raise ValueError(
                f"Unknown backbone '{name}'; choose from timm/<model>, alexnet, decaf, facebook/dinov2-small"
            )
        self.name = name
        self.size = size
        self.central_square = central_square

    def __call__(self, images: Iterable[Image.Image], count: int) -> np.ndarray:
        return np.concatenate(list(self.batches(images, count)))

    def batches(self, images: Iterable[Image.Image], count: int) -> Iterator[np.ndarray]:
        import torch

        from shiftlab.models.devices import reading_device
        from shiftlab.models.precision import computes_in_bfloat16

        network, framing = load_backbone(self.name, self.size)
        framing, device = framing.central_square() if self.central_square else framing, reading_device()
        network.to(device)
        narrow = self.size is not None and computes_in_bfloat16(device)
        remaining, done = iter(images), 0
        with ProgressBar(f"Reading {count:,} images", count) as progress:
            while batch := [framing(image) for image in islice(remaining, BATCH_ROWS)]:
                # Batches of one size round alike, so that an image's features do not depend on its company.
                pixels = np.stack(batch + batch[:1] * (BATCH_ROWS - len(batch)) * (self.size is not None))
                autocast = torch.autocast(torch.device(device).type, torch.bfloat16, enabled=narrow)
                with torch.no_grad(), autocast:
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
            framing = _timm_framing(config, size)
            channels = StandardChannels(config["mean"], config["std"])
    return torch.nn.Sequential(Pixels(), channels, network).eval(), framing


def _timm_framing(config: dict[str, Any], size: int | None) -> Framing:
    height, width = config["input_size"][1:] if size is None else (size, size)
    rows, columns = (int(side / config["crop_pct"]) for side in (height, width))
    sizes: Any = (rows, height) if height == width else ((rows, columns), (height, width))
    fill = tuple(round(255 * mean) for mean in config["mean"])
    return Framing(sizes[0], sizes[1], config["interpolation"], config["crop_mode"], fill)


def timm_model(name: str, size: Sequence[int] | None, download: bool = True) -> Any:
    """A transformer must be told the size (H, W) of its images; a convolutional network takes any."""
    known = HUGGING_FACE_NAMES.get(name, str(name))
    if not known.startswith("timm/"):
        raise ValueError(f"{name} cannot be fine-tuned; choose from timm/<model>, facebook/dinov2-small")
    with _loading(name):
        import timm

        known = known.removeprefix("timm/")
        config = timm.get_pretrained_cfg(known) if timm.is_model(known) else None
        options: Any = {"img_size": tuple(size)} if size and config and config.fixed_input_size else {}
        if download and config and (file := _downloaded(config)):
            options["pretrained_cfg_overlay"] = {"file": file, "custom_load": False}
        return timm.create_model(known, pretrained=download, num_classes=0, **options)


def _downloaded(config: Any) -> str | None:
    """Otherwise even weights that are at hand wait for the hub to say whether there are newer ones."""
    from huggingface_hub import try_to_load_from_cache

    if not config.hf_hub_id or config.hf_hub_filename:
        return None
    file = try_to_load_from_cache(config.hf_hub_id, "model.safetensors")
    return file if isinstance(file, str) else None


def timm_config(network: Any) -> dict[str, Any]:
    import timm

    return timm.data.resolve_model_data_config(network)


@contextmanager
def _loading(name: str) -> Iterator[None]:
    try:
        with importing("A pretrained network for photos", "pretrained"):
            yield
    except (OSError, RuntimeError, SafetensorError) as error:
        raise LibraryError(
            f"The weights of {name} could not be loaded ({' '.join(str(error).split())[:200]}). "
            "Check its name, and run this once with a connection to huggingface.co"
        ) from error
