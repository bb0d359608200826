"""What other thresholds would give, and the figures of each site."""

from dataclasses import replace

import numpy as np
import pandas as pd

from shiftlab.adapting.page.exhibits import Cut, Flagging, Site
from shiftlab.assessment import figures, quantities
from shiftlab.assessment.predictions import RowByRow
from shiftlab.data.measures import of_events
from shiftlab.data.quantity import Quantity
from shiftlab.data.rows import Rows
from shiftlab.datamodules.own.scenario import OwnScenario

THRESHOLDS = (0.9, 0.7, 0.5, 0.3, 0.2, 0.1, 0.05, 0.02, 0.01)
TOP_ROWS = (10, 20, 50, 100, 200, 500, 1000, 10_000)
CURVE_POINTS, FEWEST_EVENTS, MOST_SITES, FEWEST_SITE_ROWS = 60, 10, 20, 20


def flagging(by_row: RowByRow) -> Flagging | None:
    decision, checked = by_row.label.decision, by_row.checked
    if decision.positive is None:
        return None
    chances, weights = by_row.found.chances, by_row.scored.importance
    is_fair = checked is not None and checked.random and checked.measured.covers == figures.ALL_ROWS

    def cut(threshold: float) -> Cut:
        flagged, seen = chances >= threshold, {}
        if checked is not None and is_fair:
            own, happened = checked.found.chances, (checked.labels == decision.positive).astype(float)
            terms = of_events(own, own >= threshold, happened, checked.rows.importance)
            seen = {
                name: figures.figure_of(name, terms[name], checked.rows)
                for name in terms.keys() & {"recall", "precision"}
            }
        hits = (weights * chances)[flagged].sum()
        precision, recall = hits / max(weights[flagged].sum(), 1e-12), hits / max(weights @ chances, 1e-12)
        return Cut(threshold, int(flagged.sum()), float(chances[flagged].sum()), precision, recall, seen)

    measured_curve = []
    if checked is not None and is_fair and (checked.labels == decision.positive).sum() >= FEWEST_EVENTS:
        measured_curve = _curve(
            checked.found.chances, checked.labels == decision.positive, checked.rows.importance
        )
    ranked = np.sort(chances)[::-1]
    cuts = [cut(each) for each in sorted({*THRESHOLDS, decision.threshold}, reverse=True)]
    return Flagging(
        _curve(chances, chances, weights),
        measured_curve,
        cut(decision.threshold),
        [each for each in cuts if 0 < each.flagged < len(chances) or each.threshold == decision.threshold],
        [cut(float(ranked[count - 1])) for count in TOP_ROWS if count <= len(chances) / 2],
    )


def _curve(chances: np.ndarray, happened: np.ndarray, weights: np.ndarray) -> list[tuple[float, float]]:
    order = np.argsort(-chances, kind="stable")
    hits, flagged = (weights * happened)[order].cumsum(), weights[order].cumsum()
    points = np.unique(
        np.searchsorted(hits, np.linspace(0, hits[-1], CURVE_POINTS + 1)[1:]).clip(max=len(hits) - 1)
    )
    return list(
        zip(
            (hits[points] / max(hits[-1], 1e-12)).tolist(),
            (hits[points] / flagged[points].clip(1e-12)).tolist(),
            strict=True,
        )
    )


def sites(scenario: OwnScenario, by_row: RowByRow, private: bool) -> list[Site]:
    """The target's largest domains, or else its largest groups."""
    table, checked, label = scenario.target_raw.table, by_row.checked, by_row.label
    name = scenario.data.reading.domain or scenario.schema.with_role("group")
    if table is None or name is None or (column := table.column(name)) is None:
        return []
    cells, found = table.text(column).to_numpy(object), []
    sizes = pd.Series(cells).value_counts()
    for number, (value, size) in enumerate(sizes[sizes >= FEWEST_SITE_ROWS][:MOST_SITES].items(), 1):
        own = np.flatnonzero(cells == value)
        rows, known = _alone(by_row.scored.take(own)), None
        if checked is not None and checked.positions is not None:
            known = _alone(checked.rows.take(np.flatnonzero(np.isin(checked.positions, own))))
        if rows.importance.any():
            some = rows.sample(figures.most_rows(label) // 10)
            found.append(
                Site(
                    f"number {number}" if private else value or "(empty)",
                    size,
                    0
                    if label.positive is None
                    else int((label.decide(rows.inputs) == label.decision.positive).sum()),
                    len(known or ()),
                    quantities.doubted(label, some)
                    if isinstance(label, Quantity)
                    else figures.doubted(label, some),
                    figures.measured(label, known, some).figures if known and known.importance.any() else {},
                )
            )
    return found if len(found) > 1 else []


def _alone(rows: Rows) -> Rows:
    """A figure of one group speaks of that group only, whose rows then count one by one."""
    return replace(rows, groups=None) if rows.groups is not None and len(set(rows.groups)) == 1 else rows
