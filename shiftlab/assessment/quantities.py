"""The assessment of a model of a quantity. benchmarks/quantities.py measures how often it holds."""

import numpy as np

from shiftlab.assessment.background import Background
from shiftlab.assessment.figures import bounded, expected, gain, most_rows
from shiftlab.assessment.intervals import Figure, Figures
from shiftlab.assessment.predictions import Checked, RowByRow
from shiftlab.assessment.record import (
    NO_LABELS,
    RANDOM_LABELS,
    TRAINING_LABELS,
    Amounts,
    Assessment,
    Backtest,
)
from shiftlab.committee.stages import applied
from shiftlab.data.quantity import LEVEL, Quantity
from shiftlab.data.rows import Rows

ERROR_FACTORS, COVERAGE_CHANGES = np.array([1, 0.6, 1.9]), np.array([-0.05, -0.4, 0.08])
"""Without labels: the likely figure and the ends of its range, from what the model's own ranges say."""


def assess_quantity(
    label: Quantity,
    scored: Rows,
    checked: Checked | None,
    background: Background,
    backtest: Backtest | None,
    is_tested: bool,
) -> Assessment:
    """Unless it `is_tested` on them, the labels have set the ranges, and so cannot measure their coverage."""
    source, found = background.source, label.predict(scored.inputs)
    unadapted = label.predict(applied(background.unadapted, background.target.inputs))
    guess = doubted(label, scored.sample(most_rows(label)))
    seen = {} if checked is None else dict(checked.measured.figures)
    if not is_tested and "coverage" in seen:
        guess["coverage"] = seen.pop("coverage")._replace(value=label.level or LEVEL, rows=0)
    basis, change = NO_LABELS, None
    if checked is not None:
        basis = RANDOM_LABELS if checked.random else TRAINING_LABELS
        change = gain(label, checked.rows, checked.unadapted, "error")
    error = (guess | seen).get("error")
    return Assessment(
        class_names=[],
        rows=len(scored),
        estimate=error and error.range,
        without_labels=guess["error"].range if "error" in guess else None,
        basis=basis,
        labels=0 if checked is None else len(checked.labels),
        beyond_knowing=error is None,
        harm=change is not None and change.low > 0,
        shift=None if source is None else background.kind_of_shift(None),
        expected=guess,
        measured=seen,
        backtest=backtest,
        amounts=Amounts(
            level=label.level,
            unit=label.unit,
            mean=scored.mean(found),
            source_mean=None if source is None else source.mean(label.numbers(source.labels)),
            changed_by=scored.mean(np.abs(found - unadapted)),
            error_change=change,
        ),
        by_row=RowByRow(scored, unadapted, checked, np.zeros(0, int), background, label),
    )


def doubted(label: Quantity, rows: Rows) -> Figures:
    """Nothing for a model with no ranges."""
    if not (own := expected(label, rows)):
        return {}
    return {
        "error": Figure(*(own["error"].value * ERROR_FACTORS).tolist()),
        "coverage": bounded("coverage", Figure(*(own["coverage"].value + COVERAGE_CHANGES))),
    }
