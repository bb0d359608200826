"""Images as pixels, or as a pretrained network's features."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from shiftlab.data.cache import Cache, digest
from shiftlab.data.cells.rich import Picture, image_column
from shiftlab.data.formats.image_lists import pictures_of
from shiftlab.data.images.decoding import FRAMING, image_format, open_user_image, to_array
from shiftlab.data.images.survey import picture_checksum
from shiftlab.data.raw import Raw
from shiftlab.data.row_cache import cached_rows
from shiftlab.data.rows import Inputs, spread
from shiftlab.data.steps import Step
from shiftlab.data.steps.pretrained import Pretrained
from shiftlab.models.pretrained.backbones import BFLOAT16, EIGHT_BITS, SIGLIP, Backbone, own_interpolation
from shiftlab.models.pretrained.hub import model_names

USUAL_SIDE = 300
"""JPEGs are decoded at no less than twice this, for a backbone whose own size is not known here."""
PIECE_IMAGES, SAMPLE_IMAGES = 64, 200
PHOTO_MODEL, PHOTO_SIDE = "google/siglip-base-patch16-224+facebook/dinov2-small", 224
LARGEST_SMALL_IMAGE, LARGEST_SCRATCH_SIDE = 64, 32


@dataclass(frozen=True, kw_only=True)
class ImageStep(Step):
    column: str | None = None
    """Where a table holds them."""

    @abstractmethod
    def pieces(self, pictures: Sequence[Picture]) -> Iterator[np.ndarray]: ...

    def apply(self, raw: Raw) -> np.ndarray:
        return np.concatenate(list(self.pieces(pictures_of(raw, self.column))))

    def apply_cached(self, raw: Raw, cache: Cache) -> Inputs:
        return self.cached(pictures_of(raw, self.column), cache)

    def fill_cache(self, raws: Sequence[Raw], cache: Cache) -> None:
        self.cached([picture for raw in raws for picture in pictures_of(raw, self.column)], cache)

    def identity(self) -> dict[str, Any]:
        """All that decides an image's row."""
        return replace(self, column=None).to_json()

    def cached(self, every: Sequence[Picture], cache: Cache) -> Inputs:
        folder = cache.cache_dir / "image_rows" / digest([self.identity(), FRAMING])
        keys = list(map(picture_checksum, every))
        return cached_rows(folder, keys, lambda positions: self.pieces([every[each] for each in positions]))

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

    def pieces(self, pictures: Sequence[Picture]) -> Iterator[np.ndarray]:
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

    def describe(self) -> str:
        return "images of {} x {}, on which {} is fine-tuned".format(*self.shape[:2], self.backbone)


@dataclass(frozen=True)
class BackboneFeatures(ImageStep, Pretrained):
    kind = "backbone"
    size: int | None = None
    reduced: bool = False
    """Whether large JPEGs are decoded at a fraction of their size even without a `size`."""
    central_square: bool = False
    """Whether the network sees that, and not the framing that it was trained with."""
    interpolation: str | None = None
    """How photos are resized, where the name of the model leaves that open."""
    eight_bit: bool = False
    """Whether it multiplies in 8 bits on a CPU that lacks bfloat16."""

    @property
    def backbone(self) -> Backbone:
        return Backbone(
            self.name, self.size, self.central_square, self.revisions, self.interpolation, self.eight_bit
        )

    def facts(self) -> list[tuple[str | None, int]]:
        return self.backbone.facts()

    def identity(self) -> dict[str, Any]:
        precision = self.backbone.precision
        step = replace(self, column=None, eight_bit=precision == EIGHT_BITS)
        return step.to_json() | {"bfloat16": precision == BFLOAT16}

    def pieces(self, pictures: Sequence[Picture]) -> Iterator[np.ndarray]:
        side = self.size or (USUAL_SIDE if self.reduced else None)
        return self.backbone.batches((open_user_image(each, side) for each in pictures), len(pictures))

    def embed_phrases(self, phrases: Sequence[str]) -> np.ndarray:
        from shiftlab.models.pretrained.siglip import embed_phrases  # planning a run need not wait for torch

        models = zip(model_names(self.name), self.revisions, self.widths, strict=True)
        parts = [
            embed_phrases(name, revision, phrases)
            if name.startswith(SIGLIP)
            else np.zeros((len(phrases), width))
            for name, revision, width in models
        ]
        return np.concatenate(parts, 1, dtype=np.float32)

    def describe(self) -> str:
        return f"images, as the features of {self.shown_name}"


@dataclass(frozen=True, kw_only=True)
class EarlyFeatures(BackboneFeatures):
    """What a ResNet hands to its `last_blocks` blocks, which are fine-tuned."""

    kind = "early_blocks"
    size: int
    last_blocks: int

    @property
    def backbone(self) -> Backbone:
        from shiftlab.models.pretrained.split_resnet import (
            EarlyBlocks,
        )  # planning a run need not wait for torch

        return EarlyBlocks(self.name, self.size, self.last_blocks)

    def describe(self) -> str:
        return f"images, on which the last blocks of {self.shown_name} are fine-tuned"


def image_step(
    raws: Sequence[Raw], column: str | None, backbone: str, side: int | None, finetune: bool
) -> Step:
    backbone, side = chosen_backbone(backbone, side, finetune, raws, column)
    if finetune:
        assert side is not None
        return Photos([side, side, 3], model_names(backbone)[-1], column=column)
    if backbone != "none":
        return BackboneFeatures(
            backbone,
            side,
            reduced=side is None,
            interpolation=own_interpolation(backbone),
            eight_bit=SIGLIP in backbone,
            column=column,
        )
    usual, is_coloured = _usual_image(raws, column)
    side = side or min(usual, LARGEST_SCRATCH_SIDE)
    return Pixels([side, side, 3 if is_coloured else 1], column=column)


def chosen_backbone(
    backbone: str, side: int | None, finetune: bool, raws: Sequence[Raw], column: str | None
) -> tuple[str, int | None]:
    """With the side at which it sees an image."""
    if backbone == "auto" and not finetune and _usual_image(raws, column)[0] <= LARGEST_SMALL_IMAGE:
        backbone = "none"
    if backbone in ("auto", "pretrained"):
        backbone = PHOTO_MODEL
    if finetune or any(each in backbone for each in ("dinov2", "siglip", "+")):
        side = side or PHOTO_SIDE
    return backbone, side


def _usual_image(raws: Sequence[Raw], column: str | None) -> tuple[int, bool]:
    """The longer side, and whether any has colour."""
    every = [picture for raw in raws for picture in pictures_of(raw, column)]
    sides, coloured = zip(*(image_format(every[at]) for at in spread(len(every), SAMPLE_IMAGES)), strict=True)
    return int(np.median(sides)), any(coloured)
