"""What a model keeps of the rows that it was adapted to, so that later batches can be held against them.

They are summaries, never rows. docs/formats.md describes them.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from shiftlab.assessment.record import Assessment
from shiftlab.data.rows import Inputs, Rows, dense
from shiftlab.data.target import softmax
from shiftlab.saved_model import SavedModel

FEWEST_ROWS, FITTED_ROWS = 10, 2000


def baseline_of(
    model: SavedModel, target: Rows, source: Rows | None, found: Assessment
) -> dict[str, Any] | None:
    if len(target) < FEWEST_ROWS:
        return None
    assert found.by_row is not None
    profiles = {"target": model.profile().add_rows(target.inputs, target.groups)}
    if source is not None and not model.teachers:
        profiles["source"] = model.profile().add_rows(source.inputs, source.groups)
    own, *others = profiles.values()
    return {
        **{name: profile.shapes() for name, profile in profiles.items()},
        "leanings": list(own.leanings(_predicting(model, own.sample), *others).values()),
        "rows": len(target),
        "shares": found.predicted_shares,
        "confidence": float(found.by_row.found.confidence.mean()),
        "estimate": found.estimate._asdict(),
    }


def _predicting(model: SavedModel, sample: Inputs) -> Callable[[np.ndarray], np.ndarray]:
    """For disturbed forms of the sample's first rows. A line stands in for a teacher that is not stored."""
    if not model.teachers:
        return lambda moved: softmax(model.row_scores(moved))
    from sklearn.linear_model import Ridge

    known = dense(sample[:FITTED_ROWS])
    end = known.shape[1] - model.score_columns
    line = Ridge(len(known) / 20).fit(known[:, :end], known[:, end:].clip(-10)).coef_.T

    def predict(moved: np.ndarray) -> np.ndarray:
        rows = known[: len(moved)]
        scores = rows[:, end:] + (moved - rows)[:, :end] @ line
        return softmax(model.row_scores(np.hstack([moved[:, :end], scores])))

    return predict
