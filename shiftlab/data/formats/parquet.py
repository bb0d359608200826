"""Parquet files, in pieces."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shiftlab.data.formats import records
from shiftlab.data.reading import Reading
from shiftlab.data.rows import piece_rows
from shiftlab.data.table import Table, typed_table

PIECE_BYTES = 100_000_000


def read_parquet(path: Path, reading: Reading) -> Iterator[Table]:
    from pyarrow.parquet import ParquetFile

    with ParquetFile(path) as file:
        schema, start = file.schema_arrow, 1
        class_names = {} if reading.habits.get("class_numbers") else _class_names(schema)
        row_bytes = max(1, path.stat().st_size // max(1, file.metadata.num_rows))
        size = min(piece_rows(records.CHUNK_CELLS, len(schema)), piece_rows(PIECE_BYTES, row_bytes))
        for batch in file.iter_batches(size):
            rows = np.arange(start, start + len(batch))
            start += len(batch)
            columns = [
                pa.chunked_array([_named(cells, class_names.get(name))])
                for name, cells in zip(schema.names, batch.columns, strict=True)
            ]
            yield replace(typed_table(path, schema.names, columns, rows), reading=reading)


def parquet_rows(path: Path) -> int:
    from pyarrow.parquet import read_metadata

    return read_metadata(path).num_rows


def _class_names(schema: pa.Schema) -> dict[str, list[str]]:
    """Hugging Face stores a class as its position in a list of names, which each file orders as it likes."""
    with suppress(KeyError, TypeError, AttributeError):
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
        return {
            name: list(map(str, each["names"]))
            for name, each in features.items()
            if isinstance(each, dict) and each.get("_type") == "ClassLabel"
        }
    return {}


def _named(cells: pa.Array, names: list[str] | None) -> pa.Array:
    """-1 stands for no label."""
    if not names or not pa.types.is_integer(cells.type):
        return cells
    return pa.array(names).take(pc.if_else(pc.less(cells, 0), None, cells))
