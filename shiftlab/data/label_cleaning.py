"""Labels as people type them: other spellings of one class, and marks for "not known"."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shiftlab.data.cells.numbers import numbers, numeric_share
from shiftlab.data.errors import InputError, setting
from shiftlab.data.labels import class_key, spelling_key
from shiftlab.data.raw import Raw
from shiftlab.data.reading import Reading
from shiftlab.data.table import NO_VALUE, Table, folded, is_list, listed, typed_table

PLAIN_WORDS = ("none", "unknown", "missing")
"""These are classes, unless they also stand among numbers."""
MARKS = frozenset(NO_VALUE.to_pylist()) - {""}


class Labels(NamedTuple):
    names: np.ndarray
    """Text, and empty where there is none."""
    notes: list[str]


def cleaned(raw: Raw, column: int | None, reading: Reading, classes: Sequence[str] | None) -> Labels:
    """`column` holds a table's labels. `classes` are the source's, for a file that is not the source."""
    if raw.table is not None and column is not None and is_list(raw.table.columns[column].type):
        raise InputError(
            f"The labels of {raw.path} are lists of tags, but a model gives each row one class. "
            "Keep one tag a row, or adapt once for each tag"
        )
    written = raw.labels if raw.table is None or column is None else raw.table.text(column)
    codes, distinct = pd.factorize(written)
    counts = dict(zip(map(str, distinct), np.bincount(codes).tolist(), strict=True))
    marks = [name for name in counts if folded(name) in map(folded, reading.no_label)]
    if not reading.exact_labels and raw.images is None:
        for index, name in enumerate(counts):
            may_be_mark = name not in marks and _is_mark(name, counts, classes)
            if may_be_mark and (classes is not None or _means_no_label(raw, column, name, codes == index)):
                marks.append(name)
    named = {name: count for name, count in counts.items() if name and name not in marks}
    usual = (
        dict(zip(named, named, strict=True))
        if reading.exact_labels
        else _usual_spellings(named, classes or ())
    )
    notes = [f"{raw.path}: '{name}' is read as no label ({counts[name]:,} rows)." for name in marks]
    if merged := [f"'{name}' as '{own}'" for name, own in usual.items() if class_key(name) != class_key(own)]:
        notes.append(
            f"{raw.path}: other spellings count as one class ({listed(merged, 4)}). "
            f"If they are different classes, set {setting('exact_labels')}."
        )
    return Labels(np.array([usual.get(name, "") for name in counts], object)[codes], notes)


def quantities(raw: Raw, column: int | None, reading: Reading) -> np.ndarray:
    """Labels that are numbers, read as a column of numbers is. NaN where there is none."""
    if raw.table is None or column is None:
        assert raw.labels is not None
        cells = pa.chunked_array([pa.array(raw.labels, pa.string())])
        raw, column = Raw(raw.path, typed_table(raw.path, ["y"], [cells], np.arange(1, len(raw) + 1))), 0
    table = raw.require_table()
    if reading.no_label:
        is_mark = pc.is_in(pc.utf8_lower(table.cells(column)), pa.array(list(map(folded, reading.no_label))))
        table = table.scratch()
        table.columns[column] = pc.if_else(is_mark, "", table.cells(column))
    return numbers(table, column)


def need_exact_labels(classes: Sequence[str]) -> bool:
    """Whether cleaning would merge some of these classes, or doubt one."""
    is_doubted = (_is_mark(name, classes, None) and folded(name) not in PLAIN_WORDS for name in classes)
    return len(set(map(spelling_key, classes))) < len(classes) or any(is_doubted)


def _is_mark(name: str, names: Iterable[str], classes: Sequence[str] | None) -> bool:
    if folded(name) not in MARKS or spelling_key(name) in map(spelling_key, classes or ()):
        return False
    return not (name.strip("-–—") == "" and any(each.strip("+") == "" for each in names if each))


def _means_no_label(raw: Raw, column: int | None, name: str, rows: np.ndarray) -> bool:
    """`NA` may be North America. The file's other gaps tell, or else the user must."""
    is_word = folded(name) in PLAIN_WORDS
    if raw.table is not None and _marks_other_gaps(raw.table, column, name, rows, numbers_only=is_word):
        return True
    if is_word:
        return False
    raise InputError(
        f"{raw.place(int(rows.argmax()))}: is '{name}' a class, or does it mean that the row has no label "
        f"({rows.sum():,} rows have it)? If it is a class, set {setting('exact_labels')}; "
        f"if it is none, name it in {setting('no_label')}"
    )


def _marks_other_gaps(
    table: Table, label: int | None, mark: str, rows: np.ndarray, numbers_only: bool
) -> bool:
    for column in set(range(len(table.header))) - {label}:
        same = np.asarray(pc.equal(table.cells(column), mark), bool)
        if same.any() and len(table.sample(column)):
            is_copy = (same == rows).all()
            if numeric_share(table, column) > 0.9 or not (numbers_only or is_copy):
                return True
    return False


def _usual_spellings(counts: dict[str, int], classes: Sequence[str]) -> dict[str, str]:
    """The source's own spelling, or else the commonest."""
    groups = defaultdict(list)
    for name in sorted(counts, key=lambda name: (-counts[name], len(name), name)):
        groups[spelling_key(name)].append(name)
    known = {spelling_key(name): name for name in classes}
    usual = {name: known.get(key, names[0]) for key, names in groups.items() for name in names}
    return {name: name if class_key(name) == class_key(own) else own for name, own in usual.items()}
