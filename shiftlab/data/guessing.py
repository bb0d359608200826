"""Guessing a table's schema: what each column is, and whether it gives the label away."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from shiftlab.data.cells.categories import SEPARATORS, categories, positions, tick_separators
from shiftlab.data.cells.dates import (
    SERIAL,
    TIME,
    assumed_order,
    date_order,
    holds_counted_dates,
    holds_dates,
    moments,
)
from shiftlab.data.cells.numbers import (
    LIMIT,
    are_no_times_of_day,
    decimal_format,
    holds_durations,
    numbers,
    numeric_share,
)
from shiftlab.data.cells.rich import holds_images, holds_vectors, names_images, word_count, words
from shiftlab.data.errors import InputError, setting
from shiftlab.data.giveaways import Values, giveaways
from shiftlab.data.reading import Reading
from shiftlab.data.schema import (
    DOMAIN,
    FORMATS,
    GROUP,
    IDENTITY,
    INPUT,
    KINDS,
    LABEL,
    LEFT_OUT,
    PLAIN_KINDS,
    WEIGHT,
    Column,
    Schema,
)
from shiftlab.data.table import Table, is_missing, listed, matches

LABEL_NAMES = ("label", "class", "target", "y")
ID_NAME = r"(?i:(.*[\W_])?(id|uuid)|index|row|unnamed: \d+|__index_level_\d+__|)|.*[a-z]I[Dd]"
GROUP_NAME = r"(?i).*id"
SERIAL_NAME = r"(?i)(.*[\W_])?(no|nr|number|num|key|code|serial|ref)\.?|#"
TEXT_NAME = (
    r"(?i)(.*[\W_])?(text|message|review|comment|sentence|tweet|title|body|description|query|utterance)s?"
)
WEIGHT_NAME = r"(?i)(sampl(e|ing)|survey|case|row|design|observation)[\W_]*(weights?|wgt|wt)"
IMAGE_NAME = r"(?i).*(image|img|photo|picture|file|path).*"
TEXT_WORDS = 4
ENOUGH_ROWS, MOST_CODES = 20, 30
ROWS_A_GROUP = 3
IDENTIFIER, EMPTY, CONSTANT, ASKED = "an identifier", "empty", "always the same", "as asked"
NESTED = "read as its fields"


def label_column(table: Table, label: str | None) -> int | None:
    if label is not None:
        return table.column(label)
    found = [column for name in LABEL_NAMES if (column := table.column(name)) is not None]
    if len(found) > 1:
        names = listed([table.header[column] for column in found])
        raise InputError(
            f"{table.path} has several columns that could be the label ({names}); set {setting('label')}"
        )
    return found[0] if found else None


def guess_schema(table: Table, label: int | None, told: Reading, others: Sequence[Table] = ()) -> Schema:
    """What the user has `told` stands. `others` have the same columns."""
    given, kept = _given(table, label, told), set(map(table.require, told.keep))
    undecided = [at for at in range(len(table.header)) if at not in given]
    table.require_short_cells([*undecided, *(at for at, each in given.items() if each.role == INPUT)])
    found = dict(given)
    for at, column in given.items():
        if column.role == INPUT and not column.kind:
            found[at] = _guess(table, at, True, others)
    found |= {at: _guess(table, at, at in kept, others) for at in undecided}
    if any(each.role == INPUT and each.kind not in PLAIN_KINDS for each in found.values()):
        # Beside a text or an image, a constant would turn the rows into a table for nothing.
        for at in set(undecided) - kept:
            if found[at].kind in ("number", "category") and len(pc.unique(table.cells(at))) == 1:
                found[at] = found[at]._replace(role=LEFT_OUT, reason=CONSTANT)
    schema = Schema({table.header[at]: _with_format(found[at], table, at) for at in sorted(found)})
    for name in schema.inputs:
        table.require(name)  # two columns may have this name
    if len(images := schema.of_kind("image")) > 1:
        raise InputError(
            f"{table.path} has several columns of images ({listed(images)}); set {setting('ignore')}"
        )
    return _require_inputs(schema, table)


def _given(table: Table, label: int | None, told: Reading) -> dict[int, Column]:
    """Options count for more than a schema, and that for more than a column's own type."""
    given = dict.fromkeys(table.categorical, Column(kind="category"))
    for name, column in told.schema:
        if column.role == INPUT or table.column(name) is not None:
            given[table.require(name)] = column._replace(reason="") if column.role == INPUT else column
    given = {
        at: each._replace(reason=each.reason or ASKED) if each.role == LEFT_OUT else each
        for at, each in given.items()
    }
    given |= {
        at: given[at]._replace(role=INPUT, reason="") for at in map(table.require, told.keep) if at in given
    }
    given |= dict.fromkeys(map(table.require, told.text), Column(kind="text"))
    given |= dict.fromkeys(map(table.require, told.categorical), Column(kind="category"))
    ignored = set(map(table.require, told.ignore))
    fields = tuple(f"{table.header[at]}." for at in ignored & table.nested)
    ignored |= {at for at, name in enumerate(table.header) if name.startswith(fields)}
    given |= dict.fromkeys(ignored, Column(LEFT_OUT, reason=ASKED))
    for role, named in ((IDENTITY, told.id), (DOMAIN, told.domain)):
        # The source need not have the column that names the target's rows.
        if named is not None and (at := table.column(named)) is not None:
            given[at] = Column(role)
    for role, named in ((GROUP, told.group), (WEIGHT, told.weight)):
        # One column may name both the rows and their groups.
        if named is not None and given.get(table.require(named), Column()).role != IDENTITY:
            given[table.require(named)] = Column(role)
    spared = given.keys() | set(map(table.require, told.keep))
    weights = (at for at, name in enumerate(table.header) if re.fullmatch(WEIGHT_NAME, name))
    if told.weight is None and (at := next((at for at in weights if at not in spared), None)) is not None:
        given[at] = Column(WEIGHT)
    return given if label is None else given | {label: Column(LABEL)}


