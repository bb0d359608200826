"""Numbers as people write them: with thousands marks, a currency or a unit, or as a length of time."""

import re
from collections import Counter
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shiftlab.data.errors import InputError, setting
from shiftlab.data.reading import MARKS
from shiftlab.data.schema import Column
from shiftlab.data.table import Table, is_missing, matches, present, remembered

GROUPED = (
    r"[1-9]\d{{0,2}}((\{group}\d{{2}})*|(\{group}\d{{3}})*|([ ']\d{{3}})*)[{group} ']\d{{3}}(\{mark}\d*)?"
)
PLAIN = r"(\d+(\{mark}\d*)?|\{mark}\d+)([eE][+-]?\d+)?"
CURRENCY = r"[A-Z]{0,3}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|RMB|INR|CAD|AUD|BRL|PLN|SEK|NOK|DKK|Rs\.?|Rp|kr\.?|Fr\."
UNIT = r" ?(?:%|‰|\p{Sc}|[\p{L}°][\p{L}°/]{0,3}[23.]?)| [\p{L}/]{5,8}"
LIMIT = r"(?:[<>]=?|[≤≥])"
"""A laboratory's `<9.7` counts as 9.7."""
WRITTEN = (
    rf"^(?:{LIMIT} ?)?(?P<open>\()?(?P<sign>[+-])? ?(?P<before>{CURRENCY})? ?(?P<inner>[+(-])?"
    rf"(?P<digits>(?:\d[\d.,' ]*\d|\d|[.,]\d+)[.,]?(?:[eE][+-]?\d+)?)"
    rf"(?P<late>-)?(?P<after>{UNIT})?(?P<close>\))?$"
)
SURELY_A_POINT = r"\.\d{0,2}$|\.\d{4}|^[+-]?0?\.|\d{4}\.|[eE]"
OTHER_MARK = {".": ",", ",": "."}
MARK_NAMES = {".": "point", ",": "comma"}
MOST_UNITS = 3
"""More endings than this make a column one of codes, such as seats, unless they are all measures."""
MEASURE = (
    r"(?i)[kmgtp]?(?:i?b|bit|bytes?|bps|hz|wh?)|[kmbt]|bn|[nµμumcdk]?(?:m|g|l|s)|in|ft|yd|mi|oz|lbs?|st"
    r"|sec|mins?|h|hrs?|d|(?:second|minute|hour|day|week|month|year)s?|\p{Sc}.*"
)
INFINITE = r"(?i)[+−-]?(inf|infinity|∞)"
LONG_TABLE = 100_000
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


class Written(NamedTuple):
    digits: Any
    """With their marks; empty where the cell is no number."""
    negative: np.ndarray
    units: Any


def numbers(table: Table, column: int, allow_missing: bool = True) -> np.ndarray:
    """float64, with NaN where a value is missing or infinite, as after a division by 0."""
    values = _values(table, column)
    if not allow_missing and len(gaps := np.flatnonzero(np.isnan(values))):
        raise _no_number(table, column, gaps[0])
    return values


def unit_of(table: Table, column: int) -> str:
    """Of a column that has been read; empty for bare numbers."""
    return table.habits.get(f"unit {column}", "")


def decimal_format(table: Table, column: int) -> str | None:
    """As a schema names it. None if the column has no comma, or cannot be read."""
    with suppress(InputError):  # reading the column in earnest will name its fault
        _values(table, column)
    return table.habits.get(f"format {column}")


@remembered
def numeric_share(table: Table, column: int) -> float:
    """Of the cells that are not missing, in a sample."""
    if _is_typed(table.columns[column]):
        return 1.0
    cells = table.sample(column)
    if _plain(cells) is not None:
        return 1.0
    if not matches(cells, rf"(?s).*\p{{N}}.*|{INFINITE}").any():
        return 0.0  # the pattern of a written number is slow to compile
    digits, _, units = _written(cells)
    found = _fits(digits, ".") | _fits(digits, ",") | matches(cells, INFINITE)
    endings = pa.array(sorted(set(pc.unique(units).to_pylist()) - {""}), pa.string())
    if len(endings) > MOST_UNITS and not _are_measures(endings, digits):
        found &= ~matches(units, r"\p{L}.*")
    return float(found.mean())


