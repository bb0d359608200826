"""The period that each row of a table belongs to."""

import re

import numpy as np
import pandas as pd

from shiftlab.data.cells.dates import holds_counted_dates, holds_dates, moments
from shiftlab.data.errors import require_choice, setting
from shiftlab.data.labels import class_key
from shiftlab.data.table import Table, is_missing, natural_key

LENGTHS = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m", "quarter": "%Y-Q{}", "year": "%Y"}
MOST_PERIODS = 400
NO_PERIOD = "no period"


def periods_of(table: Table, name: str, every: str, date_order: str | None) -> tuple[np.ndarray, list[str]]:
    """Each row's position among some names. Dates are grouped, and any other value is a period by itself."""
    require_choice(setting("every"), every, LENGTHS)
    column = table.require(name)
    if len(table.sample(column)) and (holds_dates(table, column) or holds_counted_dates(table, column)):
        codes, days = pd.factorize(moments(table, column, date_order).normalize(), use_na_sentinel=False)
        names = [
            NO_PERIOD if pd.isna(day) else day.strftime(LENGTHS[every]).format(day.quarter) for day in days
        ]
    else:
        cells = table.text(column).mask(np.asarray(is_missing(table.cells(column))), NO_PERIOD)
        codes, values = pd.factorize(cells)
        names = list(map(class_key, values))
    merged, distinct = pd.factorize(np.array(names, object))
    return merged[codes], list(distinct)


def in_order(names: list[str]) -> list[str]:
    """Numbers and dates are sorted. Words, such as the names of months, keep the order in which they came."""
    named = [name for name in names if name != NO_PERIOD]
    if len({re.sub(r"\d+", "0", name) for name in named}) == 1:
        named.sort(key=natural_key)
    return [NO_PERIOD, *named] if NO_PERIOD in names else named
