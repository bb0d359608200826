"""Folders of images. The first sub-folder on an image's path is its class."""

import os
from pathlib import Path

import numpy as np

from shiftlab.datamodules.raw import Raw
from shiftlab.datamodules.rows import DataError

SUFFIXES = (
    ".jpg",
    ".jpeg",
    ".jfif",
    ".png",
    ".bmp",
    ".gif",
    ".tif",
    ".tiff",
    ".webp",
    ".avif",
    ".ppm",
    ".pgm",
)
LITTER = ("__macosx", "thumbs.db", "desktop.ini", "@eadir")
NO_CLASS = ("unlabeled", "unlabelled")


def read_folder(path: Path) -> Raw:
    files = _walk(path)
    images = [file for file in files if file.suffix.lower() in SUFFIXES]
    if not images:
        raise DataError(f"{path} holds no images ({', '.join(SUFFIXES)})")
    parts = [image.relative_to(path).parts for image in images]
    # A lone wrapper, as in dslr/images/<class>/, is no class.
    depth = 0
    while len({each[depth] for each in parts}) == 1 and any(len(each) > depth + 2 for each in parts):
        depth += 1
    labels = [
        each[depth] if len(each) > depth + 1 and each[depth].lower() not in NO_CLASS else "" for each in parts
    ]
    notes = []
    if others := [file for file in files if file.suffix.lower() not in SUFFIXES]:
        notes.append(
            f"Left out, as they are no readable kind of image: {len(others)} files, such as {others[0]}"
        )
    root, used = path.joinpath(*parts[0][:depth]), {each[depth] for each in parts}
    if empty := sorted(
        each.name for each in root.iterdir() if each.is_dir() and _wanted(each.name) and each.name not in used
    ):
        notes.append(f"Left out, as they hold no images: the folders {', '.join(empty)} of {root}")
    return Raw(path, images=images, labels=np.array(labels, dtype=object), notes=notes)


def _walk(path: Path) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise error

    found = []
    for folder, folders, names in os.walk(path, onerror=refuse, followlinks=True):
        above = {each.resolve() for each in (Path(folder), *Path(folder).parents)}
        folders[:] = [name for name in folders if _wanted(name) and Path(folder, name).resolve() not in above]
        found += [Path(folder, name) for name in names if _wanted(name)]
    return sorted(found)


def _wanted(name: str) -> bool:
    return not name.startswith(".") and name.lower() not in LITTER
