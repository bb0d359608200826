"""Cells with fields of their own: Parquet's structs, and JSON objects. Each field becomes a column."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shiftlab.data.table import Table, checked_header, is_text

MOST_FIELDS = 2000


def with_fields(table: Table, expected: Sequence[str]) -> Table:
    """The column `address` gains `address.town`. An expected field that no row here has is empty."""
    added: dict[str, pa.ChunkedArray] = {}
    nested = set()
    for column, name in enumerate(table.header):
        if fields := dict(_fields(name, _as_struct(table.columns[column]))):
            lacking = [each for each in expected if each.startswith(f"{name}.")]
            added |= dict.fromkeys(lacking, pa.chunked_array([pa.nulls(len(table), pa.string())])) | fields
            nested.add(column)
    added = {name: cells for name, cells in added.items() if name not in table.header}
    if not added:
        return table
    typed = {index for index, each in enumerate(added.values(), len(table.header)) if not is_text(each.type)}
    return replace(
        table,
        header=checked_header(table.path, [*table.header, *added]),
        columns=[*table.columns, *added.values()],
        typed=table.typed | typed,
        nested=frozenset(nested),
    )


def _fields(name: str, cells: pa.ChunkedArray) -> Iterator[tuple[str, pa.ChunkedArray]]:
    if not _has_fields(cells.type):
        return
    for field, values in zip(cells.type.names, cells.flatten(), strict=True):
        own = f"{name}.{field}"
        yield from _fields(own, values) if _has_fields(values.type) else [(own, values)]


def _has_fields(kind: pa.DataType) -> bool:
    """Hugging Face stores an image as a struct of its path and its bytes."""
    return pa.types.is_struct(kind) and set(kind.names) - {"path", "bytes"} != set()


def _as_struct(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """The cells as they are, unless they are a map's or all JSON objects."""
    if pa.types.is_map(cells.type):
        objects = [dict(each or ()) for each in cells.to_pylist()]
    elif is_text(cells.type) and pc.any(pc.starts_with(cells[:100], '{"')).as_py():
        try:
            objects = [json.loads(each or "{}") for each in cells.to_pylist()]
        except (ValueError, RecursionError):
            return cells
    else:
        return cells
    if not all(isinstance(each, dict) for each in objects) or len(set().union(*objects)) > MOST_FIELDS:
        return cells
    flat = pd.json_normalize(objects)
    if not len(flat.columns):
        return cells
    return pa.chunked_array(
        [pa.StructArray.from_arrays([_typed(flat[name]) for name in flat], list(map(str, flat)))]
    )


def _typed(values: Any) -> pa.Array:
    if values.dtype.kind == "O":
        return pa.array(values.map(str, na_action="ignore").astype(object), pa.string(), from_pandas=True)
    return pa.array(values.to_numpy(), from_pandas=True)
