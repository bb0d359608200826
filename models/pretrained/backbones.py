"""Features of photographs from a pretrained network."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice, zip_longest
from typing import Any

import numpy as np
from PIL import Image

from shiftlab.models.libraries import importing
from shiftlab.models.pretrained.hub import JOINED_LENGTH, WEIGHTS, cached_revision, loading, model_names
from shiftlab.progress import ProgressBar

BATCH_ROWS = 8
SIGLIP = "google/siglip"
FLOAT32, BFLOAT16, EIGHT_BITS = "float32", "bfloat16", "8 bits"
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


def own_interpolation(name: str) -> str | None:
    """SigLIP 2 was trained on photos that were resized in another way than SigLIP's."""
    return "bilinear" if str(name).startswith(f"{SIGLIP}2") else None


class Backbone:
    """`timm/<model>`, `facebook/dinov2-<size>`, `google/siglip-<size>` or `alexnet` (torchvision's, to FC7).

    Several are joined by `+`, and see each image as the first one frames it. Weights load at the first call.
    A backbone with a `size` in pixels also runs in bfloat16 where that is faster; one without is the model at
    its own size, in float32. With `eight_bit`, SigLIP multiplies in 8 bits on a CPU that lacks bfloat16.
    """

    def __init__(
        self,
        name: str,
        size: int | None = None,
        central_square: bool = False,
        revisions: Sequence[str | None] = (),
        interpolation: str | None = None,
        eight_bit: bool = False,
    ) -> None:
        if "naflex" in str(name) and SIGLIP in str(name):
            raise ValueError(f"{name} takes photos of any shape; choose a SigLIP with a size in its name")
        for each in model_names(str(name)):
            if each not in ("alexnet", "decaf", *HUGGING_FACE_NAMES) and not each.startswith(
                ("timm/", SIGLIP)
            ):
                raise ValueError(
                    f"Unknown backbone '{each}'; choose from timm/<model>, alexnet, decaf, "
                    "facebook/dinov2-small, google/siglip-base-patch16-224"
                )
        self.name, self.size, self.central_square = name, size, central_square
        self.revisions, self.interpolation, self.eight_bit = tuple(revisions), interpolation, eight_bit

    @property
    def precision(self) -> str:
        from shiftlab.models.precision import reads_in_bfloat16
        from shiftlab.models.reading_device import reading_device

        if self.size is not None and reads_in_bfloat16():
            return BFLOAT16
        return EIGHT_BITS if self.eight_bit and reading_device() == "cpu" else FLOAT32

    def loaded(self, precision: str = FLOAT32) -> tuple[Any, Framing]:
        """A module from framed uint8 images (N, H, W, 3) to features."""
        from torch import nn

        from shiftlab.models.layers import Pixels, UnitLength
        from shiftlab.models.stored.voting import Sharpen, SideBySide, holding

        networks, (framing, *_) = zip(*self._members(precision), strict=True)
        scaling = UnitLength(), holding(Sharpen(), factor=[JOINED_LENGTH])
        joined = SideBySide(nn.Sequential(each, *scaling) for each in networks)
        network = nn.Sequential(Pixels(), joined if len(networks) > 1 else networks[0]).eval()
        framing = replace(framing, interpolation=self.interpolation or framing.interpolation)
        return network, framing.central_square() if self.central_square else framing

    def facts(self) -> list[tuple[str | None, int]]:
        """Each model's revision, and the number of its features."""
        import torch

        from shiftlab.models.reading_device import reading_device

        members, device = self._members(self.precision), reading_device()
        image = torch.zeros(1, 3, *members[0][1].shape[:2], device=device)
        with self._reading(device):
            widths = [network.to(device)(image).shape[1] for network, _ in members]
        return list(zip(map(_revision, model_names(self.name)), widths, strict=True))

    def __call__(self, images: Iterable[Image.Image], count: int) -> np.ndarray:
        return np.concatenate(list(self.batches(images, count)))

    def batches(self, images: Iterable[Image.Image], count: int) -> Iterator[np.ndarray]:
        import torch

        from shiftlab.models.reading_device import reading_device

        (network, framing), device = self.loaded(self.precision), reading_device()
        network.to(device)
        remaining, done = iter(images), 0

        def decoded() -> list[np.ndarray]:
            return [framing(image) for image in islice(remaining, BATCH_ROWS)]

        with ProgressBar(f"Reading {count:,} images", count) as progress, ThreadPoolExecutor(1) as decoder:
            coming = decoder.submit(copy_context().run, decoded)
            while batch := coming.result():
                coming = decoder.submit(copy_context().run, decoded)
                # Batches of one size round alike, so that an image's features do not depend on its company.
                filling = 0 if self.size is None else BATCH_ROWS - len(batch)
                pixels = np.stack(batch + batch[:1] * filling)
                with self._reading(device):
                    features = network(torch.as_tensor(pixels, device=device))[: len(batch)]
                progress.reach(done := done + len(batch))
                yield features.float().cpu().numpy()

    def _members(self, precision: str) -> list[tuple[Any, Framing]]:
        names = model_names(self.name)
        # What is at hand needs no pinning, and is then loaded only once.
        revisions = (
            None if revision is None or revision == _revision(name) else revision
            for name, revision in zip_longest(names, self.revisions)
        )
        return [
            load_backbone(name, self.size, each, precision)
            for name, each in zip(names, revisions, strict=True)
        ]

    @contextmanager
    def _reading(self, device: str) -> Iterator[None]:
        import torch

        with (
            torch.no_grad(),
            torch.autocast(torch.device(device).type, torch.bfloat16, self.precision == BFLOAT16),
        ):
            yield