def _are_measures(endings: Any, digits: Any) -> bool:
    return bool(matches(endings, MEASURE).all() or matches(digits, r".*\d[.,]\d.*").mean() > 0.5)


@remembered
def _values(table: Table, column: int) -> np.ndarray:
    if _is_typed(stored := table.columns[column]):
        values = np.asarray(stored.cast(pa.float64(), safe=False))
        missing = np.isnan(values)
    else:
        cells = table.cells(column)
        gaps = is_missing(cells)
        missing, quick = np.asarray(gaps, bool), _plain(pc.if_else(gaps, None, cells))
        if quick is None and holds_durations(table, column):
            quick = np.where(matches(cells, "0"), 0, seconds(cells))
        elif quick is None or (column not in table.typed and _may_group_by_points(table, cells)):
            quick = _parsed(table, column, cells)
        values = quick
        if np.isnan(values[~missing]).any():
            missing = missing | matches(cells, INFINITE)
    missing = missing | np.isinf(values)
    values = np.where(missing, np.nan, values)
    if len(bad := np.flatnonzero(~(np.abs(values) < np.finfo(np.float32).max) & ~missing)):
        raise _no_number(table, column, bad[0])
    if len(table) >= LONG_TABLE and (values[:1000] % 1 > 0).any():
        # Such a column holds no codes, and its text takes several times the room of its numbers.
        table.columns[column] = pa.chunked_array([pa.array(values)])
    return values


def _parsed(table: Table, column: int, cells: Any) -> np.ndarray:
    digits, negative, units = _written(cells)
    mark = _mark(table, column, digits, units)
    kept = pc.if_else(_fits(digits, mark), digits, None)
    bare = pc.replace_substring(pc.replace_substring_regex(kept, f"[{OTHER_MARK[mark]} ']", ""), ",", ".")
    values = np.asarray(bare.cast(pa.float64())) * np.where(negative, -1, 1)
    if mark == "," or pc.any(pc.match_substring(digits, ",")).as_py():
        table.habits.update({"decimal": MARK_NAMES[mark], f"format {column}": f"decimal {MARK_NAMES[mark]}"})
    # A zero needs no unit, and people leave out the currency as they please.
    counted = np.flatnonzero(np.nan_to_num(values))
    spelt = units.take(counted).to_numpy(zero_copy_only=False)
    kinds = Counter(spelt.tolist())
    if all(matches(pa.array([each]), CURRENCY)[0] for each in kinds if each):
        del kinds[""]
    if kinds:
        table.habits[f"unit {column}"] = usual = kinds.most_common(1)[0][0]
        if len(kinds) > 1:
            row = counted[np.argmax(np.isin(spelt, list(kinds.keys() - {usual})))]
            other = cells[int(counted[np.argmax(spelt == usual)])]
            raise InputError(
                f"{table.place(row, column)}: '{cells[int(row)]}' has another unit than '{other}'; "
                f"convert the column to one unit, "
                f"or name it in {setting('categorical')} or {setting('ignore')}"
            )
    return values


