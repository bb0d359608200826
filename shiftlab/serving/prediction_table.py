"""The columns of predictions.csv."""

from collections.abc import Iterable
from typing import IO, Any

import numpy as np
import pandas as pd

CSV_OPTIONS: dict[str, Any] = {"index": False, "float_format": "%.6g", "lineterminator": "\n"}
FORMULA = r"\s*([=@]|[+-](\D|[\d.]+[^\d.]))"


def prediction_table(
    scores: np.ndarray, outputs: str, class_names: list[str], names: np.ndarray, ids: pd.Series | None = None
) -> pd.DataFrame:
    """An SVM's outputs are not calibrated, so they are called scores."""
    prefix, values = ("probability", _softmax(scores)) if outputs == "logits" else ("score", scores)
    table = pd.DataFrame(values, columns=[f"{prefix}_{name}" for name in class_names])
    table.insert(0, "prediction", np.array(class_names, dtype=object)[scores.argmax(1)])
    if ids is not None:
        taken = str(ids.name).casefold() == "row" or ids.name in table
        table.insert(0, f"id_{ids.name}" if taken else ids.name, ids.to_numpy(object))
    table.insert(0, "row", names)
    return table


def _softmax(logits: np.ndarray) -> np.ndarray:
    """Importing SciPy's takes longer than a small prediction does."""
    odds = np.exp(logits - logits.max(1, keepdims=True))
    return odds / odds.sum(1, keepdims=True)


def write_csv(tables: Iterable[pd.DataFrame], file: IO[bytes]) -> tuple[int, str | None]:
    """The number of rows, and a warning if one is due."""
    count, warning = 0, None
    for table in tables:
        file.write(table.to_csv(header=not count, **CSV_OPTIONS).encode())
        warning = warning or formula_warning(table)
        count += len(table)
    return count, warning


def formula_warning(table: pd.DataFrame) -> str | None:
    """A CSV keeps names exact, for programs; a spreadsheet would run some of them."""
    texts = [table[column].astype("str") for column in table if table[column].dtype.kind not in "iuf"]
    for names in texts:
        if len(risky := names[names.str.match(FORMULA)]):
            return (
                f"A spreadsheet would take the name '{risky.iloc[0]}' in this CSV for a formula; "
                "for one, use shiftlab predict with --out predictions.xlsx"
            )
    return None
