"""to_label.csv: the rows that are most worth a label, for a spreadsheet."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from shiftlab.adapting.readable_rows import cells
from shiftlab.assessment.predictions import RowByRow
from shiftlab.assessment.rows_to_label import drawn_by_risk, most_instructive, rare_chances
from shiftlab.data.formats.label_sheet import CHECK, PURPOSE, ROW, STANDS_FOR, TEACH, VERSION, label_heading
from shiftlab.data.formats.spreadsheet_text import as_text
from shiftlab.data.table import folded
from shiftlab.datamodules.own.scenario import OwnScenario

CHECK_ROWS, TEACH_ROWS = 30, 20
UNFAMILIAR_ROWS = 8
"""Of those that teach, if a group of rows looks like no known class."""
LONGEST_CELL = 30_000
"""Spreadsheets hold little more."""


class Chosen(NamedTuple):
    """The fresh rows of a round."""

    positions: np.ndarray
    checks: np.ndarray
    weights: np.ndarray


def chosen_rows(scenario: OwnScenario, by_row: RowByRow, known: np.ndarray, seed: int) -> Chosen:
    """`known` says which of the target's rows the model has learnt a label of, here or in the source."""
    sheet, raw = scenario.typed_labels, scenario.target_raw
    random = np.random.default_rng([seed, len(sheet.positions)])
    free = random.permutation(np.setdiff1d(np.flatnonzero(~known[: len(raw)]), sheet.positions))
    # The checks come first, since the rows that are left over would be no fair sample.
    count = min(CHECK_ROWS, -(-len(free) * CHECK_ROWS // (CHECK_ROWS + TEACH_ROWS)))
    checks, weights = free[:count], np.ones(count)
    chances = rare_chances(by_row.scored.inputs, by_row.label)
    if chances is not None and len(free) > CHECK_ROWS + TEACH_ROWS:
        drawn, weights = drawn_by_risk(chances[free], count, random)
        checks = free[drawn]
    rest = free[~np.isin(free, checks)]
    strangers, others = rest[np.isin(rest, by_row.strangers)], np.setdiff1d(rest, by_row.strangers)
    strangers = strangers[:UNFAMILIAR_ROWS]
    if chances is not None:
        riskiest = np.argsort(-chances[others], kind="stable")
        others = others[riskiest[: max(2 * TEACH_ROWS, int(chances.sum()))]]
    teaching = np.append(
        strangers, most_instructive(by_row.background.sample, others, TEACH_ROWS - len(strangers))
    )
    positions, order = np.append(checks, teaching), random.permutation(len(checks) + len(teaching))
    return Chosen(positions[order], order < len(checks), np.append(weights, np.ones(len(teaching)))[order])


def label_sheet(scenario: OwnScenario, fresh: Chosen, private: bool) -> pd.DataFrame:
    """The rows that were filled in before follow the fresh ones, so that one file has all."""
    sheet, names = scenario.typed_labels, shown_row_names(scenario, private)
    positions, weights = np.append(fresh.positions, sheet.positions), np.append(fresh.weights, sheet.weights)
    labels = [""] * len(fresh.positions) + [scenario.label.text(each) for each in sheet.labels]
    columns: dict[str, list[str]] = {
        ROW: list(map(str, names[positions])),
        label_heading(scenario.data.label_name): labels,
        PURPOSE: np.where(np.append(fresh.checks, sheet.checks), CHECK, TEACH).tolist(),
    }
    taken = {*map(folded, columns), VERSION, STANDS_FOR}
    for name, values in ({} if private else cells(scenario, positions)).items():
        columns[f"{name} (input)" if folded(name) in taken else name] = values
    if (weights != 1).any():
        columns[STANDS_FOR] = [f"{each:.4f}" for each in weights.clip(0.0001)]
    if names.dtype.kind in "iu":
        columns[VERSION] = [scenario.version] * len(positions)
    return pd.DataFrame(columns)


def shown_row_names(scenario: OwnScenario, private: bool) -> np.ndarray:
    names = scenario.outline.row_names(scenario.target_raw)
    if private and names.dtype.kind not in "iu":
        return np.arange(1, len(names) + 1)  # a file's name may be a patient's
    return names


def as_csv(cells: pd.DataFrame) -> bytes:
    """For a spreadsheet."""
    text = cells.map(_as_text).rename(columns=_as_text).to_csv(index=False, lineterminator="\r\n")
    # Without the mark, Excel takes UTF-8 for its local encoding.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def _as_text(cell: str) -> str:
    return as_text(cell[:LONGEST_CELL])
