"""A table's numbers, categories and dates."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from shiftlab.data.cells.categories import (
    TRUTHS,
    answers_among,
    categories,
    positions,
    ticks,
)
from shiftlab.data.cells.dates import TIME, are_instants, date_order, moments, plain_moment
from shiftlab.data.cells.numbers import numbers
from shiftlab.data.errors import InputError, require_room
from shiftlab.data.raw import Raw
from shiftlab.data.rows import MOST_DENSE_CATEGORIES, Block, Inputs, Span, spread
from shiftlab.data.schema import Schema
from shiftlab.data.steps import Step
from shiftlab.data.steps.outliers import fit_extremes, tamed
from shiftlab.data.table import Table, listed, matches

MOST_CATEGORIES = 2000
TRIED_DATES = 50
PERIODS = {"month": 12, "weekday": 7, "hour": 24}
WHOLE_CYCLE_DAYS = {"month": 330, "weekday": 6, "hour": 0.9}
"""Of a shorter source, such a part would only say that time has moved on."""
LONG_SPAN_YEARS = 8
"""Dates that span this much, as birthdays do, also count by their year. Others would only be extrapolated."""


@dataclass(frozen=True)
class Columns(Step):
    """Standardised numbers with the mean and a flag for a gap, dates, ticks and one-hot categories."""

    kind = "columns"
    numeric: list[dict[str, Any]]
    categorical: list[dict[str, Any]]
    dates: list[dict[str, Any]] | None = None
    ticks: list[dict[str, Any]] | None = None

    @classmethod
    def fit(cls, raws: Sequence[Raw], schema: Schema, flag_every_gap: bool = False) -> Self:
        """Without `flag_every_gap`, only the columns that have a gap in these files get a flag."""
        tables = [raw.require_table() for raw in raws]
        return cls(
            [_fit_numbers(tables, name, flag_every_gap) for name in schema.of_kind("number")],
            [_fit_categories(tables, name) for name in schema.of_kind("category")],
            [_fit_dates(tables, name, schema[name].format) for name in schema.of_kind("date")] or None,
            [_fit_ticks(tables, name, schema[name].format) for name in schema.of_kind("choices")] or None,
        )

    def apply(self, raw: Raw) -> Inputs:
        table, widths = raw.require_table(), [block.width for block in self.blocks(0)]
        plain = len(widths) - len(self.categorical)
        start, is_sparse = sum(widths[:plain]), sum(widths[plain:]) > MOST_DENSE_CATEGORIES
        require_room(len(table), start + (3 * len(self.categorical) if is_sparse else sum(widths[plain:])))
        rows = np.zeros((len(table), start if is_sparse else sum(widths)), np.float32)
        position = len(self.numeric)
        for index, column in enumerate(self.numeric):
            values = tamed(numeric_values(table, column), column)
            rows[:, index] = np.nan_to_num((values - column["mean"]) / column["scale"])
            if column["flag_missing"]:
                rows[:, position] = np.isnan(values)
                position += 1
        for column in self.dates or ():
            for values in _date_features(date_values(table, column), column):
                rows[:, position] = np.nan_to_num(values)
                position += 1
        for column in self.ticks or ():
            rows[:, position : position + len(column["values"])] = _flags(table, column)
            position += len(column["values"])
        places = np.empty((len(table), len(self.categorical)), np.int32)
        for index, column in enumerate(self.categorical):
            codes = category_codes(table, column)
            places[:, index] = np.where(codes >= 0, position + codes, -1)
            position += len(column["values"])
        known = places >= 0
        if not is_sparse:
            rows[known.nonzero()[0], places[known]] = 1
            return rows
        starts = np.append(0, known.sum(1).cumsum())
        ones = (np.ones(starts[-1], np.float32), places[known] - start, starts)
        return sparse.hstack(
            [sparse.csr_array(rows), sparse.csr_array(ones, (len(rows), position - start))], "csr"
        )

    def needed_columns(self) -> list[str]:
        return [column["name"] for columns in self._kinds().values() for column in columns]

    def blocks(self, width: int) -> tuple[Block, ...]:
        flagged = tuple(index for index, column in enumerate(self.numeric) if column["flag_missing"])
        cycles = (Block("cycles", 2 * len(each["parts"]) + ("year" in each)) for each in self.dates or ())
        one_hot = (Block("category", len(column["values"])) for column in self.categorical)
        flags = (Block("flags", len(column["values"])) for column in self.ticks or ())
        gaps = Block("gaps", len(flagged), flagged)
        return (Block("numbers", len(self.numeric)), gaps, *cycles, *flags, *one_hot)

    def spans(self, width: int) -> list[Span]:
        numbers, gaps, *blocks = self.blocks(width)
        flags = {column: numbers.width + at for at, column in enumerate(gaps.flags_for)}
        found = [
            Span(each["name"], "number", at, flag=flags.get(at), unit=(each["mean"], each["scale"]))
            for at, each in enumerate(self.numeric)
        ]
        start = numbers.width + gaps.width
        for each, block in zip(
            [*(self.dates or ()), *(self.ticks or ()), *self.categorical], blocks, strict=True
        ):
            if block.kind == "category":
                found.append(Span(each["name"], "category", start, block.width, values=each["values"]))
            elif block.width:
                kind: Any = "date" if block.kind == "cycles" else "several"
                found.append(Span(each["name"], kind, start, block.width, values=_part_names(each)))
            start += block.width
        return found

    def describe(self) -> str:
        return "; ".join(
            f"{kind} columns {listed([column['name'] for column in columns])}"
            for kind, columns in self._kinds().items()
            if columns
        )

    def _kinds(self) -> dict[str, list[dict[str, Any]]]:
        return {
            "numeric": self.numeric,
            "categorical": self.categorical,
            "date": self.dates or [],
            "multiple-choice": self.ticks or [],
        }


def numeric_values(table: Table, column: dict[str, Any]) -> np.ndarray:
    """A column of ones and zeros, as its mean and scale show, may also be written yes and no."""
    mean, scale = column["mean"], column["scale"]
    return _numbers(table, column["name"], 0 <= mean <= 1 and (scale <= 0.5 or scale == 1))


def date_values(table: Table, column: dict[str, Any]) -> pd.DatetimeIndex:
    return moments(table, table.require(column["name"]), column.get("order"), column["clock"] == "utc")


def category_codes(table: Table, column: dict[str, Any]) -> np.ndarray:
    """Each row's position among the column's `values`, or -1."""
    spellings, keys = categories(table, table.require(column["name"]))
    return positions(keys, column["values"])[spellings]


def _numbers(table: Table, name: str, takes_answers: bool) -> np.ndarray:
    try:
        return numbers(table, table.require(name))
    except InputError:
        spellings, keys = categories(table, table.require(name))
        if not takes_answers or set(keys) - {*TRUTHS, ""}:
            raise
    return np.array([TRUTHS[key] == "yes" if key else np.nan for key in keys], float)[spellings]


def _fit_numbers(tables: list[Table], name: str, flag_every_gap: bool) -> dict[str, Any]:
    first = _numbers(tables[0], name, False)
    is_binary = bool(((first == 0) | (first == 1) | np.isnan(first)).all())
    parts = [first, *(_numbers(table, name, is_binary) for table in tables[1:])]
    extremes = fit_extremes(parts)
    values = tamed(np.concatenate(parts), extremes)
    mean, scale = float(np.nanmean(values)), float(np.nanstd(values))
    scale = scale if scale > 1e-12 * abs(mean) else 1.0
    flagged = flag_every_gap or bool(np.isnan(values).any())
    return {"name": name, "mean": mean, "scale": scale, "flag_missing": flagged} | extremes


def _fit_categories(tables: list[Table], name: str) -> dict[str, Any]:
    counts = Counter[str]()
    found = [categories(table, table.require(name)) for table in tables]
    answers = answers_among(found[0][1])
    for spellings, keys in found:
        for key, count in zip(keys, np.bincount(spellings).tolist(), strict=True):
            counts[answers.get(key, key)] += count
    for key in [key for key in counts if key.endswith(".") and counts[key] < counts.get(key[:-1], 0)]:
        del counts[key]
    return {"name": name, "values": _commonest(counts, MOST_CATEGORIES)}


def _commonest(counts: Counter[str], most: int) -> list[str]:
    return sorted(sorted(counts, key=lambda key: (-counts[key], key))[:most])


def _fit_ticks(tables: list[Table], name: str, separators: str) -> dict[str, Any]:
    counts = Counter[str]()
    for table in tables:
        rows, answers = ticks(table, table.require(name), separators)
        for answer, count in zip(answers, np.bincount(rows).tolist(), strict=True):
            counts.update(dict.fromkeys(answer, count))
    return {"name": name, "separators": separators, "values": _commonest(counts, MOST_DENSE_CATEGORIES)}


def _flags(table: Table, column: dict[str, Any]) -> np.ndarray:
    rows, answers = ticks(table, table.require(column["name"]), column["separators"])
    return np.array([[choice in answer for choice in column["values"]] for answer in answers], bool)[rows]


def _fit_dates(tables: list[Table], name: str, named_order: str) -> dict[str, Any]:
    order = next(
        filter(None, (date_order(table, table.require(name)) for table in tables)), named_order or None
    )
    in_utc = are_instants(tables, name)
    first, *others = (moments(table, table.require(name), order, in_utc) for table in tables)
    every, years = first.append(others).dropna(), _years(first.dropna())
    days = (first.max() - first.min()) / pd.Timedelta(days=1)
    if matches(tables[0].sample(tables[0].require(name)), f"(?i){TIME}").all():  # times of day, with no date
        days = 1
    parts = [part for part in PERIODS if days >= WHOLE_CYCLE_DAYS[part] and np.ptp(_part(every, part))]
    fitted: dict[str, Any] = {"name": name, "parts": parts} | ({"order": order} if order else {})
    fitted |= {"clock": "utc" if in_utc else "local"}
    if np.ptp(np.quantile(years, [0.05, 0.95])) >= LONG_SPAN_YEARS:
        fitted["year"] = {
            "mean": float(years.mean()),
            "scale": float(years.std()),
            "last": float(years.max()),
        }
    if not all(_pandas_agrees(table, fitted) for table in tables):
        fitted["unusual"] = True
    return fitted


def _pandas_agrees(table: Table, column: dict[str, Any]) -> bool:
    """Whether a program without shiftlab would read these dates in the same way."""
    rows = spread(len(table), TRIED_DATES)
    own = date_values(table, column)[rows]
    cells = table.text(table.require(column["name"])).iloc[rows][own.notna()]
    try:
        plain = pd.DatetimeIndex([plain_moment(cell, column.get("order"), column["clock"]) for cell in cells])
    except (ValueError, OverflowError):
        return False
    return np.allclose(_date_features(own.dropna(), column), _date_features(plain, column))


def _part_names(column: dict[str, Any]) -> list[str]:
    """Of the numbers that stand for a multiple choice or a date."""
    if "values" in column:
        return column["values"]
    names = [f"{part}_{wave}" for part in column["parts"] for wave in ("sin", "cos")]
    return [*names, "year"] if "year" in column else names


def waves(values: np.ndarray, part: str) -> list[np.ndarray]:
    """Each part that recurs is a point on a circle, so that December lies beside January."""
    angles = 2 * np.pi * values / PERIODS[part]
    return [np.sin(angles), np.cos(angles)]


def _date_features(found: pd.DatetimeIndex, column: dict[str, Any]) -> list[np.ndarray]:
    features = [wave for part in column["parts"] for wave in waves(_part(found, part), part)]
    if year := column.get("year"):
        # Later years count as the source's last, since a trend need not go on.
        features.append((np.minimum(_years(found), year.get("last", np.inf)) - year["mean"]) / year["scale"])
    return features


def _part(found: pd.DatetimeIndex, part: str) -> np.ndarray:
    if part == "hour":
        return np.asarray(found.hour + found.minute / 60, float)
    return np.asarray(found.month if part == "month" else found.day_of_week, float)


def _years(found: pd.DatetimeIndex) -> np.ndarray:
    return np.asarray(found.year + found.day_of_year / 366, float)
