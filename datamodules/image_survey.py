"""A first look at every image, so that the unreadable ones are all found before any long work."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from shiftlab.datamodules.images import REMARKS, Picture, StoredImage, is_blank, open_user_image
from shiftlab.datamodules.raw import Raw
from shiftlab.datamodules.row_cache import cached_rows
from shiftlab.datamodules.rows import DataError
from shiftlab.datamodules.store import file_checksum
from shiftlab.datamodules.tables.pictures import image_column, pictures
from shiftlab.datamodules.tables.table import listed

VERDICTS = (None, *REMARKS)
UNREADABLE = 255
LISTED_FILES = 100
NO_FILE = hashlib.sha256().hexdigest()


def pictures_of(raw: Raw, column: str | None) -> Sequence[Picture]:
    if raw.images is not None:
        return raw.images
    if raw.table is None:
        raise DataError(f"{raw.path} is {raw.form}, but images are needed: a folder, or a table of paths")
    return pictures(raw.table, image_column(raw.table, column))


def picture_checksum(picture: Picture) -> str:
    if isinstance(picture, StoredImage):
        return hashlib.sha256(picture.content).hexdigest()
    try:
        return file_checksum(picture)
    except OSError:
        return NO_FILE


def surveyed(raws: Sequence[Raw], column: str | None, skip: bool, cache_dir: Path | None) -> list[Raw]:
    """With notes on images that are read in a special way, and, if `skip`, without the unreadable ones."""
    found = [(raw, each, _verdicts(each, cache_dir)) for raw in raws for each in [pictures_of(raw, column)]]
    bad = [each[row] for _, each, verdicts in found for row in _unreadable(verdicts)]
    if bad and (not skip or any((verdicts == UNREADABLE).all() for _, _, verdicts in found)):
        lines = [f"  {_fault(picture)}" for picture in bad[:LISTED_FILES]]
        lines += [f"  and {len(bad) - LISTED_FILES:,} more"] * (len(bad) > LISTED_FILES)
        advice = "replace or remove them" + ", or set scenario.skip_unreadable to leave them out" * (not skip)
        raise DataError("\n".join([f"{len(bad):,} of the images cannot be read; {advice}:", *lines]))
    return [_noted(*each) for each in found]


def _noted(raw: Raw, images: Sequence[Picture], verdicts: np.ndarray) -> Raw:
    notes = list(raw.notes)
    for remark, meaning in REMARKS.items():
        rows = np.flatnonzero(verdicts == VERDICTS.index(remark))
        if len(rows) > (len(images) / 10 if remark == "blank" else 0):
            notes.append(f"{len(rows):,} of {len(images):,} images, such as {images[rows[0]]}, {meaning}.")
    if len(bad := _unreadable(verdicts)):
        notes.append(
            f"Unreadable images are left out: {listed([str(images[row]) for row in bad], LISTED_FILES)}."
        )
        raw = raw.take(np.flatnonzero(verdicts != UNREADABLE))
    return replace(raw, notes=notes)


def _verdicts(images: Sequence[Picture], cache_dir: Path | None) -> np.ndarray:
    def build(positions: Sequence[int]) -> Iterator[np.ndarray]:
        for start in range(0, len(positions), 64):
            yield np.array([[_verdict(images[each])] for each in positions[start : start + 64]], np.uint8)

    if cache_dir is None:
        return np.concatenate(list(build(range(len(images)))))[:, 0]
    rows = cached_rows(cache_dir / "image_survey", list(map(picture_checksum, images)), build)
    verdicts = np.array(rows)[:, 0]
    # A newer Pillow may read what an older one could not.
    for row in _unreadable(verdicts):
        verdicts[row] = _verdict(images[row])
    return verdicts


def _unreadable(verdicts: np.ndarray) -> list[int]:
    return np.flatnonzero(verdicts == UNREADABLE).tolist()


def _verdict(picture: Picture) -> int:
    try:
        image = open_user_image(picture, 16)
    except DataError:
        return UNREADABLE
    return VERDICTS.index("blank" if is_blank(image) else image.info["remark"])


def _fault(picture: Picture) -> str:
    try:
        open_user_image(picture, 16)
    except DataError as error:
        return str(error)
    return str(picture)
