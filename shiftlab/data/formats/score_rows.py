"""Which row of a score file belongs to which row of the target."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from shiftlab.data.errors import InputError, setting
from shiftlab.data.formats.spreadsheet_text import as_written
from shiftlab.data.labels import class_key
from shiftlab.data.raw import Frame, Origin
from shiftlab.data.rows import Rows
from shiftlab.data.table import Table, folded

SAVED_INDEX = ("", "index", "unnamed: 0")
"""The headings under which pandas writes a frame's index."""


@dataclass(frozen=True)
class ScoredData:
    """What is known of the data that a score file is about."""

    id: str | None = None
    label: str | None = None
    positive: str | None = None
    """The class that a single column of scores stands for, unless its heading names one."""
    tables: Callable[[], Iterable[Table]] = tuple
    """Its rows, in pieces."""
    index: pd.Index | None = None
    """If it is a data frame."""


def row_order(
    origin: Origin, table: Table, free: Sequence[int], target: Rows, data: ScoredData
) -> np.ndarray:
    """The score table's row for each of the target's. Its `free` columns, of no scores, may name rows."""
    if (order := _by_shared_column(table, free, data)) is not None:
        return order
    if len(table) != len(target):
        raise InputError(f"{origin} has {len(table):,} rows of scores, but the target has {len(target):,}")
    if (column := table.column("row")) is not None:
        return _by_row_names(table, column, target)
    if isinstance(origin, Frame):
        return _by_index(origin, data.index)
    if folded(table.header[0]) in SAVED_INDEX and _is_shuffled_range(pd.Index(table.text(0))):
        raise _order_unknown(origin, "its first column shows that its rows were sorted")
    return np.arange(len(table))


def _by_shared_column(table: Table, free: Sequence[int], data: ScoredData) -> np.ndarray | None:
    """By the id, or else by another column that both have, and whose values all differ."""
    first = next(iter(data.tables()), None)
    if first is None:
        return None
    names = [table.header[column] for column in free if first.column(table.header[column]) is not None]
    names = [name for name in names if folded(name) not in ("prediction", folded(data.label or ""))]
    for name in sorted(names, key=lambda name: folded(name) != folded(data.id or "")):
        is_id = folded(name) in (folded(data.id or "id"), "id")
        own = _keys(table.text(table.require(name)))
        wanted = _keys(pd.concat(each.text(each.require(name)) for each in data.tables()))
        if own.equals(wanted):
            if own.is_unique or is_id:
                return np.arange(len(own))
        elif own.is_unique and wanted.isin(own).all() and (is_id or folded(name) not in SAVED_INDEX):
            return own.get_indexer(wanted)
        elif is_id and table.column("row") is None:
            fault = (
                "has some values twice"
                if wanted.isin(own).all()
                else f"lacks '{wanted[~wanted.isin(own)][0]}'"
            )
            raise _order_unknown(table.path, f"its column '{name}' {fault}")
    return None


def _by_row_names(table: Table, column: int, target: Rows) -> np.ndarray:
    positions = {name: index for index, name in enumerate(_keys(table.text(column)))}
    counted = [str(number) for number in range(1, len(target) + 1)]
    names = counted if target.names is None else [class_key(str(name)) for name in target.names]
    if positions.keys() == set(counted) and all(map(str.isdigit, names)) and names == sorted(names, key=int):
        names = counted  # a program that skips empty rows does not count them
    if absent := [name for name in names if name not in positions]:
        raise InputError(
            f"The column 'row' of {table.path} lacks {len(absent)} of the target's rows, first {absent[0]}"
        )
    return np.array([positions[name] for name in names])


def _by_index(scores: Frame, wanted: pd.Index | None) -> np.ndarray:
    own, in_order = scores.data.index, np.arange(len(scores))
    if wanted is None:
        if _is_shuffled_range(own):
            raise _order_unknown(scores, "its index shows that its rows were sorted")
        return in_order
    if own.equals(wanted):
        return in_order
    if own.equals(pd.RangeIndex(len(own))):
        # The frame was made from an array, in the target's order of now or of before it was sorted.
        if _is_shuffled_range(wanted):
            raise _order_unknown(scores, "its index counts from 0, while the target's was sorted or shuffled")
        return in_order
    if own.is_unique and wanted.isin(own).all():
        return own.get_indexer(wanted)
    if wanted.equals(pd.RangeIndex(len(wanted))) and own.is_monotonic_increasing:
        return in_order
    raise _order_unknown(scores, "its index is not the target's")


def _keys(cells: pd.Series) -> pd.Index:
    return pd.Index([class_key(as_written(cell)) for cell in cells], object)


def _is_shuffled_range(index: pd.Index) -> bool:
    given, counted = list(map(str, index)), list(map(str, range(len(index))))
    return given != counted and set(given) == set(counted)


def _order_unknown(origin: object, reason: str) -> InputError:
    return InputError(
        f"The order of the rows in {origin} is in doubt, since {reason}. Give the scores and the target the "
        f"same column of distinct ids ({setting('id')}), or, as data frames, the same index"
    )
