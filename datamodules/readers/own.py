"""Opening whatever the user names."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from shiftlab.datamodules import images
from shiftlab.datamodules.raw import Raw
from shiftlab.datamodules.readers import features, folders, tables
from shiftlab.datamodules.reading import Reading
from shiftlab.datamodules.recent import recently
from shiftlab.datamodules.rows import DataError
from shiftlab.datamodules.store import file_checksum


def read_raw(path: Path, expected: Sequence[str], label: str | None, reading: Reading) -> Raw:
    def read() -> Raw:
        if _is_table(path):
            return Raw(path, table=tables.read_table(path, expected, reading))
        return next(features.feature_chunks(path, label, whole=True))

    if not _is_table(path) and _is_images(path):
        return _images(path)
    return recently(("file", path, file_checksum(path), tuple(expected), label, reading), read)


def raw_chunks(path: Path, expected: Sequence[str], reading: Reading) -> Iterator[Raw]:
    """Pieces of a size that does not grow with the file. A folder, being only names, comes whole."""
    if _is_table(path):
        yield from (Raw(path, table=table) for table in tables.table_chunks(path, expected, reading))
    elif _is_images(path):
        yield _images(path)
    else:
        yield from features.feature_chunks(path, None, whole=False)


def _images(path: Path) -> Raw:
    return folders.read_folder(path) if path.is_dir() else Raw(path.parent, images=[path])


def _is_images(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in images.SUFFIXES


def _is_table(path: Path) -> bool:
    if not path.exists():
        raise DataError(f"{path} does not exist")
    suffixes = (*tables.SUFFIXES, *features.SUFFIXES)
    if not _is_images(path) and path.suffix.lower() not in suffixes:
        raise DataError(
            f"{path} is of an unknown kind; name a folder of images or one of {', '.join(suffixes)}"
        )
    return not path.is_dir() and path.suffix.lower() in tables.SUFFIXES
