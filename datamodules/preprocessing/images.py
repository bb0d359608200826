"""Images as pixels, or as a pretrained network's features."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from shiftlab.datamodules.formats.image_lists import pictures_of
from shiftlab.datamodules.formats.raw import Raw
from shiftlab.datamodules.images.decoding import FRAMING, Picture, open_user_image, to_array
from shiftlab.datamodules.images.survey import picture_checksum
from shiftlab.datamodules.preprocessing.pretrained import Pretrained
from shiftlab.datamodules.preprocessing.step import Step
from shiftlab.datamodules.rows import Inputs
from shiftlab.datamodules.storage.row_cache import cached_rows
from shiftlab.datamodules.store import Store, digest
from shiftlab.datamodules.tables.pictures import image_column
from shiftlab.models.backbones import SIGLIP, Backbone
from shiftlab.models.hub import model_names

USUAL_SIDE = 300
"""JPEGs are decoded at no less than twice this, for a backbone whose own size is not known here."""
PIECE_IMAGES = 64


@dataclass(frozen=True, kw_only=True)
class ImageStep(Step):
    column: str | None = None
    """Where a table holds them."""

    @abstractmethod
    def pieces(self, pictures: Sequence[Picture]) -> Iterator[np.ndarray]: ...

    def apply(self, raw: Raw) -> np.ndarray:
        return np.concatenate(list(self.pieces(pictures_of(raw, self.column))))

    def apply_cached(self, raw: Raw, store: Store) -> Inputs:
        return self.cached(pictures_of(raw, self.column), store)

    def fill_cache(self, raws: Sequence[Raw], store: Store) -> None:
        self.cached([picture for raw in raws for picture in pictures_of(raw, self.column)], store)

    def identity(self) -> dict[str, Any]:
        """All that decides an image's row."""
        return replace(self, column=None).to_json()

    def cached(self, every: Sequence[Picture], store: Store) -> Inputs:
        folder = store.cache_dir / "image_rows" / digest([self.identity(), FRAMING])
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

    @property
    def backbone(self) -> Backbone:
        return Backbone(self.name, self.size, self.central_square, self.revisions, self.interpolation)

    def facts(self) -> list[tuple[str | None, int]]:
        return self.backbone.facts()

    def identity(self) -> dict[str, Any]:
        return super().identity() | {"bfloat16": self.backbone.is_narrow}

    def pieces(self, pictures: Sequence[Picture]) -> Iterator[np.ndarray]:
        side = self.size or (USUAL_SIDE if self.reduced else None)
        return self.backbone.batches((open_user_image(each, side) for each in pictures), len(pictures))

    def embed_phrases(self, phrases: Sequence[str]) -> np.ndarray:
        from shiftlab.models.siglip import embed_phrases  # planning a run need not wait for torch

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
        from shiftlab.models.split_resnet import EarlyBlocks  # planning a run need not wait for torch

        return EarlyBlocks(self.name, self.size, self.last_blocks)

    def describe(self) -> str:
        return f"images, on which the last blocks of {self.shown_name} are fine-tuned"
