"""Images as pixels, or as a pretrained network's features."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from shiftlab.datamodules.image_survey import picture_checksum, pictures_of
from shiftlab.datamodules.images import FRAMING, Picture, image_format, open_user_image, to_array
from shiftlab.datamodules.preprocessing.step import Embed, Step
from shiftlab.datamodules.raw import Raw
from shiftlab.datamodules.row_cache import cached_rows
from shiftlab.datamodules.rows import Block, Inputs, spread
from shiftlab.datamodules.store import Store, digest
from shiftlab.datamodules.tables.pictures import image_column

DEFAULT_BACKBONE = "timm/resnet50.a1_in1k"
DINOV2_SIDE = 224
LARGEST_SMALL_IMAGE = 64
LARGEST_SCRATCH_SIDE = 32
USUAL_SIDE = 300
"""JPEGs are decoded at no less than twice this, for a backbone whose own size is not known here."""
PIECE_IMAGES = 64
FINETUNED_BACKBONE, FINETUNED_SIDE = "facebook/dinov2-small", DINOV2_SIDE


@dataclass(frozen=True, kw_only=True)
class ImageStep(Step):
    column: str | None = None
    """Where a table holds them."""

    @staticmethod
    def fit(raws: Sequence[Raw], backbone: str, side: int | None, column: str | None) -> "ImageStep":
        """Small images train a network from scratch, and larger ones go through a pretrained one."""
        if backbone not in ("auto", "none"):
            side = side or (DINOV2_SIDE if backbone.startswith("facebook/") else None)
            return BackboneFeatures(backbone, side, reduced=side is None, column=column)
        every = [picture for raw in raws for picture in pictures_of(raw, column)]
        sides, coloured = zip(*(image_format(every[index]) for index in spread(len(every), 200)), strict=True)
        usual = int(np.median(sides))
        if backbone == "auto" and side is None and usual > LARGEST_SMALL_IMAGE:
            return BackboneFeatures(DEFAULT_BACKBONE, reduced=True, column=column)
        side = side or min(usual, LARGEST_SCRATCH_SIDE)
        return Pixels([side, side, 3 if any(coloured) else 1], column=column)

    @abstractmethod
    def pieces(self, pictures: Sequence[Picture], embed: Embed) -> Iterator[np.ndarray]: ...

    def apply(self, raw: Raw, embed: Embed) -> np.ndarray:
        return np.concatenate(list(self.pieces(pictures_of(raw, self.column), embed)))

    def apply_cached(self, raw: Raw, embed: Embed, store: Store) -> Inputs:
        return self.cached(pictures_of(raw, self.column), embed, store)

    def cached(self, every: Sequence[Picture], embed: Embed, store: Store) -> Inputs:
        folder = store.cache_dir / "image_rows" / digest([replace(self, column=None).to_json(), FRAMING])
        keys = list(map(picture_checksum, every))
        return cached_rows(
            folder, keys, lambda positions: self.pieces([every[each] for each in positions], embed)
        )

    def needed_columns(self) -> list[str]:
        return [] if self.column is None else [self.column]

    def row_names(self, raw: Raw) -> np.ndarray:
        """Each image's path, as the user gave it; its number, if the table holds the images themselves."""
        if raw.images is not None:
            return np.array([image.relative_to(raw.path).as_posix() for image in raw.images], dtype=object)
        table = raw.require_table()
        column = image_column(table, self.column)
        return table.text(column).to_numpy(object) if column not in table.typed else table.row_numbers


@dataclass(frozen=True)
class Pixels(ImageStep):
    kind = "images"
    shape: list[int]

    def pieces(self, pictures: Sequence[Picture], embed: Embed) -> Iterator[np.ndarray]:
        for start in range(0, len(pictures), PIECE_IMAGES):
            opened = (
                open_user_image(each, max(self.shape[:2])) for each in pictures[start : start + PIECE_IMAGES]
            )
            yield np.stack([to_array(image, self.shape) for image in opened])

    def describe(self) -> str:
        return "images of {} x {} x {}, learnt from scratch".format(*self.shape)


@dataclass(frozen=True)
class Photos(Pixels):
    """Pixels for a network that began as the pretrained `backbone`."""

    kind = "photos"
    backbone: str

    @classmethod
    def sized(cls, backbone: str, side: int | None, column: str | None = None) -> "Photos":
        name = FINETUNED_BACKBONE if backbone == "auto" else backbone
        return cls([side or FINETUNED_SIDE, side or FINETUNED_SIDE, 3], name, column=column)

    def describe(self) -> str:
        return "images of {} x {}, on which {} is fine-tuned".format(*self.shape[:2], self.backbone)


@dataclass(frozen=True)
class BackboneFeatures(ImageStep):
    kind = "backbone"
    name: str
    size: int | None = None
    reduced: bool = False
    """Whether large JPEGs are decoded at a fraction of their size even without a `size`."""

    def pieces(self, pictures: Sequence[Picture], embed: Embed) -> Iterator[np.ndarray]:
        side = self.size or (USUAL_SIDE if self.reduced else None)
        return embed(self.to_json(), (open_user_image(each, side) for each in pictures), len(pictures))

    def blocks(self, width: int) -> tuple[Block, ...]:
        return (Block("embedding", width),)

    def describe(self) -> str:
        return f"images, as the features of {self.name}"
