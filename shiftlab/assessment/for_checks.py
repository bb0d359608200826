"""What a model keeps of the rows that it was adapted to, so that later batches can be held against them.

They are summaries, never rows. docs/formats.md describes them.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from shiftlab.assessment.figures import believed, expected, most_rows
from shiftlab.assessment.intervals import Figure, as_json
from shiftlab.assessment.record import Assessment
from shiftlab.data.rows import Inputs, Rows, dense
from shiftlab.saved_model import SavedModel

FEWEST_ROWS, FITTED_ROWS = 10, 2000
Scorer = Callable[[np.ndarray], np.ndarray]


def baseline_of(
    model: SavedModel, target: Rows, source: Rows | None, found: Assessment, is_rescaled: bool
) -> dict[str, Any] | None:
    if len(target) < FEWEST_ROWS:
        return None
    assert found.by_row is not None
    profiles = {"target": model.profile().add_rows(target.inputs, target.groups)}
    if source is not None and not model.teachers:
        profiles["source"] = model.profile().add_rows(source.inputs, source.groups)
    own, *others = profiles.values()
    score = scorer_of(model, own.sample)
    checked = found.by_row.checked
    beliefs = believed(found.expected, found.measured if checked is not None and checked.is_sample else {})
    if "accuracy" in beliefs and found.estimate is not None:
        beliefs["accuracy"] = Figure(*found.estimate)
    return {
        **{name: profile.shapes() for name, profile in profiles.items()},
        "leanings": list(own.leanings(lambda rows: model.label.watched(score(rows)), *others).values()),
        "rows": len(target),
        "shares": found.predicted_shares,
        "expected": as_json(expected(model.label, found.by_row.scored.sample(most_rows(model.label)))),
        "believed": as_json(beliefs),
        "usual_scores": dense(own.sample[:FITTED_ROWS])
        .mean(0)[own.sample.shape[1] - model.score_columns :]
        .tolist(),
        "knows_source": not is_rescaled,
    }


def scorer_of(model: SavedModel, sample: Inputs, score: Scorer | None = None) -> Scorer:
    """For disturbed forms of the sample's first rows. A line stands in for a teacher that is not stored."""
    score = score or model.row_scores
    if not model.teachers:
        return score
    from sklearn.linear_model import Ridge

    known = dense(sample[:FITTED_ROWS])
    end = known.shape[1] - model.score_columns
    least = -10 if model.label.has_classes else -np.inf  # a smaller logit says nothing more
    line = Ridge(len(known) / 20).fit(known[:, :end], known[:, end:].clip(least)).coef_.T

    def predict(moved: np.ndarray) -> np.ndarray:
        rows = known[np.arange(len(moved)) % len(known)]
        scores = rows[:, end:] + (moved - rows)[:, :end] @ line
        return score(np.hstack([moved[:, :end], scores]))

    return predict
