"""The columns of predictions.csv."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from shiftlab.data.formats.scores import UNFAMILIAR
from shiftlab.data.formats.spreadsheet_text import as_written, table_as_text
from shiftlab.data.quantity import COLUMNS
from shiftlab.data.raw import Raw
from shiftlab.data.rows import Inputs
from shiftlab.data.target import Target
from shiftlab.saved_model import SavedModel
from shiftlab.saved_model.reasons import Explainer

CSV_OPTIONS: dict[str, Any] = {"index": False, "float_format": "%.6g", "lineterminator": "\n"}


def prediction_table(
    scores: np.ndarray,
    outputs: str,
    label: Target,
    names: np.ndarray,
    ids: pd.Series | None,
    unfamiliar: np.ndarray | None,
) -> pd.DataFrame:
    table = label.table(scores, outputs)
    if unfamiliar is not None:
        table[UNFAMILIAR] = unfamiliar
    if ids is not None:
        taken = str(ids.name).casefold() == "row" or ids.name in table
        table.insert(0, f"id_{ids.name}" if taken else ids.name, ids.to_numpy(object))
    table.insert(0, "row", names)
    return table


def prediction_tables(
    model: SavedModel, pieces: Iterable[tuple[Raw, Inputs]], reasons: int | None = None
) -> Iterator[pd.DataFrame]:
    name, explainer = model.id_column, None if reasons is None else Explainer(model)
    for raw, rows in pieces:
        ids, scores = None, model.row_scores(rows)
        if raw.table is not None and name is not None and (column := raw.table.column(name)) is not None:
            ids = raw.table.text(column).rename(name)
        names, unfamiliar = model.step.row_names(raw), model.unfamiliarity(rows, scores)
        table = prediction_table(scores, model.outputs, model.label, names, ids, unfamiliar)
        if explainer is not None and reasons is not None:
            table = pd.concat([table, explainer.reasons(rows, reasons)], axis=1)
        yield table


def write_csv(tables: Iterable[pd.DataFrame], file: IO[bytes]) -> int:
    """The number of rows."""
    count = 0
    for table in tables:
        digits = {"float_format": "%.8g"} if "low" in table else {}  # an amount may run into millions
        file.write(table_as_text(table).to_csv(header=not count, **CSV_OPTIONS | digits).encode())
        count += len(table)
    return count


def read_csv(path: Path, class_count: int) -> pd.DataFrame:
    """With every name exactly as it was given to `write_csv`."""
    columns = pd.read_csv(path, nrows=0).columns
    columns = columns[: -(class_count or len(COLUMNS)) - (columns[-1] == UNFAMILIAR)]
    gaps = {} if class_count else {"low": "", "high": ""}
    table = pd.read_csv(path, dtype=dict.fromkeys(columns[1:], str), keep_default_na=False, na_values=gaps)
    texts = [name for name in columns if table[name].dtype.kind not in "iuf"]
    return table.assign(**{name: table[name].map(as_written) for name in texts}).rename(columns=as_written)


def are_prediction_columns(header: Sequence[Any]) -> bool:
    names = [name for name in map(str, header) if not re.fullmatch(r"(reason|effect)_\d+", name)]
    start = 1 + names.index("prediction") if "prediction" in names[1:3] else 0
    scores = names[start : -1 if names[-1] == UNFAMILIAR else None]
    return (
        start > 0
        and names[0] == "row"
        and bool(scores)
        and (
            scores == list(COLUMNS[1:]) or all(each.startswith(("probability_", "score_")) for each in scores)
        )
    )
