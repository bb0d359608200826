"""A user's fitted classifier as a table of its class scores for some rows."""

import io
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shiftlab.datamodules.errors import InputError, setting
from shiftlab.datamodules.formats.frames import Frame, as_origin, is_frame, read_frame
from shiftlab.datamodules.formats.opening import read_raw
from shiftlab.datamodules.formats.raw import Origin
from shiftlab.datamodules.tables.numbers import numbers, numeric_share
from shiftlab.datamodules.tables.reading import Reading
from shiftlab.datamodules.tables.roles import label_column
from shiftlab.datamodules.tables.table import Table, listed


@dataclass(frozen=True, eq=False, kw_only=True)
class Scores(Frame):
    classes: list[Any]
    """In the classifier's own type."""
    unread: list[str]
    """The columns that it is known not to take."""


def is_classifier(given: Any) -> bool:
    return not is_frame(given) and (hasattr(given, "predict_proba") or hasattr(given, "predict"))


def as_list(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [] if given is None else [given]


def scores_of(given: Any, inputs: Origin, reading: Reading) -> Origin:
    """`given` is a classifier, or its scores for the `inputs` as a frame or a file."""
    if not is_classifier(given):
        return as_origin(given, "scores")
    name = type(given).__name__
    if not hasattr(given, "predict_proba"):
        raise InputError(f"This {name} gives no probabilities; wrap it in CalibratedClassifierCV")
    if (classes := getattr(given, "classes_", None)) is None:
        raise InputError(f"This {name} has no `classes_`; fit it first")
    rows, count, unread = _rows(given, inputs, reading)
    try:
        found = np.asarray(given.predict_proba(rows), float)
    except Exception as error:  # it is the user's code, and may raise anything
        raise InputError(f"The {name} cannot score {inputs}: {error}") from error
    if found.shape != (count, len(classes)):
        raise InputError(
            f"The {name} gives {found.shape} probabilities for {count:,} rows of {len(classes)} classes"
        )
    classes = [each.item() if isinstance(each, np.generic) else each for each in classes]
    frame = read_frame(pd.DataFrame(found, columns=[f"probability_{each}" for each in classes]), Path(name))
    return Scores(**vars(frame), classes=classes, unread=unread)


def _rows(classifier: Any, inputs: Origin, reading: Reading) -> tuple[Any, int, list[str]]:
    """In the form in which it was fitted; their number; and the columns that it does not name."""
    wanted = getattr(classifier, "feature_names_in_", None)
    raw = read_raw(inputs, [*(() if wanted is None else wanted), *filter(None, [reading.label])], reading)
    if raw.matrix is not None:
        return raw.matrix, len(raw), []
    if raw.table is None:
        raise InputError(f"A classifier cannot be run on images; give its scores in {setting('current')}")
    table = raw.table
    others = (table.column(name) for name in (reading.id, reading.domain, *reading.ignore) if name)
    known = {label_column(table, reading.label), *others}
    if wanted is None:
        rows = _frame(inputs, table, [at for at in range(len(table.header)) if at not in known])
        if rows.shape[1] == 1 and not hasattr(classifier, "n_features_in_"):  # a pipeline of texts
            return rows.iloc[:, 0].fillna("").astype(str).tolist(), len(raw), []
        if rows.shape[1] != (width := getattr(classifier, "n_features_in_", rows.shape[1])):
            raise InputError(
                f"The model takes {width} columns, but {inputs} has {rows.shape[1]} ({listed(list(rows))}); "
                f"name any others in {setting('label')} or {setting('ignore')}"
            )
        return rows.to_numpy(), len(raw), []
    if missing := [name for name in wanted if table.column(name) is None]:
        raise InputError(
            f"The model needs the columns {listed(missing)}, but {inputs} has {listed(table.header)}"
        )
    columns = [table.require(name) for name in wanted]
    if (label := label_column(table, reading.label)) in columns and label is not None:
        raise InputError(
            f"The model reads the column '{table.header[label]}', so that cannot be the label; "
            f"set {setting('label')}"
        )
    unread = _other_names(table, {*columns, *known})
    return _frame(inputs, table, columns).set_axis(wanted, axis=1), len(raw), unread


def _other_names(table: Table, columns: Collection[int | None]) -> list[str]:
    return [name for at, name in enumerate(table.header) if at not in columns and name]


def _frame(inputs: Origin, table: Table, columns: Sequence[int]) -> pd.DataFrame:
    """A frame as it is, and a file with the types that pandas would give its columns."""
    if isinstance(inputs, Frame) and max(columns, default=0) < inputs.data.shape[1]:
        return inputs.data.iloc[:, list(columns)]

    def values(column: int) -> pd.Series:
        if table.delimiter is None and column in table.typed:
            return table.columns[column].to_pandas()
        if len(table.sample(column)) and numeric_share(table, column) == 1:
            found = pd.Series(numbers(table, column))
            return found.astype(int) if (found % 1 == 0).all() else found
        written = table.text(column).to_csv(index=False, header=["cells"])
        return pd.read_csv(io.StringIO(written), skip_blank_lines=False)["cells"]

    return pd.DataFrame({table.header[column]: values(column) for column in columns})
