"""Lengths of time, such as `31:05`, `1h 30m` or a timedelta, as seconds."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shiftlab.datamodules.tables.table import Table, matches, remembered

AMOUNT = r"\d+(?:[.,]\d+)?"
STOPWATCH = (
    r"(?P<sign>-)?(?:(?P<days>\d+) ?(?:days?|d),? \+?)?(?:(?P<hours>\d+):)?"
    r"(?P<minutes>\d+):(?P<seconds>[0-5]\d(?:[.,]\d+)?)"
)
SPELT = (
    rf"(?i)(?P<sign>-)?P?(?:(?P<days>{AMOUNT}) ?d(?:ays?)?,? ?)?T?"
    rf"(?:(?P<hours>{AMOUNT}) ?h(?:(?:ou)?rs?)?,? ?)?"
    rf"(?:(?P<minutes>{AMOUNT}) ?m(?:in(?:ute)?s?)?,? ?)?(?:(?P<seconds>{AMOUNT}) ?s(?:ec(?:ond)?s?)?)?"
)
SECONDS = {"days": 86400, "hours": 3600, "minutes": 60, "seconds": 1}
NO_PLAIN_NUMBER = r"\d:\d\d|^-?P|\d ?[a-zA-Z]+,? ?\d"
"""`45 min` alone is a number with a unit."""
TIME_OF_DAY = r"(?:[01]?\d|2[0-3]):\d\d(?::\d\d(?:[.,]\d+)?)?|24:00(?::00)?"
DURATION_NAME = (
    r"(?i).*(durat|dauer|durée|elapsed|length|runtime|spent|taken|pace|wait|delay|(?<![a-z])lap).*"
)


@remembered
def holds_durations(table: Table, column: int) -> bool:
    """They may yet be times of day."""
    if pa.types.is_duration(table.columns[column].type):
        return True
    cells = table.sample(column)
    if not pc.any(pc.match_substring_regex(cells, NO_PLAIN_NUMBER)).as_py():
        return False
    return bool((~np.isnan(seconds(cells))).mean() > 0.8)


def are_no_times_of_day(table: Table, column: int) -> bool:
    """Of a column that holds durations: it has one that no clock shows, or it stays near zero."""
    cells = table.cells(column)
    timed = cells.filter(pa.array(~np.isnan(seconds(cells))))
    named = re.fullmatch(DURATION_NAME, table.header[column])
    return bool(named or not matches(timed, TIME_OF_DAY).all() or matches(timed, r"0?[0-2]:.*").all())


def seconds(cells: Any) -> np.ndarray:
    """NaN where a cell is no duration. Two parts are minutes and seconds."""
    total = np.full(len(cells), np.nan)
    for pattern in (STOPWATCH, SPELT):
        parts = pc.extract_regex(cells, f"^(?:{pattern})$")
        amounts = np.array([size * _amounts(pc.struct_field(parts, name)) for name, size in SECONDS.items()])
        sign = np.where(matches(pc.struct_field(parts, "sign").fill_null(""), "-"), -1, 1)
        # A negative timedelta is printed as `-1 days +23:00:00`, with the sign on the days alone.
        found = np.nansum(amounts, 0) * sign
        found = np.where(
            matches(cells, r"-\d+ days?,? \+?\d+:.*"), np.nansum(amounts[1:], 0) - amounts[0], found
        )
        total = np.where(np.isnan(amounts).all(0), total, found)
    return total


def _amounts(texts: Any) -> np.ndarray:
    given = pc.if_else(pc.equal(texts, ""), None, pc.replace_substring(texts, ",", "."))
    return np.asarray(given.cast(pa.float64()))
