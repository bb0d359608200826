"""A user's fitted model as a table of its class scores, or of its predictions, for some rows."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shiftlab.data.cells.numbers import numbers, numeric_share
from shiftlab.data.errors import InputError, setting
from shiftlab.data.formats.fitted_models import (
    Categories,
    are_made_up,
    column_names,
    declared_threshold,
    known_categories,
)
from shiftlab.data.formats.opening import read_raw
from shiftlab.data.formats.scores import PREDICTION
from shiftlab.data.guessing import label_column
from shiftlab.data.labels import class_key
from shiftlab.data.raw import Frame, Origin, as_origin, is_frame, read_frame
from shiftlab.data.reading import Reading
from shiftlab.data.table import MISSING, Table, folded, listed

COLUMN_ORDER = "column_order"
"""The habit under which a saved model keeps `Scores.order`."""
TRIED_ROWS = 200


@dataclass(frozen=True, eq=False, kw_only=True)
class Scores(Frame):
    classes: list[Any]
    """In the classifier's own type."""
    unread: list[str]
    """The columns that it is known not to take."""
    order: list[str]
    """The columns that it took by their position, since it knows no names."""
    threshold: tuple[Any, float] | None
    """As it declares it."""


@dataclass(frozen=True)
class ModelInputs:
    """Some rows, in the form in which the classifier was fitted."""

    rows: Any
    count: int
    unread: list[str] = field(default_factory=list)
    order: list[str] = field(default_factory=list)


def is_classifier(given: Any) -> bool:
    is_data = is_frame(given) or isinstance(given, pd.Series)
    return not is_data and (hasattr(given, "predict_proba") or hasattr(given, "predict"))


def is_regressor(given: Any) -> bool:
    """CatBoost's has an empty list of classes."""
    has_classes = np.size(getattr(given, "classes_", ())) or hasattr(given, "decision_function")
    return is_classifier(given) and not hasattr(given, "predict_proba") and not has_classes


def as_list(given: Any) -> list[Any]:
    if given is None:
        return []
    return list(given) if isinstance(given, list | tuple) else [given]


def scores_of(given: Any, inputs: Origin, reading: Reading) -> Origin:
    """`given` is a classifier, or its scores for the `inputs` as a frame or a file."""
    if isinstance(given, pd.Series):
        given = given.to_frame("score" if given.name is None else given.name)
    if not is_classifier(given):
        return as_origin(given, "scores", reading.id)
    name = type(given).__name__
    if is_regressor(given):
        return _predictions_of(given, inputs, reading)
    if not hasattr(given, "predict_proba"):
        raise InputError(f"This {name} gives no probabilities; wrap it in CalibratedClassifierCV")
    if (classes := getattr(given, "classes_", None)) is None or not len(classes):
        raise InputError(f"This {name} has no `classes_`; fit it first")
    try:
        taken = _model_inputs(given, inputs, reading)
        found = np.asarray(given.predict_proba(taken.rows), float)
        named = np.ravel(given.predict(taken.rows)) if hasattr(given, "predict") else None
    except InputError:
        raise
    except Exception as error:  # it is the user's code, and may raise anything
        raise InputError(f"The {name} cannot score {inputs}: {error}") from error
    if found.shape != (taken.count, len(classes)):
        raise InputError(
            f"The {name} gives {found.shape} probabilities for {taken.count:,} rows of {len(classes)} classes"
        )
    classes = [each.item() if isinstance(each, np.generic) else each for each in classes]
    index = inputs.data.index if isinstance(inputs, Frame) else None
    table = pd.DataFrame(found, index, [f"probability_{each}" for each in classes])
    if named is not None and len(named) == len(table):
        table[PREDICTION] = list(map(str, named))
    return Scores(
        **vars(read_frame(table, Path(name))),
        classes=classes,
        unread=taken.unread,
        order=taken.order,
        threshold=declared_threshold(given),
    )


def _predictions_of(regressor: Any, inputs: Origin, reading: Reading) -> Scores:
    name = type(regressor).__name__
    try:
        taken = _model_inputs(regressor, inputs, reading)
        found = np.asarray(regressor.predict(taken.rows), float)
    except InputError:
        raise
    except Exception as error:  # it is the user's code, and may raise anything
        raise InputError(f"The {name} cannot predict {inputs}: {error}") from error
    if found.size != taken.count:
        raise InputError(
            f"The {name} gives {found.shape} numbers for {taken.count:,} rows; it must give one a row"
        )
    table = pd.DataFrame(
        {PREDICTION: found.ravel()}, inputs.data.index if isinstance(inputs, Frame) else None
    )
    frame = read_frame(table, Path(name))
    return Scores(**vars(frame), classes=[], unread=taken.unread, order=taken.order, threshold=None)


