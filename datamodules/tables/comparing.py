"""A source's columns beside the target's, in the form in which giveaways.py judges them."""

from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from shiftlab.datamodules.errors import InputError
from shiftlab.datamodules.tables.categories import categories, positions
from shiftlab.datamodules.tables.dates import TIME, date_order, moments
from shiftlab.datamodules.tables.giveaways import Values, giveaways
from shiftlab.datamodules.tables.numbers import numbers
from shiftlab.datamodules.tables.roles import Roles, require_inputs
from shiftlab.datamodules.tables.table import Table, is_missing, matches


def without_giveaways(
    roles: Roles, source: Table, labels: np.ndarray, target: Table, kept: Collection[str]
) -> Roles:
    """`labels` are the source's, numbered from 0. The `kept` columns are not judged."""
    spared, columns = set(map(source.require, kept)), []
    for name in (*roles.plain, *roles.text):
        if source.require(name) not in spared:
            with suppress(InputError):  # reading the column in earnest will name its fault
                columns.append(_values(name, roles, source, target))
    found = giveaways(columns, labels, is_alone=len(roles.inputs) == 1)
    return require_inputs(roles.without(found), source)


def _values(name: str, roles: Roles, source: Table, target: Table) -> Values:
    own, other = source.require(name), target.column(name)

    def both(kind: Any, read: Callable[[Table, int], np.ndarray]) -> Values:
        try:
            return Values(name, kind, read(source, own), None if other is None else read(target, other))
        except InputError:
            # One word throughout, such as `pending`, stands for a gap.
            if other is None or len(set(categories(target, other)[1]) - {""}) > 1:
                raise
            return Values(name, kind, read(source, own), np.full(len(target), np.nan))

    if name in roles.numeric:
        return both("numbers", numbers)
    if name in roles.date:
        order = date_order(source, own)
        kind = "times of day" if matches(source.sample(own), f"(?i){TIME}").all() else "dates"
        return both(kind, lambda table, column: _seconds(moments(table, column, order, False)))
    if name in roles.categorical:
        known = sorted(set(categories(source, own)[1]) - {""})
        return both("categories", lambda table, column: _codes(table, column, known))
    # Of texts and ticks, it only counts whether there are any.
    return both("categories", lambda table, column: np.where(is_missing(table.cells(column)), np.nan, 0))


def _seconds(found: pd.DatetimeIndex) -> np.ndarray:
    return np.asarray((found - pd.Timestamp(0, tz="UTC")).total_seconds(), float)


def _codes(table: Table, column: int, known: list[str]) -> np.ndarray:
    """Values that are not known are numbered after those that are."""
    spellings, keys = categories(table, column)
    found = positions(keys, known)
    codes = np.where(found >= 0, found, len(known) + pd.factorize(np.array(keys, object))[0])
    return np.where([not key for key in keys], np.nan, codes)[spellings]
