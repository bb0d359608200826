"""Opening whatever the user names."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from shiftlab.datamodules.raw import Raw
from shiftlab.datamodules.readers import features, folders, tables
from shiftlab.datamodules.rows import DataError
from shiftlab.datamodules.store import file_checksum
from shiftlab.datamodules.tables.table import Table

CHUNK_IMAGES = 256


def read_raw(path: Path, expected: Sequence[str], label: str | None, decimal: str) -> Raw:
    if _is_table(path):
        return Raw(path, table=_table(path, file_checksum(path), tuple(expected), decimal))
    return _images(path) if _is_images(path) else next(features.feature_chunks(path, label, whole=True))


@lru_cache(maxsize=4)
def _table(path: Path, checksum: str, expected: tuple[str, ...], decimal: str) -> Table:
    """Planning a run and training it both open its tables, which are parsed only once."""
    return tables.read_table(path, expected, decimal)


def forget_tables() -> None:
    _table.cache_clear()


def raw_chunks(path: Path, expected: Sequence[str], decimal: str) -> Iterator[Raw]:
    """Pieces of a size that does not grow with the file."""
    if _is_table(path):
        start = 1
        for table in tables.table_chunks(path, expected, decimal):
            yield Raw(path, table=table, first_row=start)
            start += len(table)
    elif _is_images(path):
        whole = _images(path)
        for start in range(0, len(whole), CHUNK_IMAGES):
            images = (whole.images or [])[start : start + CHUNK_IMAGES]
            yield replace(whole, images=images, labels=None, notes=[] if start else whole.notes)
    else:
        yield from features.feature_chunks(path, None, whole=False)


def images_checksum(images: Sequence[Path]) -> str:
    return hashlib.sha256("".join(map(file_checksum, images)).encode()).hexdigest()


def _images(path: Path) -> Raw:
    return folders.read_folder(path) if path.is_dir() else Raw(path.parent, images=[path])


def _is_images(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in folders.SUFFIXES


def _is_table(path: Path) -> bool:
    if not path.exists():
        raise DataError(f"{path} does not exist")
    suffixes = (*tables.SUFFIXES, *features.SUFFIXES)
    if not _is_images(path) and path.suffix.lower() not in suffixes:
        raise DataError(
            f"{path} is of an unknown kind; name a folder of images or one of {', '.join(suffixes)}"
        )
    return not path.is_dir() and path.suffix.lower() in tables.SUFFIXES
