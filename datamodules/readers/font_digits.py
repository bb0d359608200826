"""House numbers drawn from open fonts. They stand in for SYN DIGITS, and are never reported as it."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from shiftlab.data.cache import digest, file_checksum
from shiftlab.data.errors import require_count
from shiftlab.data.rows import Rows
from shiftlab.datamodules.domain import DIGITS, Domain
from shiftlab.datamodules.readers.fonts import FONTS, font_files
from shiftlab.datamodules.store import Store

DRAWING = 1  # raise it whenever the pictures change
MORE_FONTS = ("DejaVuSans-BoldOblique", "DejaVuSerif-BoldItalic", "STIXGeneralItalic", "STIXGeneralBolIta")
SIDE = 32


class FontDigits(Domain):
    name = "font_digits"
    class_names = DIGITS

    def __init__(self, rows: int, seed: int) -> None:
        require_count("rows", rows, len(DIGITS))
        require_count("seed", seed)
        self.rows = rows
        self.seed = seed
        self.fonts = font_files([*FONTS, *MORE_FONTS])

    def checksums(self, store: Store) -> dict[str, str]:
        return {self.name: digest([DRAWING, *map(file_checksum, self.fonts)])}

    def train(self, store: Store) -> Rows:
        def build() -> dict[str, np.ndarray]:
            fonts = [ImageFont.truetype(path, 48) for path in self.fonts]
            styles = [
                [_glyph(digit, font, weight) for digit in DIGITS] for font in fonts for weight in (0, 1, 2)
            ]
            random, labels = np.random.default_rng(self.seed), np.arange(self.rows) % len(DIGITS)
            inks = (_ink(styles[random.integers(len(styles))], int(label), random) for label in labels)
            return {"inputs": np.stack([_paint(ink, random) for ink in inks]), "labels": labels}

        return Rows(**store.cached(self.name, [self.rows, self.seed, self.checksums(store)], build))


def _glyph(digit: str, font: ImageFont.FreeTypeFont, weight: int) -> Image.Image:
    canvas = Image.new("L", (72, 72))
    ImageDraw.Draw(canvas).text((36, 36), digit, 255, font, anchor="mm", stroke_width=weight)
    return canvas.crop(canvas.getbbox())


def _ink(glyphs: list[Image.Image], label: int, random: np.random.Generator) -> Image.Image:
    """As in SVHN, the labelled digit is in the middle, and its neighbours may show at the sides."""
    canvas, middle = Image.new("L", (160, 80)), glyphs[label]
    left, gap = 80 - middle.width // 2, int(random.integers(1, 9))
    before, after = (glyphs[digit] for digit in random.integers(len(glyphs), size=2))
    places = [(middle, left), (before, left - gap - before.width), (after, left + middle.width + gap)]
    for (glyph, start), chance in zip(places, (1, 0.5, 0.5), strict=True):
        if random.random() < chance:
            canvas.paste(glyph, (start, 40 - glyph.height // 2))
    canvas = canvas.rotate(random.normal(0, 7), Image.Resampling.BILINEAR)
    half_height = middle.height * random.uniform(0.55, 0.8)
    half_width = half_height * random.uniform(0.85, 1.5)  # a wide window makes narrow digits
    x, y = random.uniform(-3, 3, 2) + np.array([80, 40])
    box = (x - half_width, y - half_height, x + half_width, y + half_height)
    ink = canvas.resize((SIDE, SIDE), Image.Resampling.BILINEAR, box)
    return ink.filter(ImageFilter.GaussianBlur(random.uniform(0, 2.3)))


def _paint(ink: Image.Image, random: np.random.Generator) -> np.ndarray:
    """Two dull colours of random contrast, lit unevenly, with noise."""
    contrast = random.uniform(25, 150)
    dark = random.uniform(15, 235 - contrast)
    greys = random.permutation([dark, dark + contrast])
    ground, stroke = greys[:, None] + random.normal(0, 7, 3) + random.normal(0, contrast / 12, (2, 3))
    ramp = np.linspace(-1, 1, SIDE)
    light = 1 + random.normal(0, 0.07) * ramp[:, None, None] + random.normal(0, 0.07) * ramp[:, None]
    image = (ground + np.asarray(ink)[..., None] / 255 * (stroke - ground)) * light
    return (image + random.normal(0, random.uniform(0, 3), image.shape)).clip(0, 255).astype(np.uint8)
