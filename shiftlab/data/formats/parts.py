"""One table as a folder of parts, as Spark, Dask and Hugging Face write it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from shiftlab.data.errors import InputError
from shiftlab.data.table import Table, folded, listed, natural_key

NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def read_parts(folder: Path, parts: list[Path], read: Callable[[Path], Iterator[Table]]) -> Iterator[Table]:
    """Rows are numbered through all the parts, in the order of their names."""
    if len({_family(part) for part in parts}) > 1:
        names = listed([part.relative_to(folder).as_posix() for part in parts], 4)
        raise InputError(
            f"{folder} holds tables that are not named like the parts of one ({names}); name one file"
        )
    header: list[str] = []
    count = 0
    for part in sorted(parts, key=lambda each: natural_key(each.as_posix())):
        for piece in read(part):
            piece = _with_partitions(piece, part.relative_to(folder))
            header = header or piece.header
            if sorted(map(folded, piece.header)) != sorted(map(folded, header)):
                raise InputError(
                    f"{part} has other columns ({listed(piece.header)}) than the parts before it"
                )
            order = list(range(len(header))) if piece.header == header else list(map(piece.require, header))
            rows = np.arange(count, count + len(piece)) + 1
            count += len(piece)
            yield replace(
                piece,
                path=folder,
                header=header,
                columns=[piece.columns[column] for column in order],
                typed=frozenset(index for index, column in enumerate(order) if column in piece.typed),
                lines=rows,
                row_numbers=rows,
                unit="row",
            )


def _family(part: Path) -> str:
    """Its name without the numbers and random letters that tell parts apart."""
    return re.sub(r"[0-9a-f-]{16,}|\d+", "", "part" if part.name.startswith("part") else part.name)


def _with_partitions(table: Table, part: Path) -> Table:
    """A folder named `year=2024` stands for a column."""
    pairs = (map(unquote, folder.split("=", 1)) for folder in part.parts[:-1] if "=" in folder)
    added = {
        name: "" if value == NO_PARTITION else value for name, value in pairs if name not in table.header
    }
    columns = [pa.chunked_array([pa.repeat(value, len(table))]) for value in added.values()]
    return replace(table, header=[*table.header, *added], columns=[*table.columns, *columns])
