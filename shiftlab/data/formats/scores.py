"""A model as a table of class scores: a column for each class, a row for each row of the target's file."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from shiftlab.data.cells.categories import TRUTHS
from shiftlab.data.cells.numbers import numbers, numeric_share
from shiftlab.data.errors import InputError, setting
from shiftlab.data.formats.score_rows import SAVED_INDEX, ScoredData, row_order
from shiftlab.data.formats.spreadsheet_text import as_written
from shiftlab.data.formats.tables import read_table, table_chunks
from shiftlab.data.labels import class_key, is_plainly_quantity
from shiftlab.data.quantity import COLUMNS
from shiftlab.data.raw import Origin
from shiftlab.data.reading import Reading
from shiftlab.data.rows import Rows
from shiftlab.data.table import Table, folded, listed, matches

PREFIXES = ("probability_", "score_")
"""Those of predictions.csv, which is therefore a score file."""
PREDICTION, UNFAMILIAR = "prediction", "unfamiliar"
NOT_CLASSES = ("row", PREDICTION, "id", *SAVED_INDEX)
SMALLEST_PROBABILITY = 1e-12
FEWEST_IDS = 5


def read_scores(
    origin: Origin,
    class_names: Sequence[str],
    target: Rows,
    data: ScoredData | None = None,
    row_by_row: bool = False,
) -> np.ndarray:
    """Logits (rows, classes). With `row_by_row`, what a 0 stands for does not depend on the other rows.

    Without classes, they are a quantity's predictions, each with a range of no width.
    """
    if not class_names:
        table = read_table(origin, [PREDICTION], Reading())
        column = _predictions_column(table, data or ScoredData())
        free = [at for at in range(len(table.header)) if at != column]
        found = numbers(table, column, allow_missing=False)[
            row_order(origin, table, free, target, data or ScoredData())
        ]
        return np.repeat(found[:, None], len(COLUMNS), 1).astype(np.float32)
    scores = ScoreTable(origin, class_names, data or ScoredData())
    return scores.logits(row_by_row)[scores.order(target)]


def holds_a_quantity(origin: Origin, data: ScoredData) -> bool:
    """Whether it is one column of predictions that can be no probabilities and no classes."""
    with suppress(InputError):
        table = read_table(origin, [PREDICTION], Reading())
        if not any(name.lower().startswith(PREFIXES) for name in table.header):
            values = numbers(table, column := _predictions_column(table, data))
            are_chances = ((values >= 0) & (values <= 1)).all()
            return not are_chances and is_plainly_quantity(table.text(column))
    return False


def _predictions_column(table: Table, data: ScoredData) -> int:
    if (column := table.column(PREDICTION)) is not None:
        return column
    if len(table.header) == 1:
        return 0
    if len(found := _headings(table, data, ())) != 1:
        raise InputError(f"{table.path} needs one column of predictions; head it '{PREDICTION}'")
    return next(iter(found))


def read_choices(origin: Origin, class_names: Sequence[str], target: Rows, data: ScoredData) -> np.ndarray:
    """Each row's class: the one that a column `prediction` names, or else the one with the highest score."""
    scores = ScoreTable(origin, class_names, data)
    named = scores.predictions()
    return (scores.logits().argmax(1) if named is None else named)[scores.order(target)]


