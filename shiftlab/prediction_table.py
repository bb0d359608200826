"""The columns of predictions.csv."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from shiftlab.saved_model import SavedModel

CSV_OPTIONS: dict[str, Any] = {"index": False, "float_format": "%.6g", "lineterminator": "\n"}
FORMULA = r"\s*([=@]|[+-](\D|[\d.]+[^\d.]))"


def prediction_table(model: SavedModel, scores: np.ndarray, names: np.ndarray) -> pd.DataFrame:
    """An SVM's outputs are not calibrated, so they are called scores."""
    prefix, values = (
        ("probability", softmax(scores, axis=1)) if model.outputs == "logits" else ("score", scores)
    )
    table = pd.DataFrame(values, columns=[f"{prefix}_{name}" for name in model.class_names])
    table.insert(0, "prediction", np.array(model.class_names, dtype=object)[scores.argmax(1)])
    table.insert(0, "row", names)
    return table


def formula_warning(table: pd.DataFrame) -> str | None:
    """A CSV keeps names exact, for programs; a spreadsheet would run some of them."""
    texts = [
        table[column].astype("str")
        for column in ("prediction", "row")
        if table[column].dtype.kind not in "iu"
    ]
    for names in texts:
        if len(risky := names[names.str.match(FORMULA)]):
            return (
                f"A spreadsheet would take the name '{risky.iloc[0]}' in this CSV for a formula; "
                "for one, use shiftlab-predict with --out predictions.xlsx"
            )
    return None
