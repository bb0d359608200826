"""Cells that hold more than one value: the words of a text, a list of numbers, or an image."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from shiftlab.data.errors import InputError
from shiftlab.data.table import Table, is_list, listed, matches, remembered

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
# Unlike the standard library's, this \w takes in the vowel signs of Indian scripts.
WORD = regex.compile(rf"(?V1)[[{UNSPACED}]&&\w]\p{{M}}*|[\w--[{UNSPACED}]]+")
UNSPACED_LETTER = regex.compile(f"[{UNSPACED}]")
PRINTED = r"\[\s*[-+.\d][-+.\deE]*([\s,;]+[-+.\d][-+.\deE]*)+\s*\]"


IMAGE_SUFFIXES = (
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


@dataclass(frozen=True)
class StoredImage:
    """An image file's content, inside a table."""

    place: str
    content: bytes

    def __str__(self) -> str:
        return self.place


Picture: TypeAlias = Path | StoredImage


def words(text: str) -> list[str]:
    """In a script without spaces each character counts, and pairs of them then stand for most words."""
    return WORD.findall(text)


def word_count(text: str) -> float:
    return len(text.split()) + len(UNSPACED_LETTER.findall(text)) / 2


def holds_vectors(table: Table, column: int) -> bool:
    kind = table.columns[column].type
    if is_list(kind):
        return pa.types.is_floating(kind.value_type) or pa.types.is_integer(kind.value_type)
    cells = table.sample(column)[:50]
    return bool(len(cells)) and matches(cells, PRINTED).mean() > 0.5


@remembered
def vectors(table: Table, column: int) -> np.ndarray:
    """float32 (rows, width)."""

    def require(sound: np.ndarray, fault: str) -> None:
        if not sound.all():
            raise InputError(f"{table.place(int(np.argmin(sound)), column)}: {fault}; mend or remove the row")

    lists = table.columns[column]
    if not is_list(lists.type):
        cells = table.cells(column)
        require(matches(cells, PRINTED), "this is no whole list of numbers")
        lists = pc.split_pattern_regex(pc.utf8_trim(cells, "[] \n\r\t"), r"[\s,;]+")
    lengths = np.asarray(pc.list_value_length(lists).fill_null(0))
    width = int(np.bincount(lengths).argmax())
    require((lengths == width) & (lengths > 0), f"this list does not have {width} numbers, as most do")
    try:
        rows = np.asarray(pc.list_flatten(lists).cast(pa.float32(), safe=False)).reshape(len(table), width)
    except pa.ArrowInvalid as error:
        raise InputError(f"{table.path}, column '{table.header[column]}': {error}") from error
    require(np.isfinite(rows).all(1), "this list holds a value that is missing or infinite")
    return rows


def holds_images(table: Table, column: int) -> bool:
    kind = table.columns[column].type
    if pa.types.is_struct(kind):
        return "bytes" in kind.names and column not in table.nested
    if kind in (pa.binary(), pa.large_binary()):
        return True
    cells = table.sample(column)
    return (
        bool(len(cells))
        and matches(cells, rf"(?is).*({'|'.join(IMAGE_SUFFIXES).replace('.', '[.]')})").mean() > 0.5
    )


def names_images(table: Table, column: int) -> bool:
    """Whether its cells are files' names without their endings."""
    names = table.sample(column)[:3].to_pylist()
    return bool(names) and all(len(name) < 200 and _completed(table, name).is_file() for name in names)


def image_column(table: Table, name: str | None) -> int:
    if name is not None and (column := table.column(name)) is not None:
        return column
    columns = [column for column in range(len(table.header)) if holds_images(table, column)]
    if len(columns) != 1:
        needed = "one" if name is None else f"one named '{name}'"
        names = listed([table.header[column] for column in columns] or table.header)
        raise InputError(
            f"{table.path} has {len(columns)} columns of images, and needs {needed}; it has {names}"
        )
    return columns[0]


@remembered
def pictures(table: Table, column: int) -> list[Picture]:
    found: list[Picture] = []
    for row, (cell, name) in enumerate(
        zip(table.columns[column].to_pylist(), table.text(column), strict=True)
    ):
        content = cell["bytes"] if isinstance(cell, dict) else cell
        if isinstance(content, bytes) or not name:
            found.append(
                StoredImage(table.place(row, column), content if isinstance(content, bytes) else b"")
            )
        else:
            found.append(_completed(table, name))
    return found


def _completed(table: Table, name: str) -> Path:
    path = table.path.parent / name.replace("\\", "/")
    if path.suffix.lower() in IMAGE_SUFFIXES:
        return path
    endings = (Path(f"{path}{each}") for suffix in IMAGE_SUFFIXES for each in (suffix, suffix.upper()))
    return next((each for each in endings if each.is_file()), path)
