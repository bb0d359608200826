"""Folders of images. An image's class is the first folder on its path that is no wrapper and no split."""

import os
import re
from collections import defaultdict
from itertools import groupby
from pathlib import Path

import numpy as np

from shiftlab.datamodules.images import SUFFIXES
from shiftlab.datamodules.raw import Raw
from shiftlab.datamodules.rows import DataError
from shiftlab.datamodules.tables.table import listed

LITTER = ("__macosx", "thumbs.db", "desktop.ini", "@eadir")
NO_CLASS = ("unlabeled", "unlabelled")
SPLIT = (
    r"(?i)(train(ing)?|test(ing)?|val(id|idation)?|dev|eval|holdout)([ _-]?(set|data|images|\d+))?"
    r"|(fold|split)[ _-]?\d+"
)


def read_folder(path: Path) -> Raw:
    files = _walk(path)
    images = [file for file in files if file.suffix.lower() in SUFFIXES]
    if not images:
        raise DataError(f"{path} holds no images ({', '.join(SUFFIXES)})")
    parts = [image.relative_to(path).parts for image in images]
    depths = _class_depths(parts, 0)
    labels = [
        each[depth] if len(each) > depth + 1 and each[depth].lower() not in NO_CLASS else ""
        for each, depth in zip(parts, depths, strict=True)
    ]
    notes = []
    if others := [file for file in files if file.suffix.lower() not in SUFFIXES]:
        notes.append(
            f"{len(others)} files, such as {others[0]}, are no readable kind of image, and are left out."
        )
    root, used = path.joinpath(*parts[0][: depths[0]]), {name for each in parts for name in each}
    if empty := sorted(
        each.name for each in root.iterdir() if each.is_dir() and _wanted(each.name) and each.name not in used
    ):
        notes.append(f"The folders {', '.join(empty)} of {root} hold no images, and are left out.")
    inner = defaultdict[str, set[str]](set)
    for each, depth in zip(parts, depths, strict=True):
        inner[each[depth]].update(each[depth + 1 : -1][:1])
    shared = set.intersection(*inner.values()) if len(inner) > 1 else set()
    if len(shared) > 1 and not _are_splits(shared):
        notes.append(
            f"In {path}, the classes are taken to be {listed(sorted(inner), 4)}. "
            f"If they are the inner folders ({listed(sorted(shared), 4)}), move those to the top."
        )
    return Raw(path, images=images, labels=np.array(labels, dtype=object), notes=notes)


def _class_depths(parts: list[tuple[str, ...]], depth: int) -> list[int]:
    """For each of the sorted paths. `images` in dslr/images/<class>/ is no class, nor are train and test."""
    names = {each[depth] for each in parts if len(each) > depth + 1}
    deeper = any(len(each) > depth + 2 for each in parts)
    is_wrapper = len({each[depth] for each in parts}) == 1 and deeper
    if not is_wrapper and not (len(names) > 1 - deeper and _are_splits(names - set(NO_CLASS))):
        return [depth] * len(parts)
    groups = (list(group) for _, group in groupby(parts, lambda each: each[depth]))
    return [
        found
        for group in groups
        for found in (_class_depths(group, depth + 1) if len(group[0]) > depth + 1 else [depth])
    ]


def _are_splits(names: set[str]) -> bool:
    return bool(names) and all(re.fullmatch(SPLIT, name) for name in names)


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
