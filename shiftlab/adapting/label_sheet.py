"""to_label.csv: the rows that are most worth a label, for a spreadsheet."""

import numpy as np
import pandas as pd

from shiftlab.adapting.readable_rows import cells
from shiftlab.assessment.predictions import RowByRow
from shiftlab.assessment.rows_to_label import most_instructive
from shiftlab.data.formats.label_sheet import CHECK, PURPOSE, ROW, TEACH, VERSION, label_heading
from shiftlab.data.formats.spreadsheet_text import as_text
from shiftlab.data.table import folded
from shiftlab.datamodules.own.scenario import OwnScenario

CHECK_ROWS, TEACH_ROWS = 30, 20
UNFAMILIAR_ROWS = 8
"""Of those that teach, if a group of rows looks like no known class."""
LONGEST_CELL = 30_000
"""Spreadsheets hold little more."""


def label_sheet(
    scenario: OwnScenario, by_row: RowByRow, known: np.ndarray, seed: int, private: bool
) -> tuple[bytes, int]:
    """The file, and how many fresh rows it has. Those filled in before follow, so that one file has all.

    `known` says which of the target's rows the model has learnt a label of, here or in the source.
    """
    sheet, raw = scenario.typed_labels, scenario.target_raw
    random = np.random.default_rng([seed, len(sheet.positions)])
    free = random.permutation(np.setdiff1d(np.flatnonzero(~known[: len(raw)]), sheet.positions))
    # The random rows come first, since those that are left over would be no fair sample.
    checks, rest = np.split(free, [min(CHECK_ROWS, -(-len(free) * CHECK_ROWS // (CHECK_ROWS + TEACH_ROWS)))])
    strangers = rest[np.isin(rest, by_row.strangers)][:UNFAMILIAR_ROWS]
    others = np.setdiff1d(rest, by_row.strangers)
    typical = most_instructive(by_row.sample, others, TEACH_ROWS - len(strangers))
    fresh = random.permutation(np.concatenate([checks, strangers, typical]))
    positions, names = np.concatenate([fresh, sheet.positions]), shown_row_names(scenario, private)
    columns: dict[str, list[str]] = {
        ROW: list(map(str, names[positions])),
        label_heading(scenario.data.label_name): [""] * len(fresh)
        + [scenario.class_names[each] for each in sheet.labels],
        PURPOSE: np.where(np.concatenate([np.isin(fresh, checks), sheet.checks]), CHECK, TEACH).tolist(),
    }
    taken = {*map(folded, columns), VERSION}
    for name, values in ({} if private else cells(scenario, positions)).items():
        columns[f"{name} (input)" if folded(name) in taken else name] = values
    if names.dtype.kind in "iu":
        columns[VERSION] = [scenario.version] * len(positions)
    return as_csv(pd.DataFrame(columns)), len(fresh)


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
