"""Office-31 (Saenko et al. 2010), as a backbone's features of the images or as the DeCAF files."""

import hashlib
import io
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from PIL import Image

from shiftlab.data.images.decoding import FRAMING, open_image
from shiftlab.data.rows import Rows
from shiftlab.datamodules.domain import Domain
from shiftlab.datamodules.readers.archives import tar_members
from shiftlab.datamodules.store import DataFile, Store
from shiftlab.models.pretrained.backbones import BFLOAT16

IMAGES = DataFile(
    "office31/domain_adaptation_images.tar.gz",
    "https://faculty.cc.gatech.edu/~judy/domainadapt/",
    by_hand=True,
)
DECAF = DataFile(
    "office31/domain_adaptation_decaf_features.tar.gz",
    "https://ndownloader.figshare.com/files/41786427?private_link=e145dd18e3d010c1f6d9",
    "sha256:ea13d8ced0fb629937f25f4a4670e0e75fc1955fb439f4ac412e129dd78a19ee",
)
ROWS = {"amazon": 2817, "dslr": 498, "webcam": 795}
CLASSES = (
    "back_pack bike bike_helmet bookcase bottle calculator desk_chair desk_lamp desktop_computer "
    "file_cabinet headphones keyboard laptop_computer letter_tray mobile_phone monitor mouse mug "
    "paper_notebook pen phone printer projector punchers ring_binder ruler scissors speaker stapler "
    "tape_dispenser trash_can"
)


def images(camera: str) -> DataFile:
    """The archive, or else this camera's folder, under whatever folder the archive was unpacked into."""
    above = ("[Oo]ffice*31", "[Oo]ffice*31/*", "domain_adaptation_images")
    return replace(IMAGES, other_paths=tuple(f"{folder}/{camera}/images" for folder in above))


def checksums(file: DataFile, camera: str, store: Store) -> dict[str, str]:
    """One archive holds every camera's images, but a folder only its own."""
    return {f"office31/{camera}" if store.fetch(file).is_dir() else file.path: store.checksum(file)}


def class_files(path: Path, pattern: str) -> dict[str, io.BytesIO]:
    """Those of an archive or a camera's folder, by `class/file`."""
    if path.is_dir():
        members: Any = ((each, io.BytesIO(each.read_bytes())) for each in path.glob("*/[!.]*.jpg"))
    else:
        members = tar_members(path)
    if files := {"/".join(name.parts[-2:]): file for name, file in members if name.match(pattern)}:
        return files
    raise ValueError(f"it holds no {pattern}")


class FeatureExtractor(Protocol):
    name: str

    def __call__(self, images: Iterable[Image.Image], count: int) -> np.ndarray: ...


class Office31(Domain):
    class_names = tuple(CLASSES.split())

    def __init__(self, camera: str, backbone: FeatureExtractor) -> None:
        if camera not in ROWS:
            raise ValueError(f"Unknown Office domain '{camera}'; choose from {', '.join(ROWS)}")
        self.name = camera
        self.backbone = backbone
        size = getattr(backbone, "size", None)
        self.settings = {"name": backbone.name} | ({} if size is None else {"size": size})
        self.decaf = backbone.name == "decaf"
        self.official_rows = (ROWS[camera], 0)
        self.files = [DECAF if self.decaf else images(camera)]

    def train(self, store: Store) -> Rows:
        key = [store.checksum(self.files[0]), *self.settings.values(), FRAMING]
        if getattr(self.backbone, "precision", None) == BFLOAT16:
            key.append("bfloat16")
        return Rows(**store.cached(f"office31_{self.name}", key, lambda: self._decode(store)))

    def checksums(self, store: Store) -> dict[str, str]:
        return checksums(self.files[0], self.name, store)

    def preprocessing(self) -> list[dict[str, Any]]:
        return [] if self.decaf else [{"step": "backbone", **self.settings}]

    def _decode(self, store: Store) -> dict[str, np.ndarray]:
        pattern = f"{self.name}/decaf-fts/*/*.mat" if self.decaf else f"{self.name}/images/*/*.jpg"
        with store.reading(self.files[0]) as path:
            files = class_files(path, pattern)
            names = sorted(files)
            labels = [self.class_names.index(name.split("/")[0]) for name in names]
            if self.decaf:
                from scipy.io import loadmat

                features = np.stack([loadmat(files[name])["fc7"].ravel() for name in names])
                contents = [row.tobytes() for row in features]
            else:
                contents = [open_image(files[name]).tobytes() for name in names]
        digests = np.array([hashlib.sha256(content).hexdigest() for content in contents])
        if not self.decaf:
            del contents
            features = self.backbone((open_image(files[name]) for name in names), len(names))
        return {
            "inputs": features.astype(np.float32),
            "labels": np.array(labels),
            "names": np.array(names),
            "digests": digests,
        }
