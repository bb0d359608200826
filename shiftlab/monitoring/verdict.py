"""Whether a model has probably got worse on a batch, and why.

benchmarks/timelines.py measures how often this is right.
"""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from shiftlab.assessment import figures
from shiftlab.assessment.intervals import Figure, Figures, as_json, from_json
from shiftlab.assessment.statements import PARTLY_LABELLED
from shiftlab.data.quantity import Quantity
from shiftlab.data.table import listed
from shiftlab.monitoring.batch import Batch
from shiftlab.monitoring.harm import Outlook, harm
from shiftlab.monitoring.moved import MovedColumn, broken_columns, moved_columns

NEW_CLASSES, FEW_ROWS = 0.02, 50


@dataclass(frozen=True)
class Verdict:
    """docs/formats.md describes each field."""

    name: str
    is_period: bool
    digest: str
    private: bool
    reasons: list[str]
    withdrawn: list[str]
    rows: int
    labels: int
    class_names: list[str]
    shares: list[float]
    shares_before: list[float]
    before: Figures
    estimated: Figures
    on_labels: Figures
    likely: Figures
    columns: list[MovedColumn]
    """The largest weighted move first."""
    warnings: list[str]

    def to_result(self) -> dict[str, Any]:
        measures = {
            name: as_json(getattr(self, name)) for name in ("before", "estimated", "on_labels", "likely")
        }
        accuracies = {"estimate": self.likely, "estimate_before": self.before, "measured": self.on_labels}
        ranges = {
            key: each["accuracy"].range._asdict() if "accuracy" in each else None
            for key, each in accuracies.items()
        }
        return {"holds": not self.reasons} | asdict(self) | measures | ranges


def judged(batch: Batch, baseline: dict[str, Any], private: bool) -> Verdict:
    label, scored, known = batch.model.label, batch.scored.rows, batch.labelled.rows
    assert scored is not None
    if known is not None and isinstance(label, Quantity):
        label, known = label.over(known)
    elif known is not None:
        known = replace(known, labels=known.labels.astype(int))
    seen = figures.Measured({}) if known is None else figures.measured(label, known, scored)
    columns = moved_columns(batch.profile, baseline, private)
    now = figures.expected(label, scored)
    then, before = _at_adapting(baseline, now)
    outlook = Outlook(before, then, now, seen, columns, broken_columns(columns))
    reasons, withdrawn = harm(outlook)

    ruinous, warnings = batch.review
    if private and ruinous:
        ruinous = ["shiftlab predict would refuse these rows."]
    if private and warnings:
        warnings = ["Some warnings may quote your data, and are left out."]
    if seen.covers in PARTLY_LABELLED:
        warnings.append(PARTLY_LABELLED[seen.covers])
    if batch.rows < FEW_ROWS:
        warnings.append(f"With only {batch.rows} rows, nothing but a large change would show.")
    return Verdict(
        name=batch.name,
        is_period=batch.is_period,
        digest=batch.digest.hexdigest()[:12],
        private=private,
        reasons=[*ruinous, *reasons, *_new_classes(batch, private)],
        withdrawn=withdrawn,
        rows=batch.rows,
        labels=batch.labels,
        class_names=batch.model.class_names,
        shares=(batch.counts / max(batch.counts.sum(), 1e-12)).tolist(),
        shares_before=baseline["shares"],
        before=before,
        estimated=outlook.estimated,
        on_labels=seen.figures,
        likely=outlook.likely,
        columns=columns,
        warnings=warnings,
    )


def _at_adapting(baseline: dict[str, Any], now: Figures) -> tuple[Figures, Figures]:
    """What the model expected of the rows that it was adapted to, and what was believed of it then.

    A measure that those rows could not give, or that an earlier release did not keep, counts as unchanged.
    """
    if "expected" in baseline:
        then, before = from_json(baseline["expected"]), from_json(baseline["believed"])
    else:
        then = {"accuracy": Figure(*np.repeat(baseline["confidence"], 3).tolist())}
        before = {"accuracy": Figure(*baseline["estimate"].values())}
    return now | then, now | before


def _new_classes(batch: Batch, private: bool) -> list[str]:
    if (count := batch.strange_labels.total()) <= max(1, NEW_CLASSES * batch.labels):
        return []
    named = "" if private else f" ({listed(sorted(batch.strange_labels), 3)})"
    return [f"{count:,} rows have a label that is no class of the model{named}."]
