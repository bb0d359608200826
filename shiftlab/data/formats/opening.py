"""Opening whatever the user names."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from shiftlab.data.cache import digest, file_checksum
from shiftlab.data.cells.rich import IMAGE_SUFFIXES
from shiftlab.data.errors import InputError
from shiftlab.data.formats import features, folders, tables
from shiftlab.data.formats.sampling import WHOLE, Sampling
from shiftlab.data.raw import Frame, Origin, Raw
from shiftlab.data.reading import Reading


def read_raw(origin: Origin, expected: Sequence[str], reading: Reading, sampling: Sampling = WHOLE) -> Raw:
    """Only a table is sampled."""
    if isinstance(origin, Raw):
        if origin.table is None:
            return origin
        return Raw(origin.path, tables.read_table(origin, expected, reading, sampling))
    if _is_table(origin):
        return Raw(origin, tables.read_table(origin, expected, reading, sampling))
    if _is_images(origin):
        return _images(origin)
    return next(features.feature_chunks(origin, reading.label, whole=True))


def raw_chunks(path: Origin, expected: Sequence[str], reading: Reading) -> Iterator[Raw]:
    """Pieces of a size that does not grow with the file. Images, being only names, come whole."""
    if isinstance(path, Raw):
        yield from [read_raw(path, expected, reading)] if len(path) else []
    elif _is_table(path):
        yield from (Raw(path, table=table) for table in tables.table_chunks(path, expected, reading))
    elif _is_images(path):
        yield _images(path)
    else:
        yield from features.feature_chunks(path, None, whole=False)


def content_checksum(path: Origin) -> str:
    """Of a frame, a file, or a table's parts."""
    if isinstance(path, Frame):
        return path.checksum
    assert isinstance(path, Path)
    if not path.is_dir():
        return file_checksum(path)
    return digest(
        {part.relative_to(path).as_posix(): file_checksum(part) for part in tables.table_parts(path)}
    )


def _images(path: Path) -> Raw:
    return folders.read_folder(path) if path.is_dir() else Raw(path.parent, images=[path])


def _is_images(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in IMAGE_SUFFIXES


def _is_table(path: Path) -> bool:
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if path.is_dir():
        return bool(tables.table_parts(path))
    if not (tables.table_suffix(path) or _is_images(path) or path.suffix.lower() in features.SUFFIXES):
        suffixes = ", ".join((*tables.SUFFIXES, *features.SUFFIXES))
        raise InputError(
            f"{path} is of an unknown kind; name a folder of images or one of {suffixes}. "
            "Only a table of text is read without unpacking it"
        )
    return bool(tables.table_suffix(path))
