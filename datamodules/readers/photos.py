"""Benchmarks of photographs, as pixels to fine-tune on or as a frozen backbone's features."""

from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from shiftlab.data.cache import digest
from shiftlab.data.cells.rich import IMAGE_SUFFIXES, Picture, StoredImage
from shiftlab.data.errors import InputError, require_choice, require_count
from shiftlab.data.formats.phrases import class_phrases
from shiftlab.data.images.survey import picture_checksum
from shiftlab.data.rows import Block, Rows
from shiftlab.data.steps.images import BackboneFeatures, EarlyFeatures, ImageStep, Photos
from shiftlab.datamodules.domain import Domain
from shiftlab.datamodules.readers import office
from shiftlab.datamodules.store import DataFile, Store
from shiftlab.models.pretrained.backbones import SIGLIP, own_interpolation

OFFICE_HOME_CLASSES = (
    "Alarm_Clock Backpack Batteries Bed Bike Bottle Bucket Calculator Calendar Candles Chair Clipboards "
    "Computer Couch Curtains Desk_Lamp Drill Eraser Exit_Sign Fan File_Cabinet Flipflops Flowers Folder Fork "
    "Glasses Hammer Helmet Kettle Keyboard Knives Lamp_Shade Laptop Marker Monitor Mop Mouse Mug Notebook "
    "Oven Pan Paper_Clip Pen Pencil Postit_Notes Printer Push_Pin Radio Refrigerator Ruler Scissors "
    "Screwdriver Shelf Sink Sneakers Soda Speaker Spoon TV Table Telephone ToothBrush Toys Trash_Can Webcam"
)
VISDA_CLASSES = "aeroplane bicycle bus car horse knife motorcycle person plant skateboard train truck"


class PhotoDomain(Domain):
    """A subclass says where a domain's pictures are. Their rows are cached, and large sets stay on disk."""

    sizes: tuple[tuple[str, int], ...]
    """Each domain, and its official number of images."""

    def __init__(self, domain: str, kind: str, backbone: str, image_size: int, last_blocks: int = 0) -> None:
        require_choice("domain", domain, list(dict(self.sizes)))
        require_count("scenario.image_size", image_size, 1)
        self.name = domain
        self.official_rows = (dict(self.sizes)[domain], 0)
        self.files = [self.file()]
        self.step: ImageStep
        if kind == "images":
            self.step = Photos([image_size, image_size, 3], backbone)
        elif last_blocks:
            self.step = EarlyFeatures(backbone, size=image_size, last_blocks=last_blocks)
        else:
            self.step = BackboneFeatures(backbone, image_size, interpolation=own_interpolation(backbone))

    @abstractmethod
    def file(self) -> DataFile: ...

    @abstractmethod
    def pictures(self, store: Store) -> dict[str, Picture]:
        """By `class/file`."""

    def train(self, store: Store) -> Rows:
        names, pictures = zip(*sorted(self.pictures(store).items()), strict=True)
        labels = np.array([self.class_names.index(name.partition("/")[0]) for name in names])
        digests = np.array(list(map(picture_checksum, pictures)))
        return Rows(self.step.cached(pictures, store.cache), labels, np.array(names), digests)

    def blocks(self, rows: Rows, store: Store) -> tuple[Block, ...]:
        """As in `adapt`, a model that reads words too is told the classes' names."""
        phrases = class_phrases(self.class_names, None)
        if not isinstance(self.step, BackboneFeatures) or SIGLIP not in self.step.name or phrases is None:
            return ()
        return self.step.measured(None).named_blocks(rows.inputs.shape[1], phrases, store.cache)

    def preprocessing(self) -> list[dict[str, Any]]:
        return [self.step.to_json()]


class ClassFolders(PhotoDomain):
    """`<folder>/<class>/<image>`, unpacked by hand."""

    def pictures(self, store: Store) -> dict[str, Picture]:
        folder = store.fetch(self.files[0])
        found: dict[str, Picture] = {}
        for name in self.class_names:
            if not (images := [each for each in (folder / name).glob("[!.]*") if _is_image(each)]):
                raise InputError(f"{folder / name} holds no images; unpack the set from {self.files[0].url}")
            found |= {f"{name}/{each.name}": each for each in images}
        return found

    def checksums(self, store: Store) -> dict[str, str]:
        contents = {name: picture_checksum(each) for name, each in self.pictures(store).items()}
        return {self.files[0].path: digest(contents)}


class Pacs(ClassFolders):
    """Li et al. 2017."""

    class_names: Sequence[str] = ("dog", "elephant", "giraffe", "guitar", "horse", "house", "person")
    sizes = (("art_painting", 2048), ("cartoon", 2344), ("photo", 1670), ("sketch", 3929))

    def file(self) -> DataFile:
        return DataFile(f"pacs/{self.name}", "https://sketchx.eecs.qmul.ac.uk/downloads/", by_hand=True)


class OfficeHome(ClassFolders):
    """Venkateswara et al. 2017."""

    class_names = tuple(OFFICE_HOME_CLASSES.split())
    sizes = (("Art", 2427), ("Clipart", 4365), ("Product", 4439), ("Real World", 4357))

    def file(self) -> DataFile:
        page = "https://www.hemanthdv.org/officeHomeDataset.html"
        # Copies of the set differ in their top folder, and in "Real World" or "Real_World".
        others = (f"[Oo]ffice*[Hh]ome*/{self.name.replace(' ', '[ _]')}",)
        return DataFile(f"OfficeHomeDataset_10072016/{self.name}", page, by_hand=True, other_paths=others)


class VisDA(ClassFolders):
    """Peng et al. 2017. `train` is rendered, and `validation` is photographed."""

    class_names = tuple(VISDA_CLASSES.split())
    sizes = (("train", 152_397), ("validation", 55_388))

    def file(self) -> DataFile:
        return DataFile(f"visda2017/{self.name}", "https://ai.bu.edu/visda-2017/", by_hand=True)


class OfficePhotos(PhotoDomain):
    """Office-31, from its archive or the folder into which that unpacks."""

    class_names = office.Office31.class_names
    sizes = tuple(office.ROWS.items())

    def file(self) -> DataFile:
        return office.images(self.name)

    def checksums(self, store: Store) -> dict[str, str]:
        return office.checksums(self.files[0], self.name, store)

    def pictures(self, store: Store) -> dict[str, Picture]:
        with store.reading(self.files[0]) as path:
            files = office.class_files(path, f"{self.name}/images/*/*.jpg")
        return {name: StoredImage(f"{name} in {path}", file.getvalue()) for name, file in files.items()}


def _is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES
