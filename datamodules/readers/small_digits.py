"""Two 8 x 8 digit sets that need no download."""

import hashlib
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from shiftlab.data.rows import Rows
from shiftlab.datamodules.domain import DIGITS, Domain
from shiftlab.datamodules.readers.fonts import font_files
from shiftlab.datamodules.store import Store

TEST_ROWS = 600


class EmbeddedDigits(Domain):
    """Has no file to checksum, so the pixels stand in: they may change with the library that ships them."""

    class_names = DIGITS

    def checksums(self, store: Store) -> dict[str, str]:
        return {self.name: hashlib.sha256(self.train(store).inputs.tobytes()).hexdigest()}


class PrintedDigits(EmbeddedDigits):
    """Digits rendered from matplotlib's bundled fonts, with a random slant, weight and width."""

    name = "printed"

    def __init__(self, rows: int, seed: int) -> None:
        self.rows = rows
        self.seed = seed

    def train(self, store: Store) -> Rows:
        return _render(self.rows, self.seed)

    def test(self, store: Store) -> Rows:
        return _render(TEST_ROWS, self.seed + 1)


class HandwrittenDigits(EmbeddedDigits):
    """The UCI optical digits (Alpaydin and Kaynak 1998) that scikit-learn ships."""

    name = "handwritten"

    def train(self, store: Store) -> Rows:
        return _handwritten()[0]

    def test(self, store: Store) -> Rows:
        return _handwritten()[1]


@cache
def _handwritten() -> tuple[Rows, Rows]:
    from sklearn.datasets import load_digits

    digits = load_digits()
    rows = Rows(
        (digits.images[..., None] * (255 / 16)).round().astype(np.uint8), digits.target.astype(np.int64)
    )
    order = np.random.default_rng(0).permutation(len(rows))
    return rows.take(np.sort(order[TEST_ROWS:])), rows.take(np.sort(order[:TEST_ROWS]))


@cache
def _render(rows: int, seed: int) -> Rows:
    fonts = [ImageFont.truetype(path, 40) for path in font_files()]
    glyphs = [[_glyph(digit, font, weight) for font in fonts for weight in (0, 1, 2)] for digit in DIGITS]
    random = np.random.default_rng(seed)
    labels = np.arange(rows) % len(DIGITS)
    images = [_shrink(glyphs[label][random.integers(len(glyphs[label]))], random) for label in labels]
    return Rows(np.stack(images)[..., None], labels)


def _glyph(digit: str, font: ImageFont.FreeTypeFont, weight: int) -> Image.Image:
    canvas = Image.new("L", (64, 64))
    ImageDraw.Draw(canvas).text((32, 32), digit, 255, font, anchor="mm", stroke_width=weight)
    return canvas


def _shrink(glyph: Image.Image, random: np.random.Generator) -> np.ndarray:
    """As the handwritten set was made: full height on a 32 x 32 bitmap, then 4 x 4 blocks summed."""
    glyph = glyph.rotate(random.uniform(-12, 12), Image.Resampling.BILINEAR)
    glyph = glyph.crop(glyph.getbbox())
    width = min(32, round(32 * glyph.width / glyph.height * random.uniform(0.75, 1.05)))
    bitmap = Image.new("L", (32, 32))
    bitmap.paste(glyph.resize((width, 32), Image.Resampling.BILINEAR), ((32 - width) // 2, 0))
    return np.asarray(bitmap.reduce(4))