def _with_format(column: Column, table: Table, at: int) -> Column:
    """A format that is left over from another kind gives way too."""
    if column.role != INPUT or (column.format and column.format in FORMATS.get(column.kind, ())):
        return column
    shown = None
    if column.kind == "number":
        shown = decimal_format(table, at)
    elif column.kind == "date":
        shown = date_order(table, at) or assumed_order(table, at)
    elif column.kind == "choices":
        is_typed = column.format and not any(map(str.isalpha, column.format))
        shown = column.format if is_typed else tick_separators(table, at) or SEPARATORS[-1]
    return column._replace(format=shown or "")


def _require_inputs(schema: Schema, table: Table) -> Schema:
    if not schema.inputs:
        raise InputError(f"{table.path} has no column to learn from; {_why_none(table, schema)}")
    return schema


def _guess(table: Table, column: int, is_kept: bool, others: Sequence[Table]) -> Column:
    found = _kind_or_reason(table, column, is_kept, others)
    return Column(kind=found) if found in KINDS else Column(LEFT_OUT, reason=found)


def _kind_or_reason(table: Table, column: int, is_kept: bool, others: Sequence[Table]) -> str:
    name, cells = table.header[column], table.sample(column)
    if column in table.nested:
        return NESTED
    if holds_images(table, column):
        return "image"
    if not len(cells):
        return EMPTY
    share = numeric_share(table, column)
    if share <= 0.5 and holds_vectors(table, column):
        return "vector"
    kinds = len(pc.unique(cells))
    all_differ = kinds > 0.95 * len(cells) and len(cells) >= ENOUGH_ROWS
    if re.fullmatch(IMAGE_NAME, name) and names_images(table, column):
        return "image"
    elsewhere = [(each, own) for each in others if name and (own := each.column(name)) is not None]
    if re.fullmatch(ID_NAME, name) and _names_groups(table, column, elsewhere):
        return "category"
    if re.fullmatch(ID_NAME, name) and not is_kept:
        return IDENTIFIER
    if share < 1 and _is_duration([(table, column), *elsewhere]):
        return "number"
    if (share < 1 or len(cells[0].as_py()) == len("20240131")) and holds_dates(table, column):
        return "date"
    if not re.fullmatch(SERIAL_NAME, name) and holds_counted_dates(table, column):
        return "date"
    if re.fullmatch(SERIAL, cells[0].as_py()) and any(
        len(each.sample(own)) and holds_dates(each, own) for each, own in elsewhere
    ):
        return "date"  # they lost their format in this file alone
    if share < 0.9 and not re.fullmatch(TEXT_NAME, name) and tick_separators(table, column):
        return "choices"
    if share > 0.5:
        kind = _among_numbers(table, column, share, kinds)
        return "number" if kind == IDENTIFIER and is_kept else kind
    if _is_text(name, cells.to_pylist(), kinds):
        return "text"
    return IDENTIFIER if all_differ and not is_kept else "category"


def _names_groups(table: Table, column: int, elsewhere: list[tuple[Table, int]]) -> bool:
    """A `store_id` comes again and again, in the other files too."""
    if not re.fullmatch(GROUP_NAME, table.header[column]):
        return False
    known = list(set(categories(table, column)[1]))
    if not 1 < len(known) <= len(table) / ROWS_A_GROUP:
        return False
    found = (categories(other, own) for other, own in elsewhere)
    return bool(elsewhere) and all((positions(keys, known) >= 0)[rows].mean() >= 0.25 for rows, keys in found)


