"""Which inputs a model leans on, and how its predictions follow the first few."""

from collections.abc import Callable

import numpy as np

from shiftlab.adapting.page.exhibits import Curve, Leaning
from shiftlab.assessment.for_checks import scorer_of
from shiftlab.assessment.predictions import RowByRow
from shiftlab.committee.stages import applied
from shiftlab.data.profile import Profile
from shiftlab.data.rows import Span, dense
from shiftlab.data.table import rounded
from shiftlab.saved_model import SavedModel

SHOWN_INPUTS, CURVES, CURVE_ROWS, STEPS, SHOWN_VALUES, SHOWN_CLASSES = 10, 3, 60, 12, 6, 4


def influences(
    model: SavedModel | None, by_row: RowByRow, private: bool
) -> tuple[list[Leaning], list[Curve]]:
    """Nothing for a model of one input, such as a text."""
    if model is None or len(model.leanings) < 2 or model.outputs == "scores":
        return [], []
    background, after = by_row.background, model.leanings
    profile = model.profile().add_rows(background.target.sample(500).inputs)
    before = _before(model, profile, by_row)
    names = sorted(after, key=lambda name: -max(after[name], before[name] / 2))[:SHOWN_INPUTS]
    spans = {span.name: span for span in profile.spans if span.kind in ("number", "category")}
    lines = _lines(model, scorer_of(model, profile.sample[:CURVE_ROWS]), by_row)
    curves = [
        _curve(spans[name], profile, lines, private)
        for name in [each for each in names if each in spans][:CURVES]
    ]
    return [Leaning(name, before[name], after[name]) for name in names], curves


def _before(model: SavedModel, profile: Profile, by_row: RowByRow) -> dict[str, float]:
    score = scorer_of(model, profile.sample, lambda rows: applied(by_row.background.unadapted, rows))
    return profile.leanings(lambda rows: model.label.watched(score(rows)))


Lines = Callable[[np.ndarray], dict[str, np.ndarray]]


def _lines(model: SavedModel, score: Callable[[np.ndarray], np.ndarray], by_row: RowByRow) -> Lines:
    """From rows to the probability of the positive class, or of each of the commonest ones."""
    label = model.label
    if not label.has_classes:
        return lambda rows: {"the prediction": label.predict(score(rows))}
    shown = np.sort(np.argsort(-by_row.found.shares)[:SHOWN_CLASSES])
    if label.decision.positive is not None:
        shown = np.array([label.decision.positive])
    return lambda rows: dict(
        zip([label.names[at] for at in shown], label.watched(score(rows))[:, shown].T, strict=True)
    )


def _curve(span: Span, profile: Profile, lines: Lines, private: bool) -> Curve:
    sample = dense(profile.sample[:, span.columns])
    if span.kind == "number":
        given = sample if span.flag is None else sample[dense(profile.sample[:, [span.flag]])[:, 0] < 0.5]
        values = np.unique(
            np.quantile(given if len(given) else [0], np.linspace(0.02, 0.98, STEPS), method="nearest")
        )[:, None]
        places = ((values - values[0]) / max(np.ptp(values), 1e-9))[:, 0].tolist()
        ticks = (
            ["low", "high"]
            if private
            else [
                rounded(round((span.unit[0] + span.unit[1] * each) / span.unit[1], 5) * span.unit[1])
                for each in values[[0, -1], 0]
            ]
        )
    else:
        common = np.argsort(-sample.sum(0), kind="stable")[
            : min(SHOWN_VALUES, max(1, np.count_nonzero(sample.any(0))))
        ]
        values, places = common[:, None] == np.arange(span.width), None
        ticks = [
            f"value {rank}" if private else span.values[at] or "(empty)" for rank, at in enumerate(common, 1)
        ]
    rows = dense(profile.sample[:CURVE_ROWS])
    tried = np.tile(rows, (len(values), 1))
    tried[:, span.columns] = values.repeat(len(rows), 0)
    if span.flag is not None:
        tried[:, span.flag] = 0
    means = {name: each.reshape(len(values), -1).mean(1).tolist() for name, each in lines(tried).items()}
    return Curve(span.name, ticks, places, means)