class ScoreTable:
    """Its rows are in the file's own order."""

    def __init__(self, origin: Origin, class_names: Sequence[str], data: ScoredData) -> None:
        self.origin, self.class_names, self.data = origin, class_names, data
        self.table = _under_header(lambda expected: read_table(origin, expected, Reading()), class_names)
        self.headings = _headings(self.table, data, class_names)

    def order(self, target: Rows) -> np.ndarray:
        free = [column for column in range(len(self.table.header)) if column not in self.headings]
        return row_order(self.origin, self.table, free, target, self.data)

    def logits(self, row_by_row: bool = False) -> np.ndarray:
        """Scores that are not negative, and sum to 1 or 100, are probabilities."""
        is_single = len(self.headings) == 1 and len(self.class_names) == 2
        scores = self._from_one_column() if is_single else self._from_each_column()
        total = 100 if scores[0].sum() > 10 else 1
        # The tolerance allows for probabilities that were rounded to two decimals.
        tolerance = max(0.02, 0.005 * scores.shape[1])
        if (scores >= 0).all() and np.abs(scores.sum(1) / total - 1).max() <= tolerance:
            scores = scores / total
            # A 0 is known only to lie below the file's other values, so one-hot rows stay finite.
            floor = max(min(scores[scores > 0].min(initial=1) / 2, 1e-4), SMALLEST_PROBABILITY)
            scores = np.log(scores.clip(SMALLEST_PROBABILITY if row_by_row else floor))
        return scores.astype(np.float32)

    def predictions(self) -> np.ndarray | None:
        """The classes that the model itself names, if the table has them."""
        positions = {class_key(name): index for index, name in enumerate(self.class_names)}
        named = np.array([positions.get(class_key(name), -1) for name in _predicted(self.table)])
        return named if len(named) and (named >= 0).all() else None

    def _from_each_column(self) -> np.ndarray:
        found = list(map(self._column_of, self.class_names))
        missing = [
            name for at, name in enumerate(self.class_names) if found[at] is None or found[at] in found[:at]
        ]
        extra = [name for column, name in self.headings.items() if column not in found]
        faults = []
        if missing:
            faults.append(f"lacks the classes {listed(missing)}")
        if extra:
            faults.append(f"has columns that are no class of the target: {listed(extra)}")
        if faults:
            raise InputError(f"{self.origin} {' and '.join(faults)}")
        return np.stack(
            [numbers(self.table, each, allow_missing=False) for each in found if each is not None], 1
        )

    def _from_one_column(self) -> np.ndarray:
        (column,) = self.headings
        scored = [name for name in self.class_names if self._column_of(name) is not None]
        position = self.class_names.index(scored[0]) if scored else self._positive(column)
        chances = numbers(self.table, column, allow_missing=False)
        if len(bad := np.flatnonzero((chances < 0) | (chances > 1))):
            raise InputError(
                f"{self.table.place(bad[0], column)}: {chances[bad[0]]:g} is no probability. "
                "A single column of scores must lie between 0 and 1"
            )
        return np.stack([1 - chances, chances] if position else [chances, 1 - chances], 1)

    def _positive(self, column: int) -> int:
        """The class that was named as such. Of 0 and 1, or no and yes, it is the second."""
        keys = [folded(class_key(name)) for name in self.class_names]
        answers = [TRUTHS.get(key) for key in keys]
        named = None if self.data.positive is None else folded(class_key(self.data.positive))
        candidates = {keys.index(named)} if named in keys else set()
        if set(answers) == {"yes", "no"}:
            candidates.add(answers.index("yes"))
        if len(candidates) != 1:
            first, second = (f"probability_{name}" for name in self.class_names)
            raise InputError(
                f"Which class is the column '{self.table.header[column]}' of {self.origin} the probability "
                f"of? Head it {first} or {second}"
            )
        return candidates.pop()

    def _column_of(self, name: str) -> int | None:
        for key in (class_key, folded):
            found = [column for column, heading in self.headings.items() if key(heading) == key(name)]
            if len(found) > 1:
                raise InputError(f"{self.origin} has {len(found)} columns named '{name}'")
            if found:
                return found[0]
        return None


def scored_classes(
    origin: Origin, data: ScoredData, others: Callable[[], Iterable[str]] = tuple
) -> list[str]:
    """The classes of a score file, where no source says what they are.

    A single column names at most one. The rest must come from its predictions, or from the `others`.
    """
    if isinstance(origin, Path) and not origin.exists():
        raise InputError(f"{origin} does not exist")
    if isinstance(origin, Path):
        numbered = list(map(str, range(-1, 100)))
        table = _under_header(lambda expected: next(table_chunks(origin, expected, Reading())), numbered)
    else:
        table = origin.require_table()
    headings = _headings(table, data, ())
    if len(headings) > 1:
        return list(headings.values())
    named = [*others(), *set(_predicted(table)), *filter(None, [data.positive])]
    found = {folded(class_key(name)): name for name in reversed(named) if name}
    for column, heading in headings.items():
        if len(found) < 2 and heading != table.header[column]:
            found.setdefault(folded(class_key(heading)), heading)
    if found and found.keys() <= {"0", "1"}:
        found = {"0": "0", "1": "1"}
    if not headings or len(found) != 2:
        raise InputError(
            f"{origin} needs a column of scores for each class, headed by that class's name. "
            f"For two classes one column is enough, if you name both in {setting('classes')}"
        )
    return list(found.values())


def _under_header(read: Callable[[list[str]], Table], class_names: Sequence[str]) -> Table:
    """A header of numbered classes is found only if they are expected, but then a row may pass for it."""
    names = ["row", PREDICTION, *(prefix + name for prefix in (*PREFIXES, "") for name in class_names)]
    with suppress(InputError):
        return read([name for name in names if not name.lstrip("-").isdigit()])
    return read(names)


def _headings(table: Table, data: ScoredData, class_names: Sequence[str]) -> dict[int, str]:
    """The columns of scores, each with its heading less any prefix."""
    names = {at: name for at, name in enumerate(table.header) if folded(name) != folded(data.id or "")}
    for prefix in PREFIXES:
        if found := {
            at: name[len(prefix) :] for at, name in names.items() if name.lower().startswith(prefix)
        }:
            return found
    classes, others = set(map(folded, class_names)), (*NOT_CLASSES, folded(data.label or ""))
    return {
        at: name
        for at, name in names.items()
        if folded(name) in classes or (folded(name) not in others and not _names_rows(table, at))
    }


def _names_rows(table: Table, column: int) -> bool:
    """Text, or whole numbers that all differ and stand beside fractions."""

    def is_whole(at: int) -> bool:
        return bool(matches(table.sample(at), r"\d+").all())

    cells = table.sample(column)
    if len(cells) and numeric_share(table, column) < 0.5:
        return True
    all_differ = len(cells.unique()) == len(cells) >= FEWEST_IDS
    scores = (
        at for at in range(len(table.header)) if len(table.sample(at)) and numeric_share(table, at) > 0.5
    )
    return all_differ and is_whole(column) and not all(map(is_whole, scores))


def _predicted(table: Table) -> list[str]:
    column = table.column(PREDICTION)
    return [] if column is None else list(map(as_written, table.text(column)))
