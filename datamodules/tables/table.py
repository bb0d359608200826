"""A table in memory. Cells stay text until a column is asked for, so that `NA` and `007` can be classes."""

import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd

from shiftlab.datamodules.rows import DataError

MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-")
INFINITE = r"(?i)[+-]?(inf|infinity|∞)"
GROUPED = r"[+-]?[1-9]\d{{0,2}}([{group} \xa0']\d{{3}})+([{mark}]\d*)?"
PLAIN = r"[+-]?(\d+([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?"
OTHER_MARK = {".": ",", ",": "."}
SAMPLE_ROWS = 2000
Method = TypeVar("Method", bound=Callable[..., Any])


def _remembered(method: Method) -> Method:
    """A column is looked at several times before a run starts. Callers must not change what they get."""

    @wraps(method)
    def remembering(table: "Table", *arguments: Any, **options: Any) -> Any:
        found, key = table.__dict__.setdefault("_found", {}), (method.__name__, *arguments, *options.items())
        if key not in found:
            found[key] = method(table, *arguments, **options)
        return found[key]

    return cast(Method, remembering)


@dataclass(frozen=True)
class Table:
    path: Path
    header: list[str]
    frame: pd.DataFrame
    """Columns by position. The index is each row's place in the file."""
    unit: str = "line"
    usual_mark: str | None = None
    """The decimal mark that the user or the file's format implies."""

    def __len__(self) -> int:
        return len(self.frame)

    def column(self, name: str) -> int | None:
        """An exact match if there is one; else whatever the case."""
        for lookup, key in zip(self._lookups, (trimmed(name), folded(name)), strict=True):
            if len(matches := lookup.get(key, [])) > 1:
                raise DataError(f"{self.path} has {len(matches)} columns named '{name}'")
            if matches:
                return matches[0]
        return None

    def require(self, name: str) -> int:
        column = self.column(name)
        if column is None:
            raise DataError(f"{self.path} has no column '{name}'; its columns are {listed(self.header)}")
        return column

    def place(self, row: int, column: int | None = None) -> str:
        where = f"{self.path}, {self.unit} {self.frame.index[row]}"
        return where if column is None else f"{where}, column '{self.header[column]}'"

    def text(self, column: int) -> pd.Series:
        return self.frame[column].astype("str").fillna("").str.strip()

    @_remembered
    def numeric_share(self, column: int) -> float:
        """Of the cells that are not missing, in a sample; NaN if they all are."""
        cells = self.sample(column).str.replace("−", "-")
        return float((_fits(cells, ".") | _fits(cells, ",") | cells.str.fullmatch(INFINITE)).mean())

    @_remembered
    def numbers(self, column: int, allow_missing: bool = True) -> np.ndarray:
        """float64, with NaN where a value is missing."""
        if self.frame[column].dtype.kind in "iuf":
            values = self.frame[column].to_numpy(float, na_value=np.nan)
            missing = np.isnan(values)
        else:
            cells = self.text(column).str.replace("−", "-")
            mark = self._mark(column, cells)
            digits = cells.where(_fits(cells, mark)).str.replace(
                f"[{OTHER_MARK[mark]} \xa0'+]", "", regex=True
            )
            values = digits.str.replace(",", ".").astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)
            missing = cells.str.lower().isin(MISSING).to_numpy()
        if len(
            bad := np.flatnonzero(~(np.abs(values) < np.finfo(np.float32).max) & ~(missing & allow_missing))
        ):
            raise DataError(
                f"{self.place(bad[0], column)}: '{self.text(column).iloc[bad[0]]}' is not a finite number"
            )
        return values

    @_remembered
    def sample(self, column: int) -> pd.Series:
        """Evenly spaced cells that are not missing."""
        cells = self.text(column)
        cells = cells[~cells.str.lower().isin(MISSING)]
        return cells.iloc[:: max(1, len(cells) // SAMPLE_ROWS)]

    def _mark(self, column: int, cells: pd.Series) -> str:
        """The column's own evidence, then the other columns', then what is usual for the format."""
        has_comma = cells.str.contains(",", regex=False)
        if not has_comma.any() and not self._has_commas and self.usual_mark != ",":
            return "."
        mark = _winner(_evidence(cells)) or _winner(self._file_evidence) or self.usual_mark
        if mark is None and has_comma.any() and _fits(cells[has_comma], ".").all():
            row = int(np.argmax(has_comma))
            raise DataError(
                f"{self.place(row, column)}: the comma in '{cells.iloc[row]}' "
                "may mark decimals or thousands; "
                "save the numbers without thousands separators, or set decimal to point or comma"
            )
        return mark or "."

    @cached_property
    def _has_commas(self) -> bool:
        return any(self.text(column).str.contains(",", regex=False).any() for column in self.frame)

    @cached_property
    def _file_evidence(self) -> Counter[str]:
        return sum((_evidence(self.sample(column)) for column in self.frame), Counter())

    @cached_property
    def _lookups(self) -> tuple[dict[str, list[int]], dict[str, list[int]]]:
        exact: dict[str, list[int]] = {}
        loose: dict[str, list[int]] = {}
        for index, heading in enumerate(self.header):
            exact.setdefault(heading, []).append(index)
            loose.setdefault(folded(heading), []).append(index)
        return exact, loose


def trimmed(name: str) -> str:
    return unicodedata.normalize("NFC", str(name).strip())


def folded(name: str) -> str:
    return " ".join(trimmed(name).casefold().split())


def listed(names: list[str], most: int = 12) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def _fits(cells: pd.Series, mark: str) -> pd.Series:
    patterns = (each.format(mark=mark, group=OTHER_MARK[mark]) for each in (PLAIN, GROUPED))
    return cells.str.fullmatch(f"({'|'.join(patterns)})")


def _evidence(cells: pd.Series) -> Counter[str]:
    """How many cells are numbers with one decimal mark only."""
    point, comma = _fits(cells, "."), _fits(cells, ",")
    return Counter({".": int((point & ~comma).sum()), ",": int((comma & ~point).sum())})


def _winner(evidence: Counter[str]) -> str | None:
    return max(".,", key=lambda mark: evidence[mark]) if evidence.total() else None
