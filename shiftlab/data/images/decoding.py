"""Decoding images and bringing them to one shape."""

import io
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image, ImageOps, ImageSequence

from shiftlab.data.cells.rich import Picture, StoredImage
from shiftlab.data.errors import InputError

FRAMING = 2
"""Part of the keys of cached features; it is raised when images come to be framed in another way."""
DEPTHS = (8, 10, 12, 16)
REMARKS = {
    "shallow": "hold 8 to 12 bits in a 16-bit file, and are brightened to match",
    "on black": "are white on transparency, and are read on black",
    "later page": "start with a blank page, so their first page with a picture is read",
    "pages": "have several pages or frames, of which the first is read",
    "blank": "are of one plain colour",
}


def open_image(file: Path | IO[bytes], side: int | None = None) -> Image.Image:
    """The picture as a viewer shows it: upright, in 8-bit RGB, with transparency on white.

    Where that would show nothing, it is read another way, which `info["remark"]` names: a key of REMARKS.
    """
    with Image.open(file) as opened:
        if side is not None:
            opened.draft(None, (2 * side, 2 * side))
        image = _as_shown(opened)
        # A phone's JPEG may carry a second frame, which is only a depth map or a preview.
        if opened.format != "MPO" and getattr(opened, "n_frames", 1) > 1:
            first, pages = image, map(_as_shown, ImageSequence.Iterator(opened))
            image = next((page for page in pages if not is_blank(page)), first) if is_blank(first) else first
            image.info["remark"] = "pages" if image is first else "later page"
    return image


def _as_shown(page: Image.Image) -> Image.Image:
    image, remark = ImageOps.exif_transpose(page), None
    if image.mode == "F":
        raise ValueError("its pixels are floats of no known range; save it with 8 or 16 bits")
    if image.mode.startswith("I"):
        # Pillow's conversion clips 16-bit values instead of scaling them.
        values = np.asarray(image).clip(0, 65535)
        depth = next(depth for depth in DEPTHS if values.max() < 2**depth)
        image = Image.fromarray((values * (255 / (2**depth - 1))).round().astype(np.uint8))
        remark = "shallow" if depth < 16 else None
    if image.has_transparency_data:
        paint = image.convert("RGBA")
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), paint)
        if np.asarray(image).min() >= 245 and not is_blank(paint.getchannel("A")):
            image, remark = Image.alpha_composite(Image.new("RGBA", image.size, "black"), paint), "on black"
    image = image.convert("RGB")
    image.info["remark"] = remark
    return image


def is_blank(image: Image.Image) -> bool:
    return image.getcolors(1) is not None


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


def open_user_image(picture: Picture, side: int | None = None) -> Image.Image:
    """With `side`, a large JPEG is decoded at a fraction of its size, which is much faster."""
    try:
        with warnings.catch_warnings():
            # Pillow warns at half its limit, which some phone cameras pass.
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            return open_image(_file(picture), side)
    except Image.DecompressionBombError as error:
        raise InputError(f"{picture} has more pixels than the limit of 178 million") from error
    except FileNotFoundError as error:
        raise InputError(f"{picture} does not exist") from error
    except Image.UnidentifiedImageError as error:
        raise InputError(f"{picture} is not a readable image") from error
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise InputError(f"{picture} is not a readable image ({error})") from error


def image_format(picture: Picture) -> tuple[int, bool]:
    """The longer side, and whether it has colour."""
    pixels = np.asarray(open_user_image(picture, 32))
    with warnings.catch_warnings(action="ignore"), Image.open(_file(picture)) as opened:
        return max(opened.size), bool((pixels != pixels[..., :1]).any())


def _file(picture: Picture) -> Path | IO[bytes]:
    return io.BytesIO(picture.content) if isinstance(picture, StoredImage) else picture
