"""Dates and times in their ordinary spellings. pandas parses them; this settles day against month."""

import re
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc
import regex

from shiftlab.data.errors import InputError, setting
from shiftlab.data.table import Table, is_missing, matches, remembered

MONTHS = {
    "jan": r"j[aä]n|ene|gen",
    "feb": r"f[eé][bv]",
    "mar": r"m[aä]r|mrz|mrt|maa",
    "apr": r"a[pvb]r",
    "may": r"ma[yig]|mei",
    "jun": r"jun|juin|giu",
    "jul": r"jul|juil|lug",
    "aug": r"aug|ao[uû]|ago",
    "sep": r"se[pt]",
    "oct": r"o[cktu]t",
    "nov": r"nov",
    "dec": r"d[eéi][cz]",
}
"""How each begins in English, German, French, Spanish, Italian, Portuguese and Dutch."""
MONTH = rf"(?:{'|'.join(MONTHS.values())})\p{{L}}{{0,7}}\.?"
YEAR_LAST = r"^(?P<first>\d{1,2})(?P<mark>[-/.]) ?(?P<second>\d{1,2})[-/.] ?(?P<year>\d{4}|\d\d)\b"
COMPACT = r"(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"
DAY = "|".join(
    [
        r"[12]\d{3} ?[-/.年] ?\d{1,2} ?[-/.月] ?\d{1,2} ?日?",
        r"\d{1,2}[-/.] ?\d{1,2}[-/.] ?(?:[12]\d{3}|\d\d)",
        rf"\d{{1,2}}(?:st|nd|rd|th|er|\.)?[ /-]*(?:de |of )?{MONTH}[ ,/-]*(?:de )?(?:\d{{4}}|\d\d)",
        rf"{MONTH}[ /-]*(?:\d{{1,2}}(?:st|nd|rd|th)?[ ,/-]+)?\d{{4}}",
        r"(?:19|20)\d\d[-/](?:0[1-9]|1[0-2])|(?:0?[1-9]|1[0-2])/(?:19|20)\d\d",
        COMPACT,
    ]
)
TIME = (
    r"(?:\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]\.?m\.?)?|\d{1,2} ?[ap]m)"
    r" ?(?:[a-z]{1,4})? ?(?:[+-]\d\d:?(?:\d\d)?)?"
)
WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +|\p{L}+\.?, +"
STAMP = rf"(?i)(?:{WEEKDAY})?(?:(?:{DAY})(?:(?:t|,? +(?:at )?){TIME})?|{MONTH} +\d+ {TIME} ?\d{{4}})|{TIME}"
SERIAL, SERIAL_START = r"[2-5]\d{4}(?:\.\d+)?", "1899-12-30"
"""A spreadsheet's count of days, which shows when a date has lost its format."""
DATE_NAME = r"(?i:(?:.*[ _.-])?(?:date|datum|fecha)|date[ _].*|.*_(?:at|on))|.*[a-z]Date"
TIME_NAME = rf"{DATE_NAME}|(?i:.*(?:time|epoch|unix|utc|created|updated|recorded).*|(?:.*[ _.-])?ts)"
UNIX_TIME = r"[1-9]\d{8,18}(?:\.\d+)?"
"""Seconds since 1970, or thousandths, millionths or billionths of them."""
NAMED_UNIX_TIMES, UNNAMED_UNIX_TIMES = (3.2e8, 4.1e9), (1.26e9, 2.05e9)
"""From 1980 to 2100, and from 2010 to 2035."""
OFFSET = r"(:\d\d(?:[.,]\d+)?(?: ?[aApP][mM])?) ?(?:[A-Za-z]{1,4})? ?[+-]\d\d:?(?:\d\d)?( \d{4})?$"
IN_UTC = r".*:\d\d(?:[.,]\d+)? ?(?:Z|UTC|GMT|[+-]00:?(?:00)?)"


