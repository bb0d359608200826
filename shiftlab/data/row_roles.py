"""Columns that say how rows hang together: whose they are, how much they count, and when they came."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd

from shiftlab.data.cells.categories import categories, positions
from shiftlab.data.cells.numbers import numbers
from shiftlab.data.errors import InputError, setting
from shiftlab.data.giveaways import NEW_IN_TARGET
from shiftlab.data.guessing import IDENTIFIER
from shiftlab.data.raw import Raw
from shiftlab.data.reading import Reading
from shiftlab.data.schema import GROUP, INPUT, Column, Schema
from shiftlab.data.table import Table

FEWEST_GROUPS, ROWS_A_GROUP, FEWEST_TARGET_ROWS = 5, 1.5, 20
NEARLY_ALL = 0.9
TIME_NAME = r"(?i)(.*[\W_])?(year|yr|month|week|day|date|time|timestamp|period|quarter)([\W_].*)?"
MOVES_ON = "only says that time has moved on"


def with_row_roles(schema: Schema, source: Table, target: Table, told: Reading) -> Schema:
    """Finds the column of groups, and leaves out numbers that only count the time."""
    spared = set(map(source.column, [*told.keep, *dict(told.schema), *told.ignore]))
    judged = [name for name in schema if name and source.column(name) not in spared]
    if schema.with_role(GROUP) is None:
        groups = [name for name in judged if _ties_rows(name, schema[name], source, target)]
        if groups:
            # The largest groups hold the smaller ones, as a hospital does its patients.
            name = min(groups, key=lambda each: _count(source, each))
            schema = _unless_empty(Schema({**schema, name: Column(GROUP)}), schema)
    clocks = [name for name in schema.of_kind("number") if name in judged and _moves_on(name, source, target)]
    return _unless_empty(schema.without(dict.fromkeys(clocks, MOVES_ON)), schema)


def groups_of(raw: Raw, name: str | None) -> np.ndarray | None:
    """A number for each row that is equal within a group, in any file. None if there is no such column."""
    if raw.table is None or name is None or (column := raw.table.column(name)) is None:
        return None
    spellings, keys = categories(raw.table, column)
    hashes = pd.util.hash_array(np.array(keys, object)).view(np.int64)[spellings]
    is_blank = np.array([not key for key in keys])[spellings]
    return np.where(is_blank, raw.table.row_numbers, hashes)


def weights_of(raw: Raw, name: str | None) -> np.ndarray | None:
    """The column's, times the rows that each row of a sample stands for. None if there is neither."""
    if (table := raw.table) is None:
        return None
    if name is None or (column := table.column(name)) is None or np.isnan(numbers(table, column)).all():
        return table.stands_for
    weights = numbers(table, column)
    if len(bad := np.flatnonzero(~(weights >= 0))):
        raise InputError(
            f"{table.place(bad[0], column)}: a row's weight must be a number from 0. "
            f"If this column is an input and holds no weights, name it in {setting('keep')}"
        )
    return weights if table.stands_for is None else weights * table.stands_for


def relative(weights: np.ndarray | None, origin: object) -> np.ndarray | None:
    """With a mean of 1, so that their scale means nothing. None if all rows count alike."""
    if weights is not None and not weights.any():
        raise InputError(f"Every weight of {origin} is zero; at least one must be above zero")
    return None if weights is None or not np.ptp(weights) else weights / weights.mean()


def _unless_empty(changed: Schema, before: Schema) -> Schema:
    return changed if changed.inputs else before


def _ties_rows(name: str, column: Column, source: Table, target: Table) -> bool:
    """Its values repeat in the source, and the target has other ones."""
    is_identifier = column.reason in (IDENTIFIER, NEW_IN_TARGET)
    if not is_identifier and (column.role != INPUT or column.kind not in ("category", "number")):
        return False
    own = source.require(name)
    if column.kind == "number" and not _stands_in_stretches(source, own):
        return False
    spellings, keys = categories(source, own)
    named = np.array([bool(key) for key in keys])[spellings].sum()
    if not FEWEST_GROUPS <= len(known := sorted(set(keys) - {""})) <= named / ROWS_A_GROUP:
        return False
    if is_identifier:
        return True
    if (other := target.column(name)) is None or len(target) < FEWEST_TARGET_ROWS:
        return False
    spellings, keys = categories(target, other)
    is_new = (positions(keys, known) < 0) & np.array([bool(key) for key in keys])
    return bool(is_new[spellings].mean() >= NEARLY_ALL)


def _stands_in_stretches(table: Table, column: int) -> bool:
    """Numbered motors come one after another. A measurement does not, however it has shifted."""
    with suppress(InputError):  # reading the column in earnest will name its fault
        values = numbers(table, column)
        stretches = 1 + np.count_nonzero(np.diff(values))
        return bool((values % 1 == 0).all() and NEARLY_ALL * stretches <= len(pd.unique(values)))
    return False


def _count(table: Table, name: str) -> int:
    return len(set(categories(table, table.require(name))[1]))


def _moves_on(name: str, source: Table, target: Table) -> bool:
    """The target lies wholly after the source, in a column that is named like a time or orders the file."""
    if (other := target.column(name)) is None or len(target) < FEWEST_TARGET_ROWS:
        return False
    with suppress(InputError):
        before, after = numbers(source, source.require(name)), numbers(target, other)
        is_clock = re.fullmatch(TIME_NAME, name) or all(
            (np.diff(each) >= 0).all() for each in (before, after)
        )
        return bool(is_clock and np.mean(after > np.nanmax(before)) >= NEARLY_ALL)
    return False