def _is_duration(columns: list[tuple[Table, int]]) -> bool:
    """Any of the files may be the one to show that 12:30 is no time of day."""
    return holds_durations(*columns[0]) and any(
        holds_durations(*each) and are_no_times_of_day(*each) for each in columns
    )


def _among_numbers(table: Table, column: int, share: float, kinds: int) -> str:
    cells = table.sample(column)
    few_codes = kinds <= min(MOST_CODES, len(cells) / 3)
    # One or two stray words among numbers are a fault, which reading the column then names.
    if share < 1:
        return "category" if few_codes and (1 - share) * len(cells) >= 2.5 else "number"
    # `<=50K` and `>50K` are two bands, where `<0.1` beside measured values is a limit.
    if few_codes and kinds - 2 <= (limits := matches(pc.unique(cells), f"{LIMIT}.*").sum()) and limits:
        return "category"
    try:
        values = numbers(table, column)
    except InputError as error:
        return "category" if few_codes and "another unit" in str(error) else "number"
    if kinds == len(cells) >= ENOUGH_ROWS and (values % 1 == 0).all():
        counts_up = (np.diff(values) >= 1).all() and np.median(np.diff(values)) == 1
        if counts_up or re.fullmatch(SERIAL_NAME, table.header[column]):
            return IDENTIFIER
    return "number"


def _is_text(name: str, cells: list[str], kinds: int) -> bool:
    length, varied = np.mean([word_count(cell) for cell in cells]), kinds > 0.3 * len(cells) or kinds > 300
    if varied and length >= TEXT_WORDS:
        return True
    if kinds < ENOUGH_ROWS / 2 or length < 1.5:
        return False
    # Short texts are made of words that come again in other texts, and names or addresses much less so.
    uses = Counter(word for cell in set(cells) for word in set(words(cell.lower())))
    recurring = sum(count for count in uses.values() if count > 1) / max(1, uses.total())
    return bool(re.fullmatch(TEXT_NAME, name) or (varied and length >= 2.5 and recurring > 0.6))


def _why_none(table: Table, schema: Schema) -> str:
    for name in schema.left_out:
        if re.fullmatch(IMAGE_NAME, name) and len(cells := table.sample(table.require(name))):
            return (
                f"the names in '{name}', such as '{cells[0]}', match no file. "
                f"Give each image's path from the folder {table.path.parent}"
            )
    reasons = [f"{name} ({column.reason or f'the {column.role}'})" for name, column in schema.items()]
    return f"its columns are {listed(reasons)}. To learn from one all the same, name it in {setting('keep')}"


def without_giveaways(
    schema: Schema, source: Table, labels: np.ndarray, target: Table, told: Reading
) -> Schema:
    """`labels` are the source's, as `giveaways` takes them. What the user has kept is not judged."""
    spared, columns = set(map(source.column, [*told.keep, *dict(told.schema)])), []
    for name in schema.of_kind(*PLAIN_KINDS, "text"):
        if source.require(name) not in spared:
            with suppress(InputError):  # reading the column in earnest will name its fault
                columns.append(_values(name, schema[name].kind, source, target))
    found = giveaways(columns, labels, is_alone=len(schema.inputs) == 1)
    return _require_inputs(schema.without(found), source)


def _values(name: str, kind: str, source: Table, target: Table) -> Values:
    own, other = source.require(name), target.column(name)

    def both(sort: Any, read: Callable[[Table, int], np.ndarray]) -> Values:
        try:
            return Values(name, sort, read(source, own), None if other is None else read(target, other))
        except InputError:
            # One word throughout, such as `pending`, stands for a gap.
            if other is None or len(set(categories(target, other)[1]) - {""}) > 1:
                raise
            return Values(name, sort, read(source, own), np.full(len(target), np.nan))

    if kind == "number":
        return both("numbers", numbers)
    if kind == "date":
        order = date_order(source, own)
        sort = "times of day" if matches(source.sample(own), f"(?i){TIME}").all() else "dates"
        return both(sort, lambda table, column: _seconds(moments(table, column, order, False)))
    if kind == "category":
        known = sorted(set(categories(source, own)[1]) - {""})
        return both("categories", lambda table, column: _codes(table, column, known))
    # Of texts and ticks, it only counts whether there are any.
    return both("categories", lambda table, column: np.where(is_missing(table.cells(column)), np.nan, 0))


def _seconds(found: pd.DatetimeIndex) -> np.ndarray:
    return np.asarray((found - pd.Timestamp(0, tz="UTC")).total_seconds(), float)


def _codes(table: Table, column: int, known: list[str]) -> np.ndarray:
    """Values that are not known are numbered after those that are."""
    spellings, keys = categories(table, column)
    found = positions(keys, known)
    codes = np.where(found >= 0, found, len(known) + pd.factorize(np.array(keys, object))[0])
    return np.where([not key for key in keys], np.nan, codes)[spellings]
