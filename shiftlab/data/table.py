"""A table in memory. Cells stay text until a column is asked for, so that `NA` and `007` can be classes."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from pathlib import Path
from typing import Any, Self, TypeVar, cast

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shiftlab.data.errors import InputError, setting
from shiftlab.data.reading import Reading

MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-")
NO_VALUE = pa.array([*MISSING, "n.a.", "--", "–", "—", ".", "<na>", "nat", "\\n", "missing", "unknown"])
"""Among numbers and dates. A category may well be called `unknown`."""
SAMPLE_ROWS, MOST_COLUMNS = 2000, 20_000
LONGEST_CELL, LONGEST_HEADING = 100_000, 1000
Function = TypeVar("Function", bound=Callable[..., Any])


def remembered(function: Function) -> Function:
    """A column is looked at several times before a run starts. Callers must not change what they get."""

    @wraps(function)
    def remembering(table: "Table", *arguments: Any) -> Any:
        found, key = table.__dict__.setdefault("_found", {}), (function.__qualname__, *arguments)
        if key not in found:
            found[key] = function(table, *arguments)
        return found[key]

    return cast(Function, remembering)


@dataclass(frozen=True, eq=False)
class Table:
    path: Path
    header: list[str]
    columns: list[pa.ChunkedArray]
    lines: np.ndarray
    """Each row's place in the file, as an editor shows it."""
    row_numbers: np.ndarray
    """Each row's place under the header, from 1. Rows that were left out still count."""
    unit: str = "line"
    delimiter: str | None = None
    """None for a file whose numbers have a type of their own."""
    typed: frozenset[int] = frozenset()
    """The columns whose text was made from such numbers, and so has a decimal point."""
    nested: frozenset[int] = frozenset()
    """The columns whose fields stand beside them as further columns."""
    categorical: frozenset[int] = frozenset()
    """The columns whose type says that they hold categories."""
    reading: Reading = field(default_factory=Reading)
    notes: list[str] = field(default_factory=list)
    """What was left out or assumed, for the user. Reading a column may add to them."""
    habits: dict[str, Any] = field(default_factory=dict)
    """What reading the columns showed: the `decimal` mark, the order of `dates`, and each column's unit."""
    sampled_from: int | None = None
    """The number of the file's rows, if these are only a sample."""
    stands_for: np.ndarray | None = None
    """For each row of such a sample, unless all had the same chance to be drawn."""

    def __len__(self) -> int:
        return len(self.lines)

    def take(self, rows: np.ndarray) -> Self:
        columns = [each.take(rows) for each in self.columns]
        taken = replace(self, columns=columns, lines=self.lines[rows], row_numbers=self.row_numbers[rows])
        return taken if self.stands_for is None else replace(taken, stands_for=self.stands_for[rows])

    def without(self, rows: np.ndarray, what: str) -> Self:
        """With a note that says so."""
        if not len(rows):
            return self
        lines = listed([str(line) for line in self.lines[rows]], 5)
        kept = self.take(np.setdiff1d(np.arange(len(self)), rows))
        return replace(kept, notes=[*self.notes, f"{self.path}: {what} is left out ({self.unit} {lines})."])

    def scratch(self) -> Self:
        """A copy for a trial reading, which leaves no trace in this one."""
        return replace(self, columns=list(self.columns), notes=[], habits={})

    def column(self, name: str) -> int | None:
        """An exact match if there is one; else whatever the case."""
        for lookup, key in zip(self._lookups, (trimmed(name), folded(name)), strict=True):
            if len(matches := lookup.get(key, [])) > 1:
                raise InputError(f"{self.path} has {len(matches)} columns named '{name}'")
            if matches:
                return matches[0]
        return None

    def require(self, name: str) -> int:
        column = self.column(name)
        if column is None:
            raise InputError(f"{self.path} has no column '{name}'; its columns are {listed(self.header)}")
        return column

    def require_short_cells(self, columns: Iterable[int | None]) -> None:
        """Before any pattern or model is set to work on them. None is a column that this table lacks."""
        for column in (each for each in columns if each is not None):
            cells = self.columns[column]
            if is_text(cells.type) and cells.nbytes > LONGEST_CELL:
                lengths = np.asarray(pc.utf8_length(cells).fill_null(0))
                if lengths.max() > LONGEST_CELL:
                    raise InputError(
                        f"{self.place(int(lengths.argmax()), column)} holds {lengths.max():,} characters; "
                        f"the limit is {LONGEST_CELL:,}. "
                        f"Shorten such cells, or name the column in {setting('ignore')}"
                    )

    def place(self, row: int, column: int | None = None) -> str:
        where = f"{self.path}, {self.unit} {self.lines[row]}"
        return where if column is None else f"{where}, column '{self.header[column]}'"

    def cells(self, column: int) -> pa.ChunkedArray:
        """As text, without padding."""
        return _as_text(self.columns[column])

    def text(self, column: int) -> pd.Series:
        return self.cells(column).to_pandas()

    @remembered
    def sample(self, column: int) -> pa.ChunkedArray:
        """Evenly spaced cells that are not missing."""
        cells = self.columns[column]
        if len(cells) >= 20 * SAMPLE_ROWS:
            few = present(_as_text(cells.take(np.arange(0, len(cells), len(cells) // SAMPLE_ROWS))))
            if 2 * len(few) > SAMPLE_ROWS:
                return few
        cells = present(_as_text(cells))
        step = len(cells) // SAMPLE_ROWS
        return cells.take(np.arange(0, len(cells), step)) if step > 1 else cells

    @cached_property
    def _lookups(self) -> tuple[dict[str, list[int]], dict[str, list[int]]]:
        exact: dict[str, list[int]] = {}
        loose: dict[str, list[int]] = {}
        for index, heading in enumerate(self.header):
            exact.setdefault(heading, []).append(index)
            loose.setdefault(folded(heading), []).append(index)
        return exact, loose


def is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string())


def is_list(kind: pa.DataType) -> bool:
    return pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind)


def is_missing(cells: Any) -> Any:
    return pc.is_in(pc.utf8_lower(cells), NO_VALUE)


def present(cells: Any) -> Any:
    return cells.filter(pc.invert(is_missing(cells)))


def matches(cells: Any, pattern: str) -> np.ndarray:
    """Whether each whole cell fits the pattern, which is in RE2's syntax."""
    return np.asarray(pc.match_substring_regex(cells, f"^(?:{pattern})$"), bool)


def trimmed(name: str) -> str:
    return unicodedata.normalize("NFC", str(name).strip())


def folded(name: str) -> str:
    return " ".join(trimmed(name).casefold().split())


def natural_key(name: str) -> tuple[list[object], str]:
    """Puts `part2` before `part10`."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]+)", name))], name


def listed(names: list[str], most: int = 12) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def rounded(value: float, digits: int = 4) -> str:
    return f"{value:,.0f}" if 999.5 <= abs(value) < 1e15 else f"{value:.{digits}g}"


def _as_text(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_struct(cells.type) and "path" in cells.type.names:
        cells = pc.struct_field(cells, "path")
    if pa.types.is_nested(cells.type) or cells.type in (pa.binary(), pa.large_binary()):
        cells = pc.if_else(cells.is_valid(), "[...]", "")
    elif not is_text(cells.type):
        values = cells.to_pandas(integer_object_nulls=True)
        cells = pa.table({"text": values.astype("string")})[0]
    return pc.utf8_trim_whitespace(cells.fill_null("") if cells.null_count else cells)


def checked_header(path: Path, names: list[str]) -> list[str]:
    if len(names) > MOST_COLUMNS:
        raise InputError(f"{path} has {len(names):,} columns; the limit is {MOST_COLUMNS:,}. Use a .npz file")
    return [trimmed(name) for name in names]


def typed_table(path: Path, names: list[str], columns: list[pa.ChunkedArray], rows: np.ndarray) -> Table:
    """For columns that have types of their own, as a Parquet file's and a data frame's do."""
    typed = frozenset(index for index, each in enumerate(columns) if "string" not in str(each.type))
    return Table(path, checked_header(path, names), columns, rows, rows, "row", typed=typed)


def joined(pieces: Sequence[Table]) -> Table:
    return replace(
        pieces[-1],
        columns=[_joined_column(pieces, column) for column in range(len(pieces[0].header))],
        lines=np.concatenate([piece.lines for piece in pieces]),
        row_numbers=np.concatenate([piece.row_numbers for piece in pieces]),
        notes=[note for piece in pieces for note in piece.notes],
    )


def _joined_column(pieces: Sequence[Table], column: int) -> pa.ChunkedArray:
    """The parts of a folder may each have guessed a type of their own."""
    parts = [piece.columns[column] for piece in pieces]
    if len({part.type for part in parts}) > 1:
        parts = [piece.cells(column).cast(pa.large_string()) for piece in pieces]
    return pa.chunked_array([chunk for part in parts for chunk in part.chunks], parts[0].type)
