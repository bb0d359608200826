"""A random sample of a table of any length, drawn in one pass. A rare class keeps its rows."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from shiftlab.data.rows import own_stream, piece_rows
from shiftlab.data.table import Table, joined

USUAL_ROWS, MOST_CELLS = 200_000, 50_000_000
"""The committee's members learn from fewer rows than that in any case."""
SPARED_SHARE = 0.25
"""Of the sample's size. So many more rows, shared evenly among the classes, may be kept for the rare ones."""


@dataclass(frozen=True)
class Sampling:
    """`rows` is None for the usual number, and 0 for all. Those with the `wanted` numbers are always kept."""

    rows: int | None = 0
    classes_of: Callable[[Table], np.ndarray] = lambda table: np.zeros(len(table), int)
    wanted: Sequence[int] = ()
    is_weighted: bool = True
    """Whether weights undo the favour to rare classes."""

    def __call__(self, pieces: Iterable[Table]) -> Table:
        if self.rows == 0:
            return joined(list(pieces))
        random, counts, total = own_stream(), Counter[object](), 0
        tables: list[Table] = []
        draws: list[pd.DataFrame] = []
        for piece in pieces:
            most = self.rows or min(USUAL_ROWS, piece_rows(MOST_CELLS, len(piece.header)))
            drawn = pd.DataFrame({"key": random.random(len(piece)), "class": self.classes_of(piece)})
            if len(counts) <= SPARED_SHARE * most:  # beyond that, the labels are no classes
                counts.update(drawn["class"].value_counts(sort=False).to_dict())
            tables, draws, total = [*tables, piece], [*draws, drawn], total + len(piece)
            if sum(map(len, tables)) > 2 * most:
                table, drawn = self._thinned(tables, draws, most, len(counts))
                tables, draws = [table], [drawn]
        if total <= most:
            return joined(tables)
        table, drawn = self._thinned(tables, draws, most, len(counts))
        weights = _weights(drawn, counts, total) if self.is_weighted else None
        return replace(table, sampled_from=total, stands_for=weights)

    def _thinned(
        self, tables: list[Table], draws: list[pd.DataFrame], most: int, classes: int
    ) -> tuple[Table, pd.DataFrame]:
        """The rows with the lowest keys of all, and those with the lowest of their class."""
        table, drawn = joined(tables), pd.concat(draws, ignore_index=True)
        is_drawn = drawn["key"].rank(method="first") <= most
        is_spared = drawn.groupby("class")["key"].rank(method="first") <= SPARED_SHARE * most / classes
        drawn["spared"] = is_spared & ~is_drawn
        kept = np.flatnonzero(is_drawn | is_spared | np.isin(table.row_numbers, self.wanted))
        return table.take(kept), drawn.iloc[kept]


WHOLE = Sampling()


def _weights(drawn: pd.DataFrame, counts: Counter[object], total: int) -> np.ndarray | None:
    """How many of the table's rows each stands for. None if that is the same for all."""
    if not (rare := drawn["class"][drawn["spared"]].unique().tolist()):
        return None
    is_rare, kept = drawn["class"].isin(rare), drawn["class"].value_counts()
    usual = (total - sum(counts[each] for each in rare)) / max(1, (~is_rare).sum())
    return (
        drawn["class"].map({each: counts[each] / kept[each] for each in rare}).fillna(usual).to_numpy(float)
    )