def _model_inputs(classifier: Any, inputs: Origin, reading: Reading) -> ModelInputs:
    wanted = column_names(classifier)
    raw = read_raw(inputs, [*(wanted or ()), *filter(None, [reading.label])], reading)
    if raw.matrix is not None:
        return ModelInputs(raw.matrix, len(raw))
    if raw.table is None:
        raise InputError(f"A classifier cannot be run on images; give its scores in {setting('current')}")
    table, label = raw.table, label_column(raw.table, reading.label)
    others = {label, *(table.column(name) for name in (reading.id, reading.domain, *reading.ignore) if name)}
    free = [column for column in range(len(table.header)) if column not in others]
    found = [_column_for(table, name) for name in wanted or ()]
    if wanted is None or (None in found and are_made_up(wanted)):
        return _by_position(classifier, inputs, table, free, len(wanted or ()))
    if missing := [name for name, column in zip(wanted, found, strict=True) if column is None]:
        raise InputError(
            f"The model needs the columns {listed(missing)}, but {inputs} has {listed(table.header)}"
        )
    columns = [column for column in found if column is not None]
    if label is not None and label in columns:
        raise InputError(
            f"The model reads the column '{table.header[label]}', so that cannot be the label; "
            f"set {setting('label')}"
        )
    rows = _frame(inputs, table, columns).set_axis(wanted, axis=1)
    categories = known_categories(classifier, wanted)
    for name, known in categories.items():
        if name in wanted:
            cells = table.text(columns[wanted.index(name)]).set_axis(rows.index)
            rows[name] = _as_categories(rows[name], cells, known, isinstance(inputs, Frame))
    if not isinstance(inputs, Frame):
        rows = _with_known_codes(classifier, rows, categories)
    unread = [table.header[column] for column in free if column not in columns and table.header[column]]
    return ModelInputs(rows, len(table), unread)


def _column_for(table: Table, name: str) -> int | None:
    """LightGBM stores `oil heat` as `oil_heat`."""
    if (column := table.column(name)) is not None:
        return column
    alike = [at for at, own in enumerate(table.header) if folded(own.replace(" ", "_")) == folded(name)]
    return alike[0] if len(alike) == 1 else None


def _by_position(classifier: Any, inputs: Origin, table: Table, free: list[int], width: int) -> ModelInputs:
    """Later rows are put into the order of those that the model was adapted to."""
    if remembered := table.reading.habits.get(COLUMN_ORDER):
        free = list(map(table.require, remembered))
    rows, width = _frame(inputs, table, free), width or getattr(classifier, "n_features_in_", 0)
    if rows.shape[1] == 1 and not width:  # a pipeline of texts
        return ModelInputs(rows.iloc[:, 0].fillna("").astype(str).tolist(), len(table), order=list(rows))
    if width and rows.shape[1] != width:
        raise InputError(
            f"The model takes {width} columns, but {inputs} has {rows.shape[1]} ({listed(list(rows))}); "
            f"name any others in {setting('label')} or {setting('ignore')}"
        )
    return ModelInputs(rows.to_numpy(), len(table), order=list(rows))


def _frame(inputs: Origin, table: Table, columns: Sequence[int]) -> pd.DataFrame:
    """A frame as it is, and a file with the types that pandas would give its columns."""
    if isinstance(inputs, Frame) and max(columns, default=0) < inputs.data.shape[1]:
        return inputs.data.iloc[:, list(columns)].copy()

    def values(column: int) -> pd.Series:
        if table.delimiter is None and column in table.typed:
            return table.columns[column].to_pandas()
        if len(table.sample(column)) and numeric_share(table, column) == 1:
            found = pd.Series(numbers(table, column))
            return found.astype(int) if (found % 1 == 0).all() else found
        written = table.text(column).to_csv(index=False, header=["cells"])
        return pd.read_csv(io.StringIO(written), skip_blank_lines=False)["cells"]

    return pd.DataFrame({table.header[column]: values(column) for column in columns})


def _as_categories(guessed: pd.Series, cells: pd.Series, known: Categories, is_typed: bool) -> pd.Series:
    """In the model's own spelling and type. A file cannot say whether `01` is a text or a number."""
    if known.values is None:
        return guessed if is_typed else cells.astype(object)
    values = [each for each in known.values if not pd.isna(each)]
    are_texts = all(isinstance(each, str) for each in values)
    if are_texts and not (is_typed and guessed.dtype.kind == "O"):
        exact = {each.strip(): each for each in values}
        loose = {_without_zeros(each): each for each in values}

        def spelt(cell: str) -> Any:
            if cell not in exact and folded(cell) in MISSING:
                return np.nan
            return exact.get(cell, loose.get(_without_zeros(cell), cell))

        guessed = cells.map(spelt).astype(object)
    if known.dtype != "category":
        return guessed.astype(known.dtype or guessed.dtype)
    return pd.Series(pd.Categorical.from_codes(pd.Index(values).get_indexer(guessed), values), guessed.index)


def _without_zeros(cell: str) -> str:
    return class_key(cell).lstrip("0") if class_key(cell).isdigit() else cell


def _with_known_codes(classifier: Any, rows: pd.DataFrame, categories: dict[str, Categories]) -> pd.DataFrame:
    """CatBoost knows `01` if it was fitted on text, and `1` if on numbers. Only its answers show which."""
    for name, known in categories.items():
        if known.values is None and rows[name].str.fullmatch(r"0\d+").any():
            tried = rows[rows[name].str.fullmatch(r"0\d+")][:TRIED_ROWS]
            unknown = classifier.predict_proba(tried.assign(**{name: "a category that it never saw"}))
            if np.array_equal(classifier.predict_proba(tried), unknown):
                rows[name] = rows[name].str.replace(r"^0+(?=\d+$)", "", regex=True)
    return rows
