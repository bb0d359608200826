"""What a column's cells hold, in the user's own units."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np

from shiftlab.data.cells.categories import categories, ticks
from shiftlab.data.cells.numbers import unit_of
from shiftlab.data.raw import Raw
from shiftlab.data.rows import dense
from shiftlab.data.steps.columns import Columns, date_values, numeric_values
from shiftlab.data.steps.matrix import Matrix, Vectors, as_matrix
from shiftlab.data.steps.outliers import usual_range

LEVELS = (0.05, 0.25, 0.5, 0.75, 0.95)
SAMPLE_VALUES, SAMPLE_TEXTS, EXTREMES = 20_000, 500, 5
WHOLE_ROW = "the features"


@dataclass(frozen=True)
class Summary:
    """One column of one file, in a few numbers."""

    rows: int
    missing: float
    quantiles: list[float] | None = None
    """Of numbers, at LEVELS, without outliers."""
    bounds: list[float] | None = None
    unit: str = ""
    novelty: float = 0.0
    """Of categories and texts: the share of rows to expect with a value, or only words, never seen."""

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value or name in ("rows", "missing")}


@dataclass
class Cells:
    """Gathered over a file's pieces."""

    rows: int = 0
    gaps: int = 0
    sample: np.ndarray = field(default_factory=lambda: np.zeros(0))
    stride: int = 1
    extremes: list[tuple[float, str]] = field(default_factory=list)
    """The least and the greatest values, each with its place."""
    unit: str = ""
    counts: Counter[str] = field(default_factory=Counter)
    texts: int = 0
    unknown_texts: int = 0

    def add_numbers(self, values: np.ndarray, raw: Raw) -> Self:
        given = np.flatnonzero(~np.isnan(values))
        new = Cells(len(values), len(values) - len(given), values[given])
        if len(given) > 2 * EXTREMES:
            order = np.argpartition(new.sample, [EXTREMES, -EXTREMES])
            given = given[np.append(order[:EXTREMES], order[-EXTREMES:])]
        new.extremes = [(float(values[row]), _place(raw, row)) for row in given.tolist()]
        return self.add(new)

    def add(self, other: "Cells") -> Self:
        self.rows, self.gaps, self.unit = (
            self.rows + other.rows,
            self.gaps + other.gaps,
            self.unit or other.unit,
        )
        self.texts, self.unknown_texts = self.texts + other.texts, self.unknown_texts + other.unknown_texts
        self.counts.update(other.counts)
        stride = max(self.stride, other.stride)
        self.sample = np.concatenate([each.sample[:: stride // each.stride] for each in (self, other)])
        self.stride = stride
        while len(self.sample) > SAMPLE_VALUES:
            self.sample, self.stride = self.sample[::2], 2 * self.stride
        every = sorted(self.extremes + other.extremes)
        self.extremes = every if len(every) <= 2 * EXTREMES else every[:EXTREMES] + every[-EXTREMES:]
        return self

    def summary(self) -> Summary:
        missing = self.gaps / max(1, self.rows)
        if not len(self.sample):
            singles = sum(count == 1 for count in self.counts.values())
            novelty = self.unknown_texts / self.texts if self.texts else singles / max(1, self.rows)
            return Summary(self.rows, missing, novelty=novelty)
        skipped = [each for each, _ in self.extremes] if self.stride > 1 else []
        low, high = usual_range(np.append(self.sample, skipped))
        usual = self.sample[(self.sample >= low) & (self.sample <= high)]
        return Summary(self.rows, missing, np.quantile(usual, LEVELS).tolist(), [low, high], self.unit)


def gather(columns: defaultdict[str, Cells], step: Any, raw: Raw, names: Sequence[str] | None) -> None:
    """Adds the cells that one step reads. `names` are those of a feature file's columns, if it has any."""
    if isinstance(step, Columns):
        _add_columns(columns, step, raw)
    elif isinstance(step, Matrix):
        _add_matrix(columns, step, raw, WHOLE_ROW, names or step.names())
    elif isinstance(step, Vectors):
        matrix = Matrix.from_json(step.matrix)
        _add_matrix(columns, matrix, as_matrix(raw, step.column), step.column, matrix.names(step.column))
    elif step.kind in ("tfidf", "sentences"):
        _add_texts(columns, step, raw)


def _add_columns(columns: defaultdict[str, Cells], step: Columns, raw: Raw) -> None:
    table = raw.require_table()
    for each in step.numeric:
        column = columns[each["name"]].add_numbers(numeric_values(table, each), raw)
        column.unit = column.unit or unit_of(table, table.require(each["name"]))
    for each in step.categorical:
        column, (spellings, keys) = columns[each["name"]], categories(table, table.require(each["name"]))
        for key, count in zip(keys, np.bincount(spellings).tolist(), strict=True):
            column.counts[key] += count
        column.rows, column.gaps = column.rows + len(table), column.gaps + column.counts.pop("", 0)
    for each in step.dates or ():
        column = columns[each["name"]]
        column.rows += len(table)
        column.gaps += int(date_values(table, each).isna().sum())
    for each in step.ticks or ():
        rows, answers = ticks(table, table.require(each["name"]), each["separators"])
        column = columns[each["name"]]
        column.rows += len(table)
        column.gaps += int(np.array([not answer for answer in answers])[rows].sum())


def _add_texts(columns: defaultdict[str, Cells], step: Any, raw: Raw) -> None:
    table = raw.require_table()
    for name in step.columns:
        column, cells = columns[name], table.text(table.require(name))
        column.rows, column.gaps = column.rows + len(cells), column.gaps + int((cells == "").sum())
        if step.kind == "tfidf":
            sample = cells[cells != ""].iloc[:: 1 + len(cells) // SAMPLE_TEXTS].str.normalize("NFC")
            column.texts += len(sample)
            column.unknown_texts += step.knows_a_word_of(sample).count(False)


def _add_matrix(
    columns: defaultdict[str, Cells], step: Matrix, raw: Raw, whole: str, names: Sequence[str]
) -> None:
    """Wide rows are checked by their size alone."""
    matrix: Any = raw.matrix
    if step.counts or matrix.shape[1] != step.width:
        return
    if step.mean is None:
        sizes = np.concatenate(
            [np.square(dense(matrix[at : at + 1000]), dtype=float).mean(1) for at in range(0, len(raw), 1000)]
        )
        columns[whole].add_numbers(np.sqrt(sizes), raw)
        return
    for column, values in enumerate(dense(matrix).T):
        if str(column) not in (step.left_out or ()):
            columns[names[column]].add_numbers(values.astype(float), raw)


def _place(raw: Raw, row: int) -> str:
    return f"row {raw.number(row)}" if raw.table is None else f"{raw.table.unit} {raw.table.lines[row]}"
