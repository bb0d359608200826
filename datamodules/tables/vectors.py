"""A column whose cells are lists of numbers: Parquet's own lists, or their printed form."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shiftlab.datamodules.errors import InputError
from shiftlab.datamodules.tables.table import Table, is_list, matches, remembered

PRINTED = r"\[\s*[-+.\d][-+.\deE]*([\s,;]+[-+.\d][-+.\deE]*)+\s*\]"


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