def holds_counted_dates(table: Table, column: int) -> bool:
    """A spreadsheet's days, which only the name tells from other numbers, or Unix times."""
    name, cells = table.header[column], table.sample(column)
    if re.fullmatch(DATE_NAME, name) and matches(cells, SERIAL).all():
        return True
    if not re.fullmatch(UNIX_TIME, cells[0].as_py()):
        return False
    low, high = NAMED_UNIX_TIMES if re.fullmatch(TIME_NAME, name) else UNNAMED_UNIX_TIMES
    counted = _unix_seconds(cells)
    return bool(((counted > low) & (counted < high)).all())


def are_instants(tables: Sequence[Table], name: str) -> bool:
    """Whether times are to be compared in UTC, and not by the clock on the wall.

    A file in UTC does not say what its clocks showed, so a file with other offsets can only meet it there.
    """
    samples = [table.sample(table.require(name)) for table in tables]
    in_utc = [matches(cells, IN_UTC) for cells in samples]
    zoned = all(
        (own | matches(cells, f".*{OFFSET}")).all() for own, cells in zip(in_utc, samples, strict=True)
    )
    return zoned and any(own.all() and len(own) for own in in_utc)


def holds_dates(table: Table, column: int) -> bool:
    cells = table.sample(column)
    if not _shows_a_stamp(cells) or matches(cells, STAMP).mean() < 0.8:
        return False
    # Version numbers, such as 1.2.10, are no dates.
    return (
        matches(cells, r"\d\.\d{1,2}\.\d\d|\d\d\.\d\.\d\d").mean() < 0.5
        and (_parsed(cells, "day-first").notna() | _parsed(cells, "month-first").notna()).mean() > 0.8
    )


