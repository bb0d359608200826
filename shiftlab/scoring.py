"""The final model's scores and predictions. It runs in float32, as the saved model does."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from torch import Tensor

from shiftlab.callbacks.evaluation import accuracy, classification_report, validation_sets
from shiftlab.datamodules.rows import Rows
from shiftlab.datamodules.split import Split
from shiftlab.files import write_atomically
from shiftlab.models import inference
from shiftlab.prediction_table import CSV_OPTIONS, formula_warning, prediction_table
from shiftlab.run_folder import RunFolder
from shiftlab.saved_model import SavedModel
from shiftlab.teachers import Teacher


def score_model(model: SavedModel, split: Split, folder: RunFolder, device: str) -> dict[str, Any]:
    """Writes the predictions, and returns their part of the result."""
    target, test = split.target_file, split.truth.test
    target_table = _predict(model, target, np.arange(len(target)), device)[1]
    _write(folder.path / "predictions.csv", target_table)
    metrics, confusion = {}, None
    if len(test):
        test_scores, test_table = _predict(model, test, split.test_positions, device)
        _write(folder.path / "test_predictions.csv", test_table)
        overall, macro, confusion = classification_report(test_scores, test.labels)
        metrics = {"target_test_accuracy": overall, "target_test_macro_accuracy": macro}
    for name, rows in validation_sets(split).items():
        metrics[f"{name}_accuracy"] = accuracy(
            inference.scores(model.network, rows.inputs, device), rows.labels
        )
    warnings = [warning] if (warning := formula_warning(target_table)) else []
    return {"metrics": metrics, "confusion_matrix": confusion, "warnings": warnings}


def score_teachers(teachers: Sequence[Teacher], split: Split) -> dict[str, float]:
    """Nothing if a teacher is a score file and the test rows lie in another file."""
    scores = [teacher.test_scores for teacher in teachers if teacher.test_scores is not None]
    if not teachers or not len(split.truth.test) or len(scores) < len(teachers):
        return {}
    return {
        "teacher_test_accuracy": float(np.mean([accuracy(each, split.truth.test.labels) for each in scores]))
    }


def _predict(
    model: SavedModel, rows: Rows, positions: np.ndarray, device: str
) -> tuple[Tensor, pd.DataFrame]:
    scores = inference.scores(model.network, rows.inputs, device)
    if not scores.isfinite().all():
        raise FloatingPointError("The final model gives scores that are not finite; lower the learning rate")
    return scores, prediction_table(
        model, scores.numpy(), positions + 1 if rows.names is None else rows.names
    )


def _write(path: Path, table: pd.DataFrame) -> None:
    write_atomically(path, table.to_csv(**CSV_OPTIONS))
