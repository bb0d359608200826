"""Images as pixels, or as a pretrained network's features."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from shiftlab.datamodules.images import image_format, open_user_image, to_array
from shiftlab.datamodules.preprocessing.step import Embed, Step
from shiftlab.datamodules.raw import Raw
from shiftlab.datamodules.row_cache import cached_rows
from shiftlab.datamodules.rows import Block, DataError, spread
from shiftlab.datamodules.store import Store, digest, file_checksum
from shiftlab.datamodules.tables.roles import holds_images
from shiftlab.datamodules.tables.table import Table

DEFAULT_BACKBONE = "timm/resnet50.a1_in1k"
DINOV2_SIDE = 224
LARGEST_SMALL_IMAGE = 64
LARGEST_SCRATCH_SIDE = 32


class ImageStep(Step):
    @staticmethod
    def fit(raws: Sequence[Raw], backbone: str, side: int | None) -> "ImageStep":
        """Small images train a network from scratch, and larger ones go through a pretrained one."""
        if backbone not in ("auto", "none"):
            return BackboneFeatures(
                backbone, side or (DINOV2_SIDE if backbone.startswith("facebook/") else None)
            )
        paths = [path for raw in raws for path in image_paths(raw)]
        sides, coloured = zip(*(image_format(paths[index]) for index in spread(len(paths), 200)), strict=True)
        usual = int(np.median(sides))
        if backbone == "auto" and side is None and usual > LARGEST_SMALL_IMAGE:
            return BackboneFeatures(DEFAULT_BACKBONE)
        side = side or min(usual, LARGEST_SCRATCH_SIDE)
        return Pixels([side, side, 3 if any(coloured) else 1])

    def row_names(self, raw: Raw) -> np.ndarray:
        """Each image's path, as the user gave it."""
        if raw.images is not None:
            return np.array([image.relative_to(raw.path).as_posix() for image in raw.images], dtype=object)
        table = raw.require_table()
        return table.text(_image_column(table)).to_numpy(object)


@dataclass(frozen=True)
class Pixels(ImageStep):
    kind = "images"
    shape: list[int]

    def apply(self, raw: Raw, embed: Embed) -> np.ndarray:
        side = max(self.shape[:2])
        return np.stack([to_array(open_user_image(path, side), self.shape) for path in image_paths(raw)])

    def describe(self) -> str:
        return "images of {} x {} x {}, for a network trained from scratch".format(*self.shape)


@dataclass(frozen=True)
class BackboneFeatures(ImageStep):
    kind = "backbone"
    name: str
    size: int | None = None

    def apply(self, raw: Raw, embed: Embed) -> np.ndarray:
        return np.concatenate(list(self._features(image_paths(raw), embed)))

    def apply_cached(self, raw: Raw, embed: Embed, store: Store) -> np.ndarray:
        paths = image_paths(raw)

        def build(positions: list[int]) -> Iterator[np.ndarray]:
            return self._features([paths[position] for position in positions], embed)

        folder = store.cache_dir / "image_features" / digest(self.to_json())
        return cached_rows(folder, list(map(file_checksum, paths)), build)

    def _features(self, paths: list[Path], embed: Embed) -> Iterator[np.ndarray]:
        return embed(self.to_json(), (open_user_image(path, self.size) for path in paths), len(paths))

    def blocks(self, width: int) -> tuple[Block, ...]:
        return (Block("embedding", width),)

    def describe(self) -> str:
        return f"images, as the features of {self.name}"


def image_paths(raw: Raw) -> list[Path]:
    """A table's paths start from its own folder."""
    if raw.images is not None:
        return raw.images
    if raw.table is None:
        raise DataError(f"{raw.path} is {raw.form}, but images are needed: a folder, or a table of paths")
    column = _image_column(raw.table)
    paths = [raw.path.parent / name.replace("\\", "/") for name in raw.table.text(column)]
    for row, path in enumerate(paths):
        if not path.is_file():
            raise DataError(f"{raw.table.place(row, column)}: there is no image {path}")
    return paths


def _image_column(table: Table) -> int:
    columns = [column for column in range(len(table.header)) if holds_images(table, column)]
    if len(columns) != 1:
        raise DataError(f"{table.path} has {len(columns)} columns of image paths; it needs one")
    return columns[0]