def _shows_a_stamp(cells: Any) -> bool:
    """A quick look. Arrow compiles this long pattern at each call, which a wide table cannot afford."""
    stamp = regex.compile(STAMP)
    return any(stamp.fullmatch(cells[at].as_py()) for at in range(0, len(cells), 1 + len(cells) // 20))


def date_order(table: Table, column: int) -> str | None:
    """`day-first` or `month-first`, if this column or another one shows which."""
    others = (each for each in range(len(table.header)) if _shows_a_stamp(table.sample(each)))
    return _shown_order(table, column) or next(
        filter(None, (_shown_order(table, each) for each in others)), None
    )


@remembered
def moments(table: Table, column: int, known_order: str | None, in_utc: bool = False) -> pd.DatetimeIndex:
    """As the clock showed them, unless `in_utc`. NaT where a cell is missing."""
    cells = table.cells(column)
    unsure = np.flatnonzero(matches(cells, f"{YEAR_LAST}.*"))
    order = None
    if len(unsure):
        told = None if table.reading.dates == "auto" else table.reading.dates
        dotted = "day-first" if "." in cells[int(unsure[0])].as_py()[:3] else None
        shown = None if table.reading.insists_on("dates") else date_order(table, column)
        order = shown or told or dotted or known_order
        if order is None:
            raise InputError(
                f"{table.place(unsure[0], column)}: '{cells[int(unsure[0])]}' may start with the day or with "
                f"the month; set {setting('dates')} to day-first or month-first"
            )
    found = _parsed(cells, order, in_utc)
    if len(bad := np.flatnonzero(found.isna() & ~np.asarray(is_missing(cells), bool))):
        raise InputError(
            f"{table.place(bad[0], column)}: '{cells[int(bad[0])]}' is not a date"
            f"{f' when read {order}' if order else ''}; write it like 2024-01-31, or empty the cell"
        )
    return found


def assumed_order(table: Table, column: int) -> str | None:
    """Where no date shows it: what the user said, or else the custom of dates with dots."""
    if table.reading.dates != "auto":
        return table.reading.dates
    return "day-first" if matches(table.sample(column), r"\d{1,2}\. ?\d{1,2}\..*").any() else None


def plain_moment(cell: str, order: str | None, clock: str) -> pd.Timestamp:
    """As the manual's program for an ONNX file reads a date."""
    if re.fullmatch(SERIAL, cell):
        return pd.to_datetime(float(cell), unit="D", origin=SERIAL_START).round("s")
    if re.fullmatch(UNIX_TIME, cell):
        return pd.to_datetime(float(cell) / 1000 ** ((len(cell.split(".")[0]) - 9) // 3), unit="s").round("s")
    is_day_first = order == "day-first" and not cell[:4].isdigit()
    with warnings.catch_warnings(action="ignore"):
        return pd.to_datetime(cell, dayfirst=is_day_first, utc=clock == "utc").tz_localize(None)


@remembered
def _shown_order(table: Table, column: int) -> str | None:
    parts = pc.extract_regex(table.cells(column), YEAR_LAST).drop_null()
    first, second = (np.asarray(pc.struct_field(parts, name).cast("int8")) for name in ("first", "second"))
    days, months = (first > 12).sum(), (second > 12).sum()
    return None if not days + months else "day-first" if days >= months else "month-first"


def _parsed(cells: Any, order: str | None, in_utc: bool = False) -> pd.DatetimeIndex:
    coded = pc.dictionary_encode(cells.combine_chunks())
    texts = pc.if_else(matches(coded.dictionary, STAMP), coded.dictionary, "")
    month, day = (r"\3", r"\1") if order == "day-first" else (r"\1", r"\3")
    rules = [
        *([] if in_utc else [(OFFSET, r"\1\2")]),
        (rf"(?i)^(?:{WEEKDAY})", ""),
        (YEAR_LAST, rf"\4-{month}-{day}"),
        (r"^([0-5]\d-\d{1,2}-\d{1,2})\b", r"20\1"),
        (r"^([6-9]\d-\d{1,2}-\d{1,2})\b", r"19\1"),
        (r"^(\d{4}) ?[/.年] ?(\d{1,2}) ?[/.月] ?(\d{1,2})(?: ?日)?", r"\1-\2-\3"),
        (r"^(\d{1,2}(?::| ?[aApP][mM]))", r"2000-01-01 \1"),
        (r"(?i) (?:de|of) ", " "),
        (r"^1er\b", "1"),
        # A zone's name is ambiguous, so such a time counts as it is written.
        (r"(\d|[AP]M) (?:[A-Z]{3,4}|Uhr)( |$)", r"\1\2"),
        *((rf"(?i)(^|\P{{L}})(?:{start})\p{{L}}*\.?", rf"\1{name}") for name, start in MONTHS.items()),
    ]
    for pattern, replacement in rules:
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    spelt = texts.to_pandas()
    with warnings.catch_warnings(action="ignore"):
        found = pd.to_datetime(spelt, format="ISO8601", utc=True, errors="coerce").dt.as_unit("s")
        # A numeric date that failed is impossible; the lenient parser would swap its day and month.
        rest = (
            found.isna() & spelt.str.contains(r"[A-Za-z,/]") & ~spelt.str.match(r"\d{4}-(?:1[3-9]|[2-9]\d)")
        )
        found[rest] = pd.to_datetime(spelt[rest], format="mixed", utc=True, errors="coerce").dt.as_unit("s")
    serials = (
        pc.if_else(matches(coded.dictionary, SERIAL), coded.dictionary, None).cast("float64").to_pandas()
    )
    counted = pd.to_datetime(serials, unit="D", origin=SERIAL_START, utc=True).dt.round("s").dt.as_unit("s")
    unix = pd.to_datetime(pd.Series(_unix_seconds(coded.dictionary).round()), unit="s", utc=True)
    return pd.DatetimeIndex(found.fillna(counted).fillna(unix.dt.as_unit("s"))).take(
        np.asarray(coded.indices)
    )


def _unix_seconds(cells: Any) -> np.ndarray:
    """NaN where a cell is no such count. Its size tells its unit."""
    counts = np.asarray(pc.if_else(matches(cells, UNIX_TIME), cells, None).cast("float64"))
    counts = counts / 1000.0 ** np.floor((np.log10(counts) - 8) / 3)
    return np.where(counts < NAMED_UNIX_TIMES[1], counts, np.nan)
