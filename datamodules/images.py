"""Decoding images and bringing them to one shape."""

from collections.abc import Sequence
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image, ImageOps


def open_image(file: Path | IO[bytes]) -> Image.Image:
    """The picture as a viewer shows it: upright, in 8-bit RGB, with transparency on white."""
    with Image.open(file) as opened:
        image = ImageOps.exif_transpose(opened)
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
