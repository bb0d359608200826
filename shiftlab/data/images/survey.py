"""A first look at every image, so that the unreadable ones are all found before any long work."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from shiftlab.data.cache import file_checksum
from shiftlab.data.cells.rich import Picture, StoredImage
from shiftlab.data.errors import InputError
from shiftlab.data.images.decoding import REMARKS, is_blank, open_user_image
from shiftlab.data.row_cache import cached_rows

VERDICTS = (None, *REMARKS)
UNREADABLE = 255
NO_FILE = hashlib.sha256().hexdigest()


def picture_checksum(picture: Picture) -> str:
    if isinstance(picture, StoredImage):
        return hashlib.sha256(picture.content).hexdigest()
    try:
        return file_checksum(picture)
    except OSError:
        return NO_FILE


def verdicts_on(images: Sequence[Picture], cache_dir: Path | None) -> np.ndarray:
    def build(positions: Sequence[int]) -> Iterator[np.ndarray]:
        for start in range(0, len(positions), 64):
            yield np.array([[_verdict(images[each])] for each in positions[start : start + 64]], np.uint8)

    if cache_dir is None:
        return np.concatenate(list(build(range(len(images)))))[:, 0]
    rows = cached_rows(cache_dir / "image_survey", list(map(picture_checksum, images)), build)
    verdicts = np.array(rows)[:, 0]
    # A newer Pillow may read what an older one could not.
    for row in unreadable_rows(verdicts):
        verdicts[row] = _verdict(images[row])
    return verdicts


def unreadable_rows(verdicts: np.ndarray) -> list[int]:
    return np.flatnonzero(verdicts == UNREADABLE).tolist()


def _verdict(picture: Picture) -> int:
    try:
        image = open_user_image(picture, 16)
    except InputError:
        return UNREADABLE
    return VERDICTS.index("blank" if is_blank(image) else image.info["remark"])


def fault_of(picture: Picture) -> str:
    try:
        open_user_image(picture, 16)
    except InputError as error:
        return str(error)
    return str(picture)
