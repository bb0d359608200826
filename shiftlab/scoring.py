"""The final model's scores and predictions. It runs in float32, as the saved model does."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from torch import Tensor

from shiftlab.callbacks.evaluation import accuracy, classification_report, validation_sets
from shiftlab.datamodules.split import Split
from shiftlab.files import write_atomically
from shiftlab.models import inference
from shiftlab.run_folder import RunFolder
from shiftlab.saved_model import SavedModel
from shiftlab.teachers import Teacher


def score_model(
    model: SavedModel, split: Split, folder: RunFolder, device: str
) -> tuple[dict[str, float], list[list[int]]]:
    """Writes the predictions, and returns the metrics and the test rows' confusion matrix."""
    target, test = split.target_file, split.truth.test
    target_scores = inference.scores(model.network, target.inputs, device)
    test_scores = inference.scores(model.network, test.inputs, device)
    if not (target_scores.isfinite().all() and test_scores.isfinite().all()):
        raise FloatingPointError("The final model gives scores that are not finite; lower the learning rate")
    _write(folder.path / "predictions.csv", model, target_scores, np.arange(len(target)), target.names)
    _write(folder.path / "test_predictions.csv", model, test_scores, split.test_positions, test.names)
    overall, macro, confusion = classification_report(test_scores, test.labels)
    metrics = {"target_test_accuracy": overall, "target_test_macro_accuracy": macro}
    for name, rows in validation_sets(split).items():
        metrics[f"{name}_accuracy"] = accuracy(
            inference.scores(model.network, rows.inputs, device), rows.labels
        )
    return metrics, confusion


def score_teachers(teachers: Sequence[Teacher], split: Split) -> dict[str, float]:
    """Nothing if a teacher is a score file and the test rows lie in another file."""
    scores = [teacher.test_scores for teacher in teachers if teacher.test_scores is not None]
    if not teachers or len(scores) < len(teachers):
        return {}
    return {
        "teacher_test_accuracy": float(np.mean([accuracy(each, split.truth.test.labels) for each in scores]))
    }


def _write(
    path: Path, model: SavedModel, scores: Tensor, positions: np.ndarray, names: np.ndarray | None
) -> None:
    prefix, values = ("probability", scores.softmax(1)) if model.outputs == "logits" else ("score", scores)
    table = pd.DataFrame(values.numpy(), columns=[f"{prefix}_{name}" for name in model.class_names])
    table.insert(0, "prediction", np.array(model.class_names)[scores.argmax(1).numpy()])
    table.insert(0, "row", positions + 1 if names is None else names)
    write_atomically(path, table.to_csv(index=False, float_format="%.6g", lineterminator="\n"))
