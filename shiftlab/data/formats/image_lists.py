"""The images that a folder or a table holds, without those that cannot be read."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from shiftlab.data.cells.rich import Picture, image_column, pictures
from shiftlab.data.errors import InputError, setting
from shiftlab.data.images.decoding import REMARKS
from shiftlab.data.images.survey import UNREADABLE, VERDICTS, fault_of, unreadable_rows, verdicts_on
from shiftlab.data.raw import Raw
from shiftlab.data.table import listed

LISTED_FILES = 100


def pictures_of(raw: Raw, column: str | None) -> Sequence[Picture]:
    if raw.images is not None:
        return raw.images
    if raw.table is None:
        raise InputError(f"{raw.path} is {raw.form}, but images are needed: a folder, or a table of paths")
    return pictures(raw.table, image_column(raw.table, column))


def surveyed(raws: Sequence[Raw], column: str | None, skip: bool, cache_dir: Path | None) -> list[Raw]:
    """With notes on images that are read in a special way, and, if `skip`, without the unreadable ones."""
    found = [(raw, each, verdicts_on(each, cache_dir)) for raw in raws for each in [pictures_of(raw, column)]]
    bad = [each[row] for _, each, verdicts in found for row in unreadable_rows(verdicts)]
    if bad and (not skip or any((verdicts == UNREADABLE).all() for _, _, verdicts in found)):
        lines = [f"  {fault_of(picture)}" for picture in bad[:LISTED_FILES]]
        if len(bad) > LISTED_FILES:
            lines.append(f"  and {len(bad) - LISTED_FILES:,} more")
        advice = "replace or remove them"
        if not skip:
            advice += f", or set {setting('skip_unreadable')} to leave them out"
        raise InputError("\n".join([f"{len(bad):,} of the images cannot be read; {advice}:", *lines]))
    return [_noted(*each) for each in found]


def _noted(raw: Raw, images: Sequence[Picture], verdicts: np.ndarray) -> Raw:
    notes = list(raw.notes)
    for remark, meaning in REMARKS.items():
        rows = np.flatnonzero(verdicts == VERDICTS.index(remark))
        if len(rows) > (len(images) / 10 if remark == "blank" else 0):
            notes.append(f"{len(rows):,} of {len(images):,} images, such as {images[rows[0]]}, {meaning}.")
    if len(bad := unreadable_rows(verdicts)):
        notes.append(
            f"Unreadable images are left out: {listed([str(images[row]) for row in bad], LISTED_FILES)}."
        )
        raw = raw.take(np.flatnonzero(verdicts != UNREADABLE))
    return replace(raw, notes=notes)