@lru_cache(maxsize=2)
def load_backbone(name: str, size: int | None, revision: str | None, precision: str) -> tuple[Any, Framing]:
    """One model, from images (N, 3, H, W) between 0 and 1 to features."""
    import torch

    from shiftlab.models.layers import StandardChannels
    from shiftlab.models.precision import narrowed
    from shiftlab.models.pretrained.siglip import ImageTower

    network: Any
    # Building a network draws initial weights, which must not shift the run's random stream.
    with torch.random.fork_rng(devices=[]):
        if name.startswith(SIGLIP):
            network = ImageTower(name, revision)
            framing = Framing(size or network.side, size or network.side, "bicubic", "squash")
        elif name == "alexnet":
            with _loading(name, None):
                from torchvision.models import AlexNet_Weights, alexnet

                network = alexnet(weights=AlexNet_Weights.IMAGENET1K_V1)
            network.classifier = network.classifier[:-1]
            preset = AlexNet_Weights.IMAGENET1K_V1.transforms()
            framing = Framing(preset.resize_size[0], preset.crop_size[0], preset.interpolation.value)
            network = torch.nn.Sequential(StandardChannels(preset.mean, preset.std), network)
        else:
            network = timm_model(name, None if size is None else [size, size], revision=revision)
            config = timm_config(network)
            framing = _timm_framing(config, size)
            network = torch.nn.Sequential(StandardChannels(config["mean"], config["std"]), network)
    if precision == BFLOAT16:
        network = narrowed(network)
    elif precision == EIGHT_BITS and name.startswith(SIGLIP):
        from shiftlab.models.pretrained.eight_bit import in_eight_bits

        network = in_eight_bits(network)
    return network.eval(), framing


def _timm_framing(config: dict[str, Any], size: int | None) -> Framing:
    height, width = config["input_size"][1:] if size is None else (size, size)
    rows, columns = (int(side / config["crop_pct"]) for side in (height, width))
    sizes: Any = (rows, height) if height == width else ((rows, columns), (height, width))
    fill = tuple(round(255 * mean) for mean in config["mean"])
    return Framing(sizes[0], sizes[1], config["interpolation"], config["crop_mode"], fill)


def timm_model(
    name: str, size: Sequence[int] | None, download: bool = True, revision: str | None = None
) -> Any:
    """A transformer must be told the size (H, W) of its images; a convolutional network takes any."""
    if not HUGGING_FACE_NAMES.get(name, str(name)).startswith("timm/"):
        raise ValueError(f"{name} cannot be fine-tuned; choose from timm/<model>, facebook/dinov2-small")
    with _loading(name, revision):
        import timm

        known, config = _in_timm(name)
        options: Any = {"img_size": tuple(size)} if size and config and config.fixed_input_size else {}
        # Given a revision, weights that are at hand do not wait for the hub to say if there are newer ones.
        if download and (revision := revision or _revision(name)):
            options["pretrained_cfg_overlay"] = {"hf_hub_id": f"{config.hf_hub_id}@{revision}"}
        return timm.create_model(known, pretrained=download, num_classes=0, **options)


def _in_timm(name: str) -> tuple[str, Any]:
    import timm

    known = HUGGING_FACE_NAMES.get(name, name).removeprefix("timm/")
    return known, timm.get_pretrained_cfg(known) if timm.is_model(known) else None


def _revision(name: str) -> str | None:
    """Of the weights that are at hand."""
    with _loading(name, None):
        if name.startswith(SIGLIP):
            return cached_revision(name, WEIGHTS)
        config = _in_timm(name)[1] if name != "alexnet" else None
        return cached_revision(config.hf_hub_id, WEIGHTS) if config and config.hf_hub_id else None


def timm_config(network: Any) -> dict[str, Any]:
    import timm

    return timm.data.resolve_model_data_config(network)


@contextmanager
def _loading(name: str, revision: str | None) -> Iterator[None]:
    with (
        loading(f"The weights of {name}", revision),
        importing("A pretrained network for photos", "pretrained"),
    ):
        yield
