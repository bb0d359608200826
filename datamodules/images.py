"""Decoding images and bringing them to one shape."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image, ImageOps

from shiftlab.datamodules.rows import DataError


def open_image(file: Path | IO[bytes], side: int | None = None) -> Image.Image:
    """The picture as a viewer shows it: upright, in 8-bit RGB, with transparency on white."""
    with Image.open(file) as opened:
        if side is not None:
            opened.draft(None, (2 * side, 2 * side))
        image = ImageOps.exif_transpose(opened)
    if image.mode == "F":
        raise ValueError("its pixels are floats of no known range; save it with 8 or 16 bits")
    if image.mode.startswith("I"):
        # Pillow's conversion clips 16-bit values instead of scaling them.
        image = Image.fromarray((np.asarray(image).clip(0, 65535) / 257).round().astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def to_array(image: Image.Image, shape: Sequence[int]) -> np.ndarray:
    height, width, channels = shape
    image = image.convert("L" if channels == 1 else "RGB").resize((width, height), Image.Resampling.BILINEAR)
    return np.asarray(image).reshape(height, width, channels)


def conform(images: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """uint8 images (N, H, W, C) at another size or channel count."""
    if images.shape[1:] == tuple(shape):
        return images
    if images.shape[1:] == (*shape[:2], 1):
        return images.repeat(shape[2], axis=3)
    pictures = (Image.fromarray(image[..., 0] if image.shape[2] == 1 else image) for image in images)
    return np.stack([to_array(picture, shape) for picture in pictures])


def open_user_image(path: Path, side: int | None = None) -> Image.Image:
    """With `side`, a large JPEG is decoded at a fraction of its size, which is much faster."""
    with _naming(path):
        return open_image(path, side)


def image_format(path: Path) -> tuple[int, bool]:
    """The longer side, and whether it has colour."""
    with _naming(path), Image.open(path) as opened:
        side = max(opened.size)
    pixels = np.asarray(open_user_image(path, 32))
    return side, bool((pixels != pixels[..., :1]).any())


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            # Pillow warns at half its limit, which some phone cameras pass.
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            yield
    except Image.DecompressionBombError as error:
        raise DataError(f"{path} has more pixels than the limit of 178 million") from error
    except (OSError, ValueError, SyntaxError) as error:
        raise DataError(f"{path} is not a readable image ({error}); replace or remove it") from error