def _mark(table: Table, column: int, digits: Any, units: Any) -> str:
    """What was said, then the column's own evidence, then the other columns', then a schema or a habit."""
    if (told := table.reading.insisted_mark) and column not in table.typed:
        return told
    if mark := _winner(_evidence(digits)):
        return mark
    marked = _fits(digits, ".") & matches(digits, ".*[.,].*")
    if column in table.typed or not marked.any():
        return "."
    named = dict(table.reading.schema).get(table.header[column], Column()).format.removeprefix("decimal ")
    if mark := _file_mark(table) or MARKS.get(named) or MARKS[table.reading.decimal]:
        return mark
    row = int(np.argmax(marked))
    cell = table.cells(column)[row].as_py()
    found = "," if "," in digits[row].as_py() else "."
    if found == "," and matches(units, r"(US)?\$|[£¥₹]").any():
        return "."
    # Beside 670, and with no bare 1200, 1.024 may well be more than a thousand.
    like_thousands = matches(digits, r"[1-9]\d\d").any() and not matches(digits, r"\d{4,}").any()
    if found == "." and table.delimiter != ";" and not like_thousands:
        return "."
    raise InputError(
        f"{table.place(row, column)}: the {MARK_NAMES[found]} in '{cell}' may mark decimals or thousands; "
        f"set {setting('decimal')} to point or comma, whichever marks the decimals"
    )


def _written(cells: Any) -> Written:
    cells = pc.replace_substring_regex(pc.utf8_normalize(cells, "NFKC"), "[−–]", "-")
    parts = pc.extract_regex(pc.replace_substring(cells, "’", "'"), WRITTEN)

    def part(*names: str) -> Any:
        pieces = [pc.struct_field(parts, name).cast(pa.string()).fill_null("") for name in names]
        return pc.binary_join_element_wise(*pieces, "")

    signs = part("open", "sign", "inner", "late", "close")
    digits = pc.if_else(matches(signs, r"[+-]?|\(\)"), part("digits"), "")
    return Written(digits, matches(signs, r"-|\(\)"), pc.utf8_trim(part("before", "after"), " "))


def _is_typed(cells: Any) -> bool:
    return (
        pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type) or pa.types.is_decimal(cells.type)
    )


def _plain(cells: Any) -> np.ndarray | None:
    """Most columns hold nothing but plain numbers, which need no pattern."""
    try:
        return np.asarray(cells.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None


def _may_group_by_points(table: Table, cells: Any) -> bool:
    told_comma = table.reading.insisted_mark == ","
    if not told_comma and pc.any(pc.match_substring_regex(present(cells[:200]), SURELY_A_POINT)).as_py():
        return False
    return bool(pc.any(pc.match_substring(cells, ".")).as_py())


def _fits(digits: Any, mark: str) -> np.ndarray:
    return matches(
        digits, "|".join(each.format(mark=mark, group=OTHER_MARK[mark]) for each in (PLAIN, GROUPED))
    )


def _evidence(digits: Any) -> Counter[str]:
    """How many cells are numbers with one decimal mark only."""
    point, comma = _fits(digits, "."), _fits(digits, ",")
    return Counter({".": int((point & ~comma).sum()), ",": int((comma & ~point).sum())})


@remembered
def _file_mark(table: Table) -> str | None:
    """A file whose columns use both marks shows nothing."""
    untyped = (column for column in range(len(table.header)) if column not in table.typed)
    samples = [chunk.cast(pa.string()) for column in untyped for chunk in table.sample(column).chunks]
    evidence = _evidence(_written(pa.chunked_array(samples, pa.string())).digits)
    return _winner(evidence) if min(evidence.values()) <= 0.1 * evidence.total() else None


def _winner(evidence: Counter[str]) -> str | None:
    return max(".,", key=lambda mark: evidence[mark]) if evidence.total() else None


def _no_number(table: Table, column: int, row: int) -> InputError:
    cell = table.cells(column)[int(row)].as_py()
    advice = (
        f"correct or empty the cell, or, if the column holds categories, name it in {setting('categorical')}"
    )
    if row == 0 and not any(map(str.isdigit, cell)):
        advice = "if this row holds units or further headings, remove it"
    told, digits = table.reading.insisted_mark, _written(pa.array([cell])).digits
    if told and _evidence(digits)[OTHER_MARK[told]]:
        return InputError(
            f"{table.place(row, column)}: '{cell}' does not have the decimal {table.reading.decimal} that "
            f"{setting('decimal')} names; leave that option out, or save all files with one decimal mark"
        )
    return InputError(f"{table.place(row, column)}: '{cell}' is not a finite number; {advice}")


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
