"""Opening whatever the user names."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from shiftlab.datamodules import images
from shiftlab.datamodules.raw import Raw
from shiftlab.datamodules.readers import features, folders, tables
from shiftlab.datamodules.reading import Reading
from shiftlab.datamodules.recent import recently
from shiftlab.datamodules.rows import DataError
from shiftlab.datamodules.store import digest, file_checksum


def read_raw(path: Path, expected: Sequence[str], label: str | None, reading: Reading) -> Raw:
    def read() -> Raw:
        if is_table:
            return Raw(path, table=tables.read_table(path, expected, reading))
        return next(features.feature_chunks(path, label, whole=True))

    if not (is_table := _is_table(path)) and _is_images(path):
        return _images(path)
    return recently(("file", path, content_checksum(path), tuple(expected), label, reading), read)


def raw_chunks(path: Path, expected: Sequence[str], reading: Reading) -> Iterator[Raw]:
    """Pieces of a size that does not grow with the file. Images, being only names, come whole."""
    if _is_table(path):
        yield from (Raw(path, table=table) for table in tables.table_chunks(path, expected, reading))
    elif _is_images(path):
        yield _images(path)
    else:
        yield from features.feature_chunks(path, None, whole=False)


def content_checksum(path: Path) -> str:
    """Of a file, or of a table's parts."""
    if not path.is_dir():
        return file_checksum(path)
    return digest(
        {part.relative_to(path).as_posix(): file_checksum(part) for part in tables.table_parts(path)}
    )


def _images(path: Path) -> Raw:
    return folders.read_folder(path) if path.is_dir() else Raw(path.parent, images=[path])


def _is_images(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in images.SUFFIXES


def _is_table(path: Path) -> bool:
    if not path.exists():
        raise DataError(f"{path} does not exist")
    if path.is_dir():
        return bool(tables.table_parts(path))
    if not (tables.table_suffix(path) or _is_images(path) or path.suffix.lower() in features.SUFFIXES):
        suffixes = ", ".join((*tables.SUFFIXES, *features.SUFFIXES))
        raise DataError(f"{path} is of an unknown kind; name a folder of images or one of {suffixes}")
    return bool(tables.table_suffix(path))
