"""Sign templates, warped, lit and blurred on photographs. A stand-in for SYN SIGNS, under its own name."""

import numpy as np
from PIL import Image, ImageFilter

from shiftlab.data.errors import require_count
from shiftlab.data.rows import Rows
from shiftlab.datamodules.domain import Domain
from shiftlab.datamodules.readers.bsds import BSDS500, random_patch, read_photographs
from shiftlab.datamodules.readers.signs import SHAPE, SIGNS
from shiftlab.datamodules.store import DataFile, Store

DRAWING = 1  # raise it whenever the pictures change
KAGGLE = "https://www.kaggle.com/datasets/meowmeowmeowmeowmeow/gtsrb-german-traffic-sign"
TEMPLATES = tuple(DataFile(f"gtsrb_templates/Meta/{name}.png", KAGGLE, by_hand=True) for name in SIGNS)
DRAWN_YELLOW = (22, 25)  # white on German roads
CANVAS = 64


class DrawnSigns(Domain):
    name = "drawn_signs"
    class_names = SIGNS
    files = (*TEMPLATES, BSDS500)

    def __init__(self, rows: int, seed: int) -> None:
        require_count("rows", rows, len(SIGNS))
        require_count("seed", seed)
        self.rows = rows
        self.seed = seed

    def checksums(self, store: Store) -> dict[str, str]:
        return super().checksums(store) | {self.name: str(DRAWING)}

    def train(self, store: Store) -> Rows:
        def build() -> dict[str, np.ndarray]:
            templates = [read_template(store, label) for label in range(len(SIGNS))]
            photographs, random = read_photographs(store), np.random.default_rng(self.seed)
            labels = np.arange(self.rows) % len(SIGNS)
            scenes = (_scene(templates[label], photographs, random) for label in labels)
            return {"inputs": np.stack([_photograph(scene, random) for scene in scenes]), "labels": labels}

        return Rows(**store.cached(self.name, [self.rows, self.seed, self.checksums(store)], build))


def read_template(store: Store, label: int) -> Image.Image:
    with store.reading(TEMPLATES[label]) as path, Image.open(path) as opened:
        pixels = np.array(opened.convert("RGBA").resize((CANVAS, CANVAS), Image.Resampling.BILINEAR))
    if label in DRAWN_YELLOW:
        # Of red, black and yellow, only yellow has much green, so green measures its share of a pixel.
        green = pixels[..., 1].astype(float)
        share = (green * 255 / np.percentile(green[pixels[..., 3] == 255], 90).clip(1)).clip(0, 255)
        pixels[..., 1:3] = share[..., None]
    return Image.fromarray(pixels)


def _scene(template: Image.Image, photographs: list[np.ndarray], random: np.random.Generator) -> Image.Image:
    """GTSRB's frames have a border of about a tenth around the sign."""
    angle = random.normal(0, 0.07)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    matrix = turn @ (random.uniform(1.1, 1.5) * np.eye(2) + random.normal(0, 0.05, (2, 2)))
    offset = CANVAS / 2 - matrix @ (CANVAS / 2 + random.normal(0, 1.5, 2))
    coefficients = np.column_stack([matrix, offset]).ravel().tolist()
    sign = template.transform(template.size, Image.Transform.AFFINE, coefficients, Image.Resampling.BILINEAR)
    ground = Image.fromarray(random_patch(photographs, CANVAS, random)).resize(sign.size)
    # Paint fades and is lit apart from what lies behind it.
    paint = np.asarray(sign)[..., :3] * random.uniform(0.5, 0.9) + random.uniform(0, 25)
    return Image.composite(Image.fromarray(paint.astype(np.uint8)), ground, sign.getchannel("A"))


def _photograph(scene: Image.Image, random: np.random.Generator) -> np.ndarray:
    """Distance, focus, exposure, white balance and noise."""
    side = int(random.integers(24, 49))
    small = scene.filter(ImageFilter.GaussianBlur(random.uniform(0, 1.2))).resize((side, side))
    image = np.asarray(small.resize(SHAPE[:2], Image.Resampling.BILINEAR), np.float32)
    grey = image.mean(2, keepdims=True)
    image = grey + random.uniform(0.3, 1) * (image - grey) + random.uniform(0, 50)
    image = image * np.exp(random.uniform(-2, 0.5)) * random.normal(1, 0.06, 3)
    return (image + random.normal(0, random.uniform(0, 3), SHAPE)).clip(0, 255).astype(np.uint8)
