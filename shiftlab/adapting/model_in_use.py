"""The adapted model against the one that is in use."""

from typing import Any, NamedTuple

import numpy as np

from shiftlab.assessment.figures import ALL_ROWS, figure_of, gain
from shiftlab.assessment.intervals import paired_gain
from shiftlab.assessment.predictions import Checked, RowByRow
from shiftlab.assessment.statements import EVENT_MEASURES, listing, on_accuracy, on_auc, on_error, with_range
from shiftlab.data.formats.scores import SMALLEST_PROBABILITY, ScoreTable, read_scores, scored_classes
from shiftlab.data.labels import class_key
from shiftlab.data.measures import MEASURES, of_events
from shiftlab.data.raw import Origin
from shiftlab.data.rows import UNLABELED, Rows
from shiftlab.data.target import Target, softmax
from shiftlab.datamodules.own.scenario import OwnScenario
from shiftlab.experiments.selection.verdict import judge

ADAPTED = "the adapted model"


class Current(NamedTuple):
    """What the model in use says of each row of the target."""

    classes: np.ndarray
    """Or a quantity's predictions."""
    scores: np.ndarray


def read_current(path: Origin, scenario: OwnScenario, positive: str | None) -> Current:
    raw = scenario.target_raw
    target = Rows(None, np.full(len(raw), UNLABELED), scenario.outline.row_names(raw))
    data = scenario.scored_data(positive)
    if not scenario.label.has_classes:
        scores = read_scores(path, [], target, data)
        return Current(scores[:, 0], scores)
    scored = scored_classes(path, data, scenario.source_counts.keys) if scenario.new_classes else []
    keys = set(map(class_key, scored))
    lacked = [at for at in scenario.new_classes if class_key(scenario.class_names[at]) not in keys]
    known = np.delete(np.arange(len(scenario.class_names)), lacked)
    table = ScoreTable(path, [scenario.class_names[at] for at in known], data)
    order, named = table.order(target), table.predictions()
    scores = np.full((len(raw), len(scenario.class_names)), np.log(SMALLEST_PROBABILITY))
    scores[:, known] = table.logits()[order]
    return Current(scores.argmax(1) if named is None else known[named[order]], scores)


def against_current(current: Current, by_row: RowByRow, class_names: list[str]) -> dict[str, Any]:
    """The verdict, and the tables behind it if there are labelled rows to go by."""
    checked, differing = by_row.checked, None
    if by_row.label.has_classes:
        differing = float(np.mean(current.classes != by_row.found.classes[: len(current.classes)]))
    if checked is None or checked.positions is None or checked.positions.max() >= len(current.classes):
        verdict = "Which is better takes labels of randomly drawn target rows, as in to_label.csv."
        return {"differing": differing, "verdict": verdict, "tables": []}
    if not by_row.label.has_classes:
        change = gain(by_row.label, checked.rows, current.scores[checked.positions], "error")
        assert change is not None
        return {"differing": None, "verdict": on_error(change), "tables": []}
    if by_row.label.positive is not None:
        return {"differing": differing} | _by_events(current, checked, by_row.label)
    predictions = {"current": current.classes[checked.positions], ADAPTED: checked.found.classes}
    grids, _, verdict = judge(predictions, checked.labels, class_names, "current")
    right = [each == checked.labels for each in predictions.values()]
    scores = list(map(checked.rows.mean, right))
    if checked.rows.groups is not None or np.ptp(checked.rows.importance):
        # The tables take the rows for independent and equal ones.
        gained = paired_gain(right[1], right[0], checked.rows.importance, checked.rows.groups)
        grids, verdict = [], f"{ADAPTED} gains {on_accuracy(gained, False)}"
    return {
        "differing": differing,
        "verdict": f"It gets {scores[0]:.1%} against {scores[1]:.1%}. {verdict[0].upper()}{verdict[1:]}",
        "tables": [
            {"title": grid.title, "lines": [[cell.text for cell in line] for line in grid.lines]}
            for grid in grids
        ],
    }


def _by_events(current: Current, checked: Checked, label: Target) -> dict[str, Any]:
    """Each model flags by its own rule. The AUC decides, since it is the same under any threshold."""
    own, rows, event = checked.measured.figures, checked.rows, label.decision.positive
    if checked.measured.covers != ALL_ROWS:
        return {"verdict": "Which is better takes labels of rows that are drawn at random.", "tables": []}
    scores, flagged = current.scores[checked.positions], current.classes[checked.positions] == event
    terms = of_events(
        softmax(scores)[:, event], flagged, (rows.labels == event).astype(float), rows.importance
    )
    other = {name: figure_of(name, term, rows) for name, term in terms.items()}
    lines = [["", "the model in use", ADAPTED]]
    for name in EVENT_MEASURES:
        cells = (with_range(name, each[name]) if name in each else "" for each in (other, own))
        lines.append([MEASURES[name].title, *cells])
    first, second = (listing(each, ("recall", "auc")) or "no event to go by" for each in (other, own))
    verdict = on_auc(gain(label, rows, scores, "auc"))
    return {
        "verdict": f"It has {first}. The adapted model has {second}. {verdict[0].upper()}{verdict[1:]}",
        "tables": [{"title": "Against the model in use", "lines": lines}],
    }
