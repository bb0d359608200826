"""The final model's scores and predictions. It runs in float32, as the saved model does."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from shiftlab.data.rows import Rows, spread
from shiftlab.data.target import Target
from shiftlab.datamodules.own.scenario import OwnScenario
from shiftlab.datamodules.splitting.split import Split
from shiftlab.experiments.runs.folder import RunFolder
from shiftlab.experiments.training.teachers import Teacher
from shiftlab.files import replacing
from shiftlab.models.predictor import Predictor
from shiftlab.models.stored_network import StoredNetwork
from shiftlab.progress import counted
from shiftlab.saved_model.model import SavedModel, unfamiliarity
from shiftlab.saved_model.prediction_table import prediction_table, prediction_tables, write_csv

PIECE_CELLS = 500_000
STORED_ROWS = 2000


@dataclass(frozen=True)
class Scored:
    target_scores: np.ndarray
    target_classes: np.ndarray
    """Both are for every row of the target's file."""
    test_scores: np.ndarray | None
    metrics: dict[str, float]
    confusion_matrix: list[list[int]] | None


def score_predictor(
    predictor: Predictor,
    label: Target,
    uncalibrated: Predictor,
    familiarity: StoredNetwork | None,
    split: Split,
    folder: RunFolder,
) -> Scored:
    """Writes the predictions too, and the outputs that the validators read.

    Those are not calibrated, or a validator would judge the estimate of accuracy and not the model.
    """

    def write(
        name: str, rows: Rows, positions: np.ndarray, scores: np.ndarray, ids: pd.Series | None
    ) -> None:
        if not np.isfinite(scores).all():
            raise FloatingPointError(
                "The final model gives scores that are not finite; lower the learning rate"
            )
        names, size = positions + 1 if rows.names is None else rows.names, PIECE_CELLS // label.count
        unfamiliar = unfamiliarity(familiarity, rows.inputs, scores)

        def table(piece: slice) -> pd.DataFrame:
            own = None if ids is None else ids.iloc[positions[piece]]
            return prediction_table(
                scores[piece],
                predictor.outputs,
                label,
                names[piece],
                own,
                None if unfamiliar is None else unfamiliar[piece],
            )

        with replacing(folder.path / name) as file:
            write_csv((table(slice(at, at + size)) for at in range(0, len(rows), size)), file)

    target, test = split.target_file, split.truth.test
    target_scores = predictor.scores(target.inputs)
    write("predictions.csv", target, np.arange(len(target)), target_scores, split.ids)
    scores, metrics, confusion = None, {}, None
    if len(test):
        scores = (
            target_scores[split.test_positions]
            if split.test_in_target_file
            else predictor.scores(test.inputs)
        )
        write(
            "test_predictions.csv",
            test,
            split.test_positions,
            scores,
            split.ids if split.test_in_target_file else None,
        )
        metrics = {
            f"target_test_{name}": value
            for name, value in label.metrics(replace(test, inputs=scores)).items()
        }
        if label.has_classes:
            confusion = label.scorecard(label.decide(scores), test.labels).confusion
    some = split.target_positions[spread(len(split.target_positions), STORED_ROWS)]
    stored: dict[str, Any] = {
        "target": target_scores[some]
        if uncalibrated is predictor
        else uncalibrated.scores(target.inputs[some])
    }
    for name, rows in split.validation_sets().items():
        found = predictor.scores(rows.inputs)
        main, value = next(iter(label.metrics(replace(rows, inputs=found)).items()))
        metrics[f"{name}_{main}"] = value
        if name == "source_validation":
            sample = spread(len(rows), STORED_ROWS)
            found = found if uncalibrated is predictor else uncalibrated.scores(rows.inputs)
            stored |= {"source": found[sample], "source_labels": rows.labels[sample]}
    if predictor.outputs == "logits":
        with replacing(folder.outputs) as file:
            np.savez(file, **stored)
    return Scored(target_scores, label.decide(target_scores), scores, metrics, confusion)


def predict_beyond_the_sample(model: SavedModel, scenario: OwnScenario, folder: RunFolder) -> None:
    """If the run has seen only a sample of the target, predictions.csv gets every row."""
    if (table := scenario.target_raw.table) is None or table.sampled_from is None:
        return
    pieces = model.pieces(scenario.files.target, None, **vars(scenario.settings.reading))
    with replacing(folder.path / "predictions.csv") as file:
        write_csv(counted(prediction_tables(model, pieces), "Predicting", table.sampled_from), file)


def score_teachers(teachers: Sequence[Teacher], split: Split) -> dict[str, float]:
    """Nothing if a teacher is a score file and the test rows lie in another file."""
    scores = [teacher.test_scores for teacher in teachers if teacher.test_scores is not None]
    if not teachers or not len(split.truth.test) or len(scores) < len(teachers):
        return {}
    found = [float(np.mean(each.argmax(1).numpy() == split.truth.test.labels)) for each in scores]
    singly = {f"teacher_{number}_test_accuracy": each for number, each in enumerate(found, 1)}
    return {"teacher_test_accuracy": float(np.mean(found))} | (singly if len(found) > 1 else {})
