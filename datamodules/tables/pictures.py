"""A table's column of images: paths from the table's own folder, or the files' bytes as in Parquet."""

from pathlib import Path

import pyarrow as pa

from shiftlab.datamodules.errors import InputError
from shiftlab.datamodules.images.decoding import SUFFIXES, Picture, StoredImage
from shiftlab.datamodules.tables.table import Table, listed, matches, remembered


def holds_images(table: Table, column: int) -> bool:
    kind = table.columns[column].type
    if pa.types.is_struct(kind):
        return "bytes" in kind.names and column not in table.nested
    if kind in (pa.binary(), pa.large_binary()):
        return True
    cells = table.sample(column)
    return (
        bool(len(cells))
        and matches(cells, rf"(?is).*({'|'.join(SUFFIXES).replace('.', '[.]')})").mean() > 0.5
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
    if path.suffix.lower() in SUFFIXES:
        return path
    endings = (Path(f"{path}{each}") for suffix in SUFFIXES for each in (suffix, suffix.upper()))
    return next((each for each in endings if each.is_file()), path)
