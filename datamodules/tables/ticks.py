"""Answers with several ticks, such as `Bus;Tram` or a list of names."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shiftlab.datamodules.tables.table import MISSING, Table, folded, is_list, is_text, remembered

SEPARATORS = (";|", ";|,")
"""A comma counts only where nothing else separates, since a choice may have one in it."""
MOST_CHOICES, LONGEST_CHOICE, FEWEST_CELLS = 200, 10, 10
LIST_MARKS = "[]{}'\" "


def tick_separators(table: Table, column: int) -> str | None:
    """The marks between the ticks, if a few choices come again in many combinations."""
    kind = table.columns[column].type
    if is_list(kind):
        return SEPARATORS[0] if is_text(kind.value_type) else None
    cells = table.sample(column).to_pylist()
    for separators in SEPARATORS:
        if (
            len(cells) < FEWEST_CELLS
            or sum(separators[-1] in cell or ";" in cell for cell in cells) < len(cells) / 20
        ):
            continue
        answers = [_ticked(cell, separators) for cell in set(cells)]
        uses, sizes = Counter(choice for each in answers for choice in each), set(map(len, answers))
        recurring = sum(count for count in uses.values() if count > 1) / max(1, uses.total())
        # Always two parts, as in `Paris, France`, are one name.
        varies = len(sizes) > 1 or "," not in separators
        is_short = np.mean([len(choice.split()) for choice in uses] or [0]) <= LONGEST_CHOICE
        if len(uses) <= min(MOST_CHOICES, len(answers)) and recurring > 0.8 and varies and is_short:
            return separators
    return None


@remembered
def ticks(table: Table, column: int, separators: str) -> tuple[np.ndarray, list[frozenset[str]]]:
    """Each row's position among the column's different answers, and each answer's choices."""
    stored = table.columns[column]
    cells = (
        pc.binary_join(stored.cast(pa.list_(pa.string())), ";").fill_null("")
        if is_list(stored.type)
        else table.cells(column)
    )
    coded = pc.dictionary_encode(cells.combine_chunks())
    return np.asarray(coded.indices), [_ticked(cell, separators) for cell in coded.dictionary.to_pylist()]


def _ticked(cell: str, separators: str) -> frozenset[str]:
    choices = frozenset(folded(each.strip(LIST_MARKS)) for each in re.split(f"[{separators}]", cell))
    return choices - (set(MISSING) - {"none"})
