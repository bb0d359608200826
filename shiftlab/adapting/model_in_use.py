"""The adapted model against the one that is in use."""

from typing import Any

import numpy as np

from shiftlab.assessment.predictions import RowByRow
from shiftlab.data.formats.scores import read_choices, scored_classes
from shiftlab.data.labels import class_key
from shiftlab.data.raw import Origin
from shiftlab.data.rows import UNLABELED, Rows
from shiftlab.datamodules.own.scenario import OwnScenario
from shiftlab.experiments.selection.verdict import judge

ADAPTED = "the adapted model"


def read_current(path: Origin, scenario: OwnScenario, positive: str | None) -> np.ndarray:
    """Its class for each row of the target."""
    raw = scenario.target_raw
    target = Rows(None, np.full(len(raw), UNLABELED), scenario.outline.row_names(raw))
    data = scenario.scored_data(positive)
    scored = scored_classes(path, data, scenario.source_counts.keys) if scenario.new_classes else []
    named = set(map(class_key, scored))
    lacked = [at for at in scenario.new_classes if class_key(scenario.class_names[at]) not in named]
    known = np.delete(np.arange(len(scenario.class_names)), lacked)
    return known[read_choices(path, [scenario.class_names[at] for at in known], target, data)]


def against_current(current: np.ndarray, by_row: RowByRow, class_names: list[str]) -> dict[str, Any]:
    """The verdict, and the tables behind it if there are labelled rows to go by."""
    differing = float(np.mean(current != by_row.found.classes[: len(current)]))
    checked = by_row.checked
    if checked is None or checked.positions is None or checked.positions.max() >= len(current):
        verdict = "Which is better takes labels of randomly drawn target rows, as in to_label.csv."
        return {"differing": differing, "verdict": verdict, "tables": []}
    predictions = {"current": current[checked.positions], ADAPTED: checked.found.classes}
    grids, _, verdict = judge(predictions, checked.labels, class_names, "current")
    scores = [np.mean(each == checked.labels) for each in predictions.values()]
    return {
        "differing": differing,
        "verdict": f"It gets {scores[0]:.1%} against {scores[1]:.1%}. {verdict[0].upper()}{verdict[1:]}",
        "tables": [
            {"title": grid.title, "lines": [[cell.text for cell in line] for line in grid.lines]}
            for grid in grids
        ],
    }
