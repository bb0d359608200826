"""The training photographs of BSDS500 (Arbelaez et al. 2011), as backgrounds."""

import numpy as np

from shiftlab.data.errors import InputError
from shiftlab.data.images.decoding import open_image
from shiftlab.datamodules.readers.archives import tar_members
from shiftlab.datamodules.store import DataFile, Store

BSDS500 = DataFile(
    "bsds500/BSR_bsds500.tgz",
    "https://www2.eecs.berkeley.edu/Research/Projects/CS/vision/grouping/BSR/BSR_bsds500.tgz",
    "md5:0b17383ff0b21fe43d2f28e624203169",
)


def read_photographs(store: Store) -> list[np.ndarray]:
    with store.reading(BSDS500) as path:
        found = {
            name.name: np.asarray(open_image(file))
            for name, file in tar_members(path)
            if name.match("images/train/*.jpg")
        }
    if not found:
        raise InputError(f"{path} holds no images/train/*.jpg. Replace it from {BSDS500.url}")
    return [found[name] for name in sorted(found)]


def random_patch(photographs: list[np.ndarray], side: int, random: np.random.Generator) -> np.ndarray:
    photograph = photographs[random.integers(len(photographs))]
    top, left = (random.integers(max(1, extent - side + 1)) for extent in photograph.shape[:2])
    return photograph[top : top + side, left : left + side]
