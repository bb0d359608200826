"""What a model keeps of the rows that it was adapted to, so that later batches can be held against them.

They are summaries, never rows. docs/formats.md describes them.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from shiftlab.assessing.evidence import Evidence
from shiftlab.assessing.moves import Summary, summarized
from shiftlab.assessing.simple_models import flat
from shiftlab.datamodules.preprocessing.spans import Span, spans_of
from shiftlab.datamodules.rows import Inputs, Rows, dense, spread
from shiftlab.models.decision import softmax
from shiftlab.models.shares import class_shares
from shiftlab.saved_model import SavedModel

FEWEST_ROWS, MOST_ROWS, MOST_CELLS = 10, 20_000, 10_000_000
TRIED_ROWS, ALL_TRIED_ROWS, MOST_GROUPS = 150, 6000, 200
"""Columns are disturbed one at a time. Beyond so many, neighbours are disturbed together."""


def baseline_of(
    model: SavedModel, target: Rows, source: Rows | None, evidence: Evidence
) -> dict[str, Any] | None:
    if len(target) < FEWEST_ROWS:
        return None
    spans, found = model_spans(model), evidence.found
    named = {"target": target, **({} if source is None or model.teachers else {"source": source})}
    samples = {
        name: comparable(each.inputs[spread(len(each), sample_size(model))]) for name, each in named.items()
    }
    domains = {
        name: {"rows": rows.shape[0], "columns": [summarized(span, rows) for span in spans]}
        for name, rows in samples.items()
    }
    return {
        **domains,
        "leanings": _leanings(model, spans, domains["target"]["columns"], list(samples.values())),
        "rows": len(target),
        "shares": class_shares(found.classes, len(model.classes)).tolist(),
        "confidence": float(found.confidence.mean()),
        "estimate": evidence.estimate._asdict(),
    }


def model_spans(model: SavedModel) -> list[Span]:
    """In rows that are `comparable`."""
    if len(model.input_shape) > 1:
        return spans_of(model.step, comparable(np.zeros((1, *model.input_shape), np.uint8)).shape[1])
    return spans_of(model.step, model.input_shape[0] - len(model.teachers) * len(model.classes))


def comparable(rows: Inputs) -> Inputs:
    """Pixels become flat thumbnails."""
    return flat(rows, "pixels") if rows.ndim > 2 else rows


def sample_size(model: SavedModel) -> int:
    return int(np.clip(MOST_CELLS // math.prod(model.input_shape), 500, MOST_ROWS))


def _leanings(
    model: SavedModel, spans: Sequence[Span], summaries: Sequence[Summary], samples: list[Inputs]
) -> list[float]:
    """How far the probabilities change if a column moves by one unit, against the most telling column."""
    if len(spans) == 1:
        return [1.0]
    groups = np.array_split(np.arange(len(spans)), min(len(spans), MOST_GROUPS))
    rows = dense(samples[0][: min(TRIED_ROWS, ALL_TRIED_ROWS // len(groups))])
    # A column may be constant in the target, and matter all the same.
    pool = np.concatenate([dense(each[:TRIED_ROWS]) for each in samples])
    random, predict = np.random.default_rng(0), _predicting(model, samples[0], rows)
    before, effects = predict(rows), np.zeros(len(spans))
    for group in groups:
        moved, changed = rows.copy(), 1.0
        for at in group:
            span = spans[at]
            if span.kind == "number":
                given = True if span.flag is None else rows[:, span.flag] < 0.5
                moved[:, span.start] += given * random.choice([-1, 1], len(rows)) * summaries[at]["spread"][0]
            else:
                moved[:, span.columns] = random.choice(pool[:, span.columns], len(rows))
                changed = max(0.5, (moved != rows).any(1).mean()) * (2 if span.kind == "category" else 1)
        effects[group] = np.abs(predict(moved) - before).sum(1).mean() / changed
    return (effects / max(effects.max(), 1e-9)).round(4).tolist()


def _predicting(model: SavedModel, sample: Inputs, rows: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """For disturbed forms of the `rows`. A line stands in for a teacher that is not stored."""
    if not model.teachers:
        return lambda moved: softmax(model.row_scores(moved))
    from sklearn.linear_model import Ridge

    end, known = rows.shape[1] - len(model.teachers) * len(model.classes), dense(sample[:2000])
    line = Ridge(len(known) / 20).fit(known[:, :end], known[:, end:].clip(-10)).coef_.T

    def predict(moved: np.ndarray) -> np.ndarray:
        scores = rows[:, end:] + (moved - rows)[:, :end] @ line
        return softmax(model.row_scores(np.hstack([moved[:, :end], scores])))

    return predict
