"""Folders of images. An image's class is the first folder on its path that is no wrapper and no split."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, islice, product
from pathlib import Path

import numpy as np

from shiftlab.data.cells.rich import IMAGE_SUFFIXES
from shiftlab.data.errors import InputError, setting
from shiftlab.data.guessing import LABEL_NAMES
from shiftlab.data.raw import Raw
from shiftlab.data.table import listed

LITTER = ("__macosx", "thumbs.db", "desktop.ini", "@eadir")
LABEL_HEADINGS = (*LABEL_NAMES, "category")
NO_CLASS = ("unlabeled", "unlabelled")
UNREADABLE_SUFFIXES = (".heic", ".heif", ".jxl", ".dcm", ".dng", ".cr2", ".nef", ".arw")
"""Photos all the same, so they are not passed over as other files are."""
PHOTOS = r"(?i)(.*[ _-])?(jpeg)?(images?|imgs?|photos?|pictures?|frames|rgb|originals?)([ _-].*)?"
MARKS = (
    r"(?i)(.*[ _-])?(masks?|annotations?|anns?|labels?|seg(mentation.*)?|gt|ground[ _-]?truths?|trimaps|depth"
    r"|thumb(nail)?s)([ _-].*)?"
)
SPLIT = (
    r"(?i)(train(ing)?|test(ing)?|val(id|idation)?|dev|eval|holdout)([ _-]?(set|data|images|\d+))?"
    r"|(fold|split)[ _-]?\d+"
)


def read_folder(path: Path) -> Raw:
    files = sorted(files_in(path))
    if not any(file.suffix.lower() in IMAGE_SUFFIXES for file in files):
        raise InputError(f"{path} holds no images ({', '.join(IMAGE_SUFFIXES)}), nor the parts of a table")
    images = [file for file in files if file.suffix.lower() in (*IMAGE_SUFFIXES, *UNREADABLE_SUFFIXES)]
    _refuse_annotations(images)
    parts = [image.relative_to(path).parts for image in images]
    depths = _class_depths(parts, 0)
    labels = [
        each[depth] if len(each) > depth + 1 and each[depth].lower() not in NO_CLASS else ""
        for each, depth in zip(parts, depths, strict=True)
    ]
    notes = []
    if others := sorted(set(files) - set(images)):
        notes.append(f"{len(others)} files, such as {others[0]}, are no images, and are left out.")
    root, used = path.joinpath(*parts[0][: depths[0]]), {name for each in parts for name in each}
    if empty := sorted(
        each.name for each in root.iterdir() if each.is_dir() and _wanted(each.name) and each.name not in used
    ):
        notes.append(f"The folders {', '.join(empty)} of {root} hold no images, and are left out.")
    inner = defaultdict[str, set[str]](set)
    for each, depth in zip(parts, depths, strict=True):
        inner[each[depth]].update(each[depth + 1 : -1][:1])
    shared = set.intersection(*inner.values()) if len(inner) > 1 else set()
    classes, doubt = listed(sorted(set(labels) - {""}), 4) or "none", None
    if len(shared) > 1 and not _are_splits(shared):
        doubt = (
            f"In {path}, are the classes the outer folders ({classes}) or the inner ones "
            f"({listed(sorted(shared), 4)})? Move the inner ones to the top, "
            f"or set {setting('exact_labels')} for the outer ones"
        )
    elif listing := next((each for each in others if _lists_other_classes(each, path, images, labels)), None):
        doubt = (
            f"Are the classes in {listing}, or are they the folders ({classes})? "
            f"Name that table in place of the folder, or set {setting('exact_labels')} for the folders"
        )
    return Raw(path, images=images, labels=np.array(labels, dtype=object), notes=notes, doubt=doubt)


def _refuse_annotations(images: list[Path]) -> None:
    """Masks beside their photos are neither a class nor more photos."""
    inner = {image.parent for image in images}
    folders = sorted(inner | {folder for each in inner for folder in each.parents[:2]})
    pairs = product(
        *([each for each in folders if re.fullmatch(name, each.name)] for name in (PHOTOS, MARKS))
    )
    for photos, marks in pairs:
        if photos.parent == marks.parent and photos != marks:
            raise InputError(
                f"{photos.parent} has the folders {photos.name} and {marks.name}, which look like "
                "photos and their annotations, not like classes. Which are to be classified? "
                f"Move {marks.name} away, "
                "or name a table with each image's path and its class. If they are classes, rename them"
            )


def _lists_other_classes(file: Path, root: Path, images: list[Path], labels: list[str]) -> bool:
    """Whether a table beside the folders gives their images classes that are not the folders' names."""
    if file.parent != root or file.suffix.lower() not in (".csv", ".tsv", ".txt"):
        return False
    with file.open(encoding="utf-8-sig", errors="replace") as text:
        rows = [re.split(r"[,;\t]| (?=\S+$)", line.strip().replace('"', "")) for line in islice(text, 200)]
    folders = {image.name: label for image, label in zip(images, labels, strict=True)}
    folders |= {
        image.relative_to(root).as_posix(): label for image, label in zip(images, labels, strict=True)
    }
    named = ((cell.replace("\\", "/").removeprefix("./"), cells[-1]) for cells in rows for cell in cells[:-1])
    pairs = {(folders[name], label) for name, label in named if name in folders}
    is_named = bool(rows) and rows[0][-1].lower() in LABEL_HEADINGS
    # It agrees with the folders if each of them has one class in it.
    return (is_named or "label" in file.stem.lower()) and len(pairs) > len({folder for folder, _ in pairs})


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


def files_in(path: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise error

    for folder, folders, names in os.walk(path, onerror=refuse, followlinks=True):
        above = {each.resolve() for each in (Path(folder), *Path(folder).parents)}
        folders[:] = [name for name in folders if _wanted(name) and Path(folder, name).resolve() not in above]
        yield from (Path(folder, name) for name in names if _wanted(name))


def _wanted(name: str) -> bool:
    return not name.startswith(".") and name.lower() not in LITTER
